#include "geodesica/kernels/processor.h"

#include <hwy/targets.h>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace geodesica::kernels {

#ifdef __SSE2__
constexpr unsigned flush_inputs_and_results = 0x8040;
FlushSubnormals::FlushSubnormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | flush_inputs_and_results); }
FlushSubnormals::~FlushSubnormals() { _mm_setcsr(saved_); }
#else
FlushSubnormals::FlushSubnormals() = default;
FlushSubnormals::~FlushSubnormals() = default;
#endif

std::string_view instruction_set() {
  const auto best = hwy::SupportedAndGeneratedTargets().front();
  return best == HWY_AVX3 ? "AVX-512" : hwy::TargetName(best);
}

}  // namespace geodesica::kernels
