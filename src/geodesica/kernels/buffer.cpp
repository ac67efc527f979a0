#include "geodesica/kernels/buffer.h"

#include <sys/mman.h>

namespace geodesica::kernels {

void prefer_large_pages([[maybe_unused]] void* start, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr size_t page = size_t{2} << 20;
  if (std::align(page, page, start, bytes) != nullptr) madvise(start, bytes / page * page, MADV_HUGEPAGE);
#endif
}

Buffer::Buffer(Index size) : data_(static_cast<float*>(::operator new(size * sizeof(float), alignment))) {
  prefer_large_pages(data_.get(), size * sizeof(float));
}

}  // namespace geodesica::kernels
