#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace geodesica::io {

// How people lay out tables, for the readers of numbers and of labels.

/// With either decimal mark.
[[nodiscard]] bool is_number(const std::string& cell);

/// The separator that splits most of the first lines into several cells, with a number among them if `numeric`; a line
/// break if none does. A comma beside semicolons, tabs or spaces is a decimal mark.
[[nodiscard]] char find_separator(std::string_view text, bool numeric);

void drop_trailing_empty(std::vector<std::string>& cells);

/// Whether a header's cell stands above row ids.
[[nodiscard]] bool names_row_ids(const std::string& cell);

/// numpy.savetxt spells the class 2 as 2.000000000000000000e+00.
[[nodiscard]] std::string plain_label(const std::string& cell);

}  // namespace geodesica::io
