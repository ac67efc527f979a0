#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "geodesica/core/array.h"

namespace geodesica::io {

/// A text table with one label a row. It has a header exactly if it has `count` + 1 rows. If it has a column with
/// the data's `ids`, the labels follow those.
[[nodiscard]] std::vector<std::string> parse_labels(std::string_view text, Index count,
                                                    const std::vector<std::string>& ids = {},
                                                    const std::string& encoding = {});

/// The rows whose label is one of `classes`. Throws InputError if no row has one of those.
[[nodiscard]] std::vector<Index> rows_of_classes(const std::vector<std::string>& labels,
                                                 const std::vector<std::string>& classes);

}  // namespace geodesica::io
