#pragma once

#include <cstdint>
#include <memory>
#include <new>

#include "geodesica/core/array.h"

namespace geodesica::kernels {

/// Floats in a cache line, and in the widest vector.
inline constexpr Index line_floats = 16;

/// For memory that is not yet written. With pages of 4 KB, the first pass over it takes longer than ten later ones.
void prefer_large_pages(void* start, size_t bytes);

/// Uninitialized floats that start on a cache line.
class Buffer {
 public:
  explicit Buffer(Index size = 0);
  [[nodiscard]] float* data() const { return data_.get(); }

 private:
  static constexpr std::align_val_t alignment{line_floats * sizeof(float)};
  struct Free {
    void operator()(float* data) const { ::operator delete(data, alignment); }
  };
  std::unique_ptr<float, Free> data_;
};

}  // namespace geodesica::kernels
