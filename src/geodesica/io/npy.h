#pragma once

#include <string>
#include <string_view>

#include "geodesica/io/numbers.h"

namespace geodesica::io {

[[nodiscard]] bool is_npy(std::string_view bytes);

/// The parts of a .npy file. `bytes` holds exactly the values.
struct NpyView {
  std::string_view bytes;
  NumberType type;
  Shape shape;
  bool fortran_order;
};
[[nodiscard]] NpyView view_npy(std::string_view bytes);

/// An array of `count` numbers or texts, as texts.
[[nodiscard]] std::vector<std::string> labels_of(const NpyView& view, Index count);

/// Any float, integer or boolean type, in either byte order and either memory order.
template <class T>
[[nodiscard]] BasicArray<T> parse_npy(std::string_view bytes);

/// The name that NumPy gives a type of number, such as "<f8".
[[nodiscard]] std::string npy_descriptor(NumberType type);

/// What precedes the row-major values of an array whose NumPy type is `descriptor`, such as "<f8".
[[nodiscard]] std::string npy_header(const Shape& shape, std::string_view descriptor);

}  // namespace geodesica::io
