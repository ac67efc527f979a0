#include "geodesica/kernels/buffer.h"

#include <sys/mman.h>

namespace geodesica::kernels {

Buffer::Buffer(Index size) : data_(static_cast<float*>(::operator new(size * sizeof(float), alignment))) {
#ifdef MADV_HUGEPAGE
  // With pages of 4 KB, the first pass over a large buffer takes longer than ten later ones.
  constexpr size_t page = size_t{2} << 20;
  void* start = data_.get();
  size_t room = size * sizeof(float);
  if (std::align(page, page, start, room) != nullptr) madvise(start, room / page * page, MADV_HUGEPAGE);
#endif
}

}  // namespace geodesica::kernels
