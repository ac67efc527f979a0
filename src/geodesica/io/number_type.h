#pragma once

#include <cstdint>

#include "geodesica/core/array.h"

namespace geodesica::io {

/// How a binary file stores one number.
struct NumberType {
  enum class Kind : std::uint8_t { real, brain_float, signed_integer, unsigned_integer, text };
  Kind kind;
  Index bytes;
  bool big_endian = false;
};

}  // namespace geodesica::io
