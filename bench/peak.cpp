#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

double multiply_adds(int rounds, float* sink) {
  const hn::ScalableTag<float> d;
  constexpr int chains = 12;
  hn::Vec<decltype(d)> sums[chains];
  for (int i = 0; i < chains; ++i) sums[i] = hn::Set(d, *sink + static_cast<float>(i));
  const auto factor = hn::Set(d, *sink + 0.5F);
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (auto& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  for (const auto& sum : sums) *sink += hn::GetLane(sum);
  return static_cast<double>(rounds) * chains * static_cast<double>(hn::Lanes(d));
}

}  // namespace bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bench {

HWY_EXPORT(multiply_adds);

/// Runs multiply-adds that touch no memory, and gives their number.
double spin(int rounds) {
  float sink = 0;
  return HWY_DYNAMIC_DISPATCH(multiply_adds)(rounds, &sink);
}

}  // namespace bench
#endif
