#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "geodesica/io/number_type.h"

namespace geodesica::io {

/// Writes all numbers in `bytes` to `out`, as float or double. Throws InputError for a size that the kind does not
/// have.
template <class T>
void decode_numbers(std::string_view bytes, NumberType type, T* out);

template <class T>
[[nodiscard]] std::vector<T> decode_numbers(std::string_view bytes, NumberType type) {
  std::vector<T> values(bytes.size() / type.bytes);
  decode_numbers(bytes, type, values.data());
  return values;
}

/// Of a vector, a span or a matrix.
template <class Values>
[[nodiscard]] std::string_view as_bytes(const Values& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(*values.data())};
}

}  // namespace geodesica::io
