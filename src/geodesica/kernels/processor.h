#pragma once

#include <string_view>

#include "geodesica/core/array.h"

namespace geodesica::kernels {

/// While it lives, this thread treats subnormal floats as zero. The tails of Gaussians are full of them,
/// and x86 takes over a hundred cycles to multiply one.
class FlushSubnormals {
 public:
  FlushSubnormals();
  ~FlushSubnormals();
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  unsigned saved_ = 0;
};

/// The instruction set that the kernels use on this processor, such as "AVX2".
[[nodiscard]] std::string_view instruction_set();

}  // namespace geodesica::kernels
