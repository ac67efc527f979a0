#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "geodesica/core/array.h"

namespace geodesica::onnx {

/// TensorProto.DataType; other values occur too.
enum class Type : std::uint8_t {
  float32 = 1,
  uint8 = 2,
  int64 = 7,
  text = 8,
  boolean = 9,
  float16 = 10,
  float64 = 11,
  bfloat16 = 16
};

/// Each throws InputError for strings, complex numbers and other types that have no value in float32.
[[nodiscard]] Index element_bits(Type type);
/// Booleans are among them.
[[nodiscard]] bool is_integer(Type type);
[[nodiscard]] bool is_signed(Type type);
/// The first `count` elements. Those of under 8 bits are packed from the low end of each byte.
[[nodiscard]] std::vector<float> decode_elements(std::string_view bytes, Type type, Index count);

}  // namespace geodesica::onnx
