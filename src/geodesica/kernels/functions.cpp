#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "geodesica/kernels/elementwise.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geodesica/kernels/functions.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace geodesica::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> d;
using V = hn::Vec<hn::ScalableTag<float>>;
constexpr Index lanes = hn::MaxLanes(d);
constexpr float infinity = std::numeric_limits<float>::infinity();

HWY_INLINE V all(float x) { return hn::Set(d, x); }
HWY_INLINE V clamp(V x, float low, float high) { return hn::Min(hn::Max(x, all(low)), all(high)); }

// Highway's functions are right only inside a range, so each is clamped to it and mended outside.
HWY_INLINE V exp(V x) { return hn::Exp(d, clamp(x, -105, 89)); }

HWY_INLINE V log(V x) {
  const V outside = hn::IfThenElse(x == all(0), all(-infinity), hn::Sqrt(x));  // NaN below zero; ∞ at ∞
  return hn::IfThenElse(hn::And(x > all(0), x < all(infinity)), hn::Log(d, x), outside);
}

/// exp(−|x|), in half the instructions of `exp`; zero where that is below the normal floats.
HWY_INLINE V decay(V x) {
  const V power = hn::Max(hn::Neg(hn::Abs(x)), all(-88));
  // Adding 1.5·2²³ rounds to a whole number n, and leaves n + 127 in the lowest bits: the exponent of 2ⁿ.
  const V shift = all(0x1.8p23F + 127);
  const V shifted = hn::MulAdd(power, all(std::numbers::log2e_v<float>), shift);
  const V n = shifted - shift;
  // ln 2 comes in two parts, of which the first times n is exact.
  const V rest = hn::NegMulAdd(n, all(static_cast<float>(std::numbers::ln2 - 0x1.63p-1)),
                               hn::NegMulAdd(n, all(0x1.63p-1F), power));
  const V square = rest * rest;
  const auto linear = [&](float slope, float offset) HWY_ATTR { return hn::MulAdd(rest, all(slope), all(offset)); };
  V series = hn::MulAdd(square, all(1.0F / 720), linear(1.0F / 120, 1.0F / 24));
  series = hn::MulAdd(hn::MulAdd(series, square, linear(1.0F / 6, 0.5F)), square, rest + all(1));
  return series * hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<decltype(d)>(), shifted)));
}

HWY_INLINE V sigmoid(V x) {
  const V t = decay(x);
  return hn::IfThenElse(x < all(0), t, all(1)) / (all(1) + t);
}

/// (1 − t) / (1 + t) with t = exp(−2|x|); near zero, where that difference loses digits, the Taylor series.
HWY_INLINE V tanh(V x) {
  const V square = x * x;
  const V t = decay(x + x);
  V series = all(62.0F / 2835);
  for (const float c : {-17.0F / 315, 2.0F / 15, -1.0F / 3, 1.0F}) series = hn::MulAdd(series, square, all(c));
  return hn::IfThenElse(square < all(0.08F), series * x, hn::CopySign((all(1) - t) / (all(1) + t), x));
}

/// max(x, 0) + log(1 + t) with t = exp(−|x|), by the series of 2·atanh(s) in s = t/(2 + t) ≤ 1/3.
HWY_INLINE V softplus(V x) {
  const V t = decay(x);
  const V s = t / (t + all(2));
  V series = all(2.0F / 13);
  for (const float odd : {11.0F, 9.0F, 7.0F, 5.0F, 3.0F, 1.0F}) series = hn::MulAdd(series, s * s, all(2 / odd));
  return hn::MulAdd(series, s, hn::Max(x, all(0)));
}

/// Abramowitz and Stegun, 7.1.26; near zero, where its relative error grows, the Taylor series.
HWY_INLINE V erf(V x) {
  const V square = x * x;
  const V t = all(1) / hn::MulAdd(hn::Abs(x), all(0.3275911F), all(1));
  V tail = all(1.061405429F);
  for (const float c : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F}) tail = hn::MulAdd(tail, t, all(c));
  V series = all(-1.0F / 1320);
  for (const float c : {1.0F / 216, -1.0F / 42, 0.1F, -1.0F / 3, 1.0F}) series = hn::MulAdd(series, square, all(c));
  return hn::IfThenElse(square < all(0.25F), series * x * all(1.1283791671F),
                        hn::CopySign(all(1) - tail * t * decay(square), x));
}

/// `near` is right for |x| < 39,000. Past that the standard library reduces the angle.
HWY_INLINE V periodic(V x, V near, double (*exact)(double)) {
  if (hn::AllTrue(d, hn::Abs(x) < all(39000))) return near;
  float angles[lanes];
  float values[lanes];
  hn::StoreU(x, d, angles);
  hn::StoreU(near, d, values);
  for (Index i = 0; i < lanes; ++i) {
    if (!(std::abs(angles[i]) < 39000)) values[i] = static_cast<float>(exact(angles[i]));
  }
  return hn::LoadU(d, values);
}

HWY_INLINE V to_integer(V x, V count) {
  const V whole = hn::Trunc(x);
  const V period = hn::Abs(count);
  const V wrapped = whole - period * hn::Floor((whole - hn::Min(count, all(0)) * all(0.5F)) / period);
  return hn::IfThenElse(count == all(0), whole, wrapped);
}

/// Rounding 1 + x changes x, and the quotient undoes that.
HWY_INLINE V log1p(V x) {
  const V sum = x + all(1);
  return hn::IfThenElse(hn::Or(sum == all(1), x == all(infinity)), x, log(sum) * (x / (sum - all(1))));
}

template <Function F>
HWY_INLINE V evaluate(V x, V slope) {
  using enum Function;
  if constexpr (F == relu) return hn::IfThenZeroElse(x < all(0), x);
  if constexpr (F == leaky_relu) return hn::IfThenElse(x < all(0), x * slope, x);
  if constexpr (F == sqrt) return hn::Sqrt(x);
  if constexpr (F == reciprocal) return all(1) / x;
  if constexpr (F == reciprocal_sqrt) return all(1) / hn::Sqrt(x);
  if constexpr (F == abs) return hn::Abs(x);
  if constexpr (F == floor) return hn::Floor(x);
  if constexpr (F == round) return hn::Round(x);
  if constexpr (F == to_integer) return HWY_NAMESPACE::to_integer(x, slope);
  V y = x;
  if constexpr (F == log1p) y = HWY_NAMESPACE::log1p(x);
  if constexpr (F == sigmoid) y = HWY_NAMESPACE::sigmoid(x);
  if constexpr (F == tanh) y = HWY_NAMESPACE::tanh(x);
  if constexpr (F == softplus) y = HWY_NAMESPACE::softplus(x);
  if constexpr (F == erf) y = HWY_NAMESPACE::erf(x);
  if constexpr (F == exp) y = HWY_NAMESPACE::exp(x);
  if constexpr (F == expm1) y = hn::IfThenElse(x > all(20), HWY_NAMESPACE::exp(x), hn::Expm1(d, clamp(x, -20, 20)));
  if constexpr (F == log) y = HWY_NAMESPACE::log(x);
  if constexpr (F == sin) y = periodic(x, hn::Sin(d, x), std::sin);
  if constexpr (F == cos) y = periodic(x, hn::Cos(d, x), std::cos);
  if constexpr (F == atan) y = hn::Atan(d, clamp(x, -1e30F, 1e30F));
  return hn::IfThenElse(hn::IsNaN(x), x, y);
}

/// Finds the function among those from `F` on, and runs its loop.
template <Function F = Function::relu>
void map_from(Activation activation, const float* x, float* out, Index count) {
  if constexpr (F != Function::atan) {
    if (activation.function != F) {
      return map_from<static_cast<Function>(static_cast<int>(F) + 1)>(activation, x, out, count);
    }
  }
  const V slope = all(activation.slope);
  for (Index i = 0; i < count; i += lanes) hn::StoreU(evaluate<F>(hn::LoadU(d, x + i), slope), d, out + i);
}

}  // namespace

void map(Activation activation, const float* x, float* out, Index count) {
  const Index whole = count / lanes * lanes;
  map_from(activation, x, out, whole);
  if (whole == count) return;
  // The tail goes through the same instructions, so that a value does not depend on its place.
  float tail[lanes] = {};
  std::copy(x + whole, x + count, tail);
  map_from(activation, tail, tail, lanes);
  std::copy_n(tail, count - whole, out + whole);
}

}  // namespace geodesica::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace geodesica::kernels {

HWY_EXPORT(map);

void map(Activation activation, const float* x, float* out, Index count) {
  if (activation.function != Function::identity) {
    HWY_DYNAMIC_DISPATCH(map)(activation, x, out, count);
  } else if (x != out) {
    std::copy_n(x, count, out);
  }
}

}  // namespace geodesica::kernels
#endif
