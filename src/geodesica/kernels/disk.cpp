#include "geodesica/kernels/disk.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geodesica/kernels/disk.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// This one must follow.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace geodesica::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// With the directions ξ and ξ′, sinh²(d / 2) = sinh²((r − r′) / 2) + sinh r·sinh r′·‖ξ − ξ′‖² / 4, in which nothing
// cancels.
void add_disk_term(const DiskTerm& term, DiskPoints a, DiskPoints b, DiskSums sums, Index count) {
  const hn::CappedTag<float, disk_lanes> d;
  const auto half = hn::Set(d, 0.5F);
  const auto one = hn::Set(d, 1);
  const auto weight = hn::Set(d, term.weight);
  for (Index i = 0; i < count; i += hn::MaxLanes(d)) {
    const auto of = [&](DiskPoints points, Index k) { return hn::LoadU(d, points.values + k * points.stride + i); };
    const auto add = [&](Index k, auto value) {
      float* const sum = sums.values + k * sums.stride + i;
      hn::StoreU(hn::LoadU(d, sum) + value, d, sum);
    };
    const auto x = (of(a, 0) - of(b, 0)) + (of(a, 2) - of(b, 2));
    const auto y = (of(a, 1) - of(b, 1)) + (of(a, 3) - of(b, 3));
    const auto square = x * x + y * y;
    const auto sinh_a = half * (of(a, 4) * of(a, 4) - of(a, 5) * of(a, 5));
    const auto cosh_a = half * (of(a, 4) * of(a, 4) + of(a, 5) * of(a, 5));
    const auto sinh_b = half * (of(b, 4) * of(b, 4) - of(b, 5) * of(b, 5));
    const auto radial_sinh = half * (of(a, 4) * of(b, 5) - of(a, 5) * of(b, 4));
    const auto radial_cosh = half * (of(a, 4) * of(b, 5) + of(a, 5) * of(b, 4));
    const auto u = hn::Max(radial_sinh * radial_sinh + half * half * sinh_a * sinh_b * square, hn::Set(d, 1e-12F));
    const auto half_sinh = hn::Sqrt(u);
    const auto half_cosh = hn::Sqrt(u + one);
    const auto distance = hn::Set(d, 2) * hn::Log(d, half_sinh + half_cosh);

    auto slope = weight;  // Of the term in the distance.
    if (term.kind == DiskTerm::Kind::stress) {
      slope *= distance - hn::LoadU(d, term.values + i);
    } else {
      const auto kernel = one / (hn::Set(d, term.squared_gamma) + distance * distance);
      if (term.kind == DiskTerm::Kind::repulsion) add(4, weight * kernel);
      slope *= (distance + distance) * kernel *
               (term.kind == DiskTerm::Kind::repulsion ? hn::Neg(kernel) : hn::LoadU(d, term.values + i));
    }
    const auto factor = half * slope / (half_sinh * half_cosh);
    const auto stiffness = factor * sinh_a * sinh_b;
    add(0, stiffness * x);
    add(1, stiffness * y);
    add(2, factor * ((radial_sinh + radial_sinh) * radial_cosh + half * cosh_a * sinh_b * square));
    add(3, hn::Abs(stiffness));
  }
}

}  // namespace geodesica::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace geodesica::kernels {

HWY_EXPORT(add_disk_term);

void add_disk_term(const DiskTerm& term, DiskPoints a, DiskPoints b, DiskSums sums, Index count) {
  HWY_DYNAMIC_DISPATCH(add_disk_term)(term, a, b, sums, count);
}

}  // namespace geodesica::kernels
#endif
