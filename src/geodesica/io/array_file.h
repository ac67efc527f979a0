#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/io/path.h"

namespace geodesica::io {

/// One label for each of `count` points, as text, from a .npy file of numbers or a text table.
[[nodiscard]] std::vector<std::string> read_labels(const Path& path, Index count,
                                                   const std::vector<std::string>& ids = {},
                                                   const std::string& encoding = {});

/// Writes .npy, or for .csv, .tsv and .txt a table with one line for each entry of the first axis.
template <class T>
void write_array(const Path& path, const Shape& shape, std::span<const T> values);
/// The same for an array that has its shape.
template <class T>
void write_array(const Path& path, const BasicArray<T>& array) {
  write_array<T>(path, array.shape, array.values);
}
/// The same for a matrix.
inline void write_array(const Path& path, const Matrix& matrix) {
  write_array<double>(path, {matrix.rows(), matrix.cols()}, {matrix.data(), static_cast<size_t>(matrix.size())});
}

/// Throws what `write_array` would for this name, so that no long work is wasted.
void require_array_output(const Path& path);

}  // namespace geodesica::io
