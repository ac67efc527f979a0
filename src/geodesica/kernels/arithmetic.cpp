#include "geodesica/kernels/elementwise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geodesica/kernels/arithmetic.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace geodesica::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

template <Arithmetic A, class D, class V = hn::Vec<D>>
HWY_INLINE V evaluate(D d, V a, V b) {
  using enum Arithmetic;
  if constexpr (A == add) return a + b;
  if constexpr (A == subtract) return a - b;
  if constexpr (A == multiply) return a * b;
  if constexpr (A == divide) return a / b;
  if constexpr (A == maximum) return hn::IfThenElse(hn::Or(a > b, hn::IsNaN(a)), a, b);
  if constexpr (A == minimum) return hn::IfThenElse(hn::Or(a < b, hn::IsNaN(a)), a, b);
  if constexpr (A == greater) return hn::IfThenElseZero(a > b, hn::Set(d, 1));
  if constexpr (A == equal) return hn::IfThenElseZero(a == b, hn::Set(d, 1));
  if constexpr (A == gate) return hn::IfThenElseZero(b > hn::Zero(d), a);
  if constexpr (A == sigmoid_adjoint) return a * b * (hn::Set(d, 1) - b);
  if constexpr (A == multiply_nonzero) return hn::IfThenZeroElse(a == hn::Zero(d), a * b);
}

template <Arithmetic A, class D>
HWY_INLINE void combine_range(D d, Operand a, Operand b, float* out, Index begin, Index end) {
  if (begin == end) return;
  const auto first_a = hn::Set(d, *a.values);
  const auto first_b = hn::Set(d, *b.values);
#pragma GCC unroll 4
  for (Index i = begin; i < end; i += static_cast<Index>(hn::Lanes(d))) {
    const auto x = a.repeated ? first_a : hn::LoadU(d, a.values + i);
    const auto y = b.repeated ? first_b : hn::LoadU(d, b.values + i);
    hn::StoreU(evaluate<A>(d, x, y), d, out + i);
  }
}

/// Finds the operation among those from `A` on, and runs its loop.
template <Arithmetic A = Arithmetic::add>
void combine_from(Arithmetic arithmetic, Operand a, Operand b, float* out, Index count) {
  if constexpr (A != Arithmetic::multiply_nonzero) {
    if (arithmetic != A) {
      return combine_from<static_cast<Arithmetic>(static_cast<int>(A) + 1)>(arithmetic, a, b, out, count);
    }
  }
  const hn::ScalableTag<float> d;
  const Index whole = count - count % static_cast<Index>(hn::Lanes(d));
  combine_range<A>(d, a, b, out, 0, whole);
  const hn::CappedTag<float, 4> narrow;
  const Index most = count - count % static_cast<Index>(hn::Lanes(narrow));
  combine_range<A>(narrow, a, b, out, whole, most);
  combine_range<A>(hn::CappedTag<float, 1>(), a, b, out, most, count);
}

}  // namespace

void combine(Arithmetic arithmetic, Operand a, Operand b, float* out, Index count) {
  combine_from(arithmetic, a, b, out, count);
}

}  // namespace geodesica::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace geodesica::kernels {

HWY_EXPORT(combine);

void combine(Arithmetic arithmetic, Operand a, Operand b, float* out, Index count) {
  HWY_DYNAMIC_DISPATCH(combine)(arithmetic, a, b, out, count);
}

}  // namespace geodesica::kernels
#endif
