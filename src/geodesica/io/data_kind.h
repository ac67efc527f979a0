#pragma once

#include <functional>
#include <string>
#include <vector>

#include "geodesica/io/dataset.h"

namespace geodesica {

/// What the rows of the data are. Anything that is neither a picture nor counts is taken for a table.
enum class DataKind : std::uint8_t { table, picture, counts };
/// In the order of the values.
[[nodiscard]] const std::vector<std::string>& data_kind_names();

namespace io {

/// Whether rows of this shape are pictures of 8 × 8 or more. For a flat square, such as 784 values, some `rows` decide:
/// in a picture, a value is like those beside it and below it. They are asked for only then.
[[nodiscard]] bool are_pictures(const Shape& shape, const std::function<Dataset()>& rows);

}  // namespace io
}  // namespace geodesica
