#include "geodesica/kernels/rows.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geodesica/kernels/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace geodesica::kernels::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> wide;
constexpr hn::CappedTag<float, 4> narrow;
constexpr hn::CappedTag<float, 1> single;
constexpr Index lanes = hn::MaxLanes(wide);
constexpr Index narrow_lanes = hn::MaxLanes(narrow);

/// Calls `step(tag, i)` on whole vectors, then on narrow ones, then on single floats.
template <class Step>
HWY_INLINE void for_each_vector(Index count, const Step& step) {
  Index i = 0;
  for (; i + lanes <= count; i += lanes) step(wide, i);
  for (; i + narrow_lanes <= count; i += narrow_lanes) step(narrow, i);
  for (; i < count; ++i) step(single, i);
}

template <class Term>
HWY_INLINE double sum_terms(Index count, const Term& term) {
  double total = 0;
  Index i = 0;
  while (i + lanes <= count) {
    auto even = hn::Zero(wide);
    auto odd = hn::Zero(wide);
    const Index end = std::min(count, i + 64 * lanes);
    for (; i + 2 * lanes <= end; i += 2 * lanes) {
      even += term(wide, i);
      odd += term(wide, i + lanes);
    }
    for (; i + lanes <= end; i += lanes) even += term(wide, i);
    total += hn::GetLane(hn::SumOfLanes(wide, even + odd));
  }
  if (i + narrow_lanes <= count) {
    auto rest = hn::Zero(narrow);
    for (; i + narrow_lanes <= count; i += narrow_lanes) rest += term(narrow, i);
    total += hn::GetLane(hn::SumOfLanes(narrow, rest));
  }
  for (; i < count; ++i) total += hn::GetLane(term(single, i));
  return total;
}

}  // namespace

double squared_distance(const float* a, const float* b, Index count) {
  return sum_terms(count, [&](auto d, Index i) HWY_ATTR {
    const auto step = hn::LoadU(d, a + i) - hn::LoadU(d, b + i);
    return step * step;
  });
}

double dot(const float* a, const float* b, Index count) {
  return sum_terms(count, [&](auto d, Index i) HWY_ATTR { return hn::LoadU(d, a + i) * hn::LoadU(d, b + i); });
}

void sum_rows(const float* x, Index rows, Index count, float* out) {
  for (Index row = 0; row < rows; ++row, x += count) {
    out[row] = static_cast<float>(sum_terms(count, [&](auto d, Index i) HWY_ATTR { return hn::LoadU(d, x + i); }));
  }
}

void max_rows(const float* x, Index rows, Index count, float* out) {
  for (Index row = 0; row < rows; ++row, x += count) {
    auto largest = hn::Set(wide, x[0]);
    auto undefined = hn::IsNaN(largest);
    Index i = 0;
    for (; i + lanes <= count; i += lanes) {
      largest = hn::Max(largest, hn::LoadU(wide, x + i));
      undefined = hn::Or(undefined, hn::IsNaN(hn::LoadU(wide, x + i)));
    }
    float top = hn::AllFalse(wide, undefined) ? hn::GetLane(hn::MaxOfLanes(wide, largest)) : NAN;
    for (; i < count; ++i) top = x[i] > top || std::isnan(x[i]) ? x[i] : top;
    out[row] = top;
  }
}

void repeat_each(const float* x, Index rows, Index count, float* out) {
  for (Index row = 0; row < rows; ++row, out += count) {
    for_each_vector(count,
                    [=, value = x[row]](auto d, Index i) HWY_ATTR { hn::StoreU(hn::Set(d, value), d, out + i); });
  }
}

void spring_force(const float* before, const float* y, const float* after, float p, float q, float* out, Index count) {
  for_each_vector(count, [=](auto d, Index i) HWY_ATTR {
    const auto here = hn::LoadU(d, y + i);
    const auto back = hn::Set(d, p) * (here - hn::LoadU(d, before + i));
    hn::StoreU(hn::MulAdd(hn::Set(d, q), here - hn::LoadU(d, after + i), back), d, out + i);
  });
}

void add_scaled(float weight, const float* x, float* out, Index count) {
  for_each_vector(count, [=](auto d, Index i) HWY_ATTR {
    hn::StoreU(hn::MulAdd(hn::Set(d, weight), hn::LoadU(d, x + i), hn::LoadU(d, out + i)), d, out + i);
  });
}

void transpose(const float* x, Index stride, Index rows, Index columns, float* out, Index out_stride) {
  // A cache line of columns at a time, in tiles of four by four.
  for (Index first = 0; first < columns; first += 16) {
    const Index end = std::min(columns, first + 16);
    Index r = 0;
#if HWY_TARGET != HWY_SCALAR
    const hn::FixedTag<float, 4> d;
    for (; r + 4 <= rows && (end - first) % 4 == 0; r += 4) {
      for (Index c = first; c < end; c += 4) {
        const auto row = [&](Index i) HWY_ATTR { return hn::LoadU(d, x + (r + i) * stride + c); };
        const auto even_low = hn::InterleaveLower(d, row(0), row(2));
        const auto odd_low = hn::InterleaveLower(d, row(1), row(3));
        const auto even_high = hn::InterleaveUpper(d, row(0), row(2));
        const auto odd_high = hn::InterleaveUpper(d, row(1), row(3));
        float* const to = out + c * out_stride + r;
        hn::StoreU(hn::InterleaveLower(d, even_low, odd_low), d, to);
        hn::StoreU(hn::InterleaveUpper(d, even_low, odd_low), d, to + out_stride);
        hn::StoreU(hn::InterleaveLower(d, even_high, odd_high), d, to + 2 * out_stride);
        hn::StoreU(hn::InterleaveUpper(d, even_high, odd_high), d, to + 3 * out_stride);
      }
    }
#endif
    for (; r < rows; ++r) {
      for (Index c = first; c < end; ++c) out[c * out_stride + r] = x[r * stride + c];
    }
  }
}

void adam(const AdamStep& step, const float* gradient, float* first, float* second, float* weights, Index count) {
  for_each_vector(count, [=](auto d, Index i) HWY_ATTR {
    const auto g = hn::LoadU(d, gradient + i);
    const auto m = hn::MulAdd(hn::Set(d, step.first_decay), hn::LoadU(d, first + i) - g, g);
    const auto v = hn::MulAdd(hn::Set(d, step.second_decay), hn::LoadU(d, second + i) - g * g, g * g);
    hn::StoreU(m, d, first + i);
    hn::StoreU(v, d, second + i);
    const auto change = m / (hn::Sqrt(v) + hn::Set(d, step.epsilon));
    hn::StoreU(hn::NegMulAdd(hn::Set(d, step.rate), change, hn::LoadU(d, weights + i)), d, weights + i);
  });
}

void copy_runs(std::span<const Run> runs, const float* from, float* to) {
  for (const Run run : runs) {
    for_each_vector(run.count, [=](auto d, Index i) HWY_ATTR {
      hn::StoreU(run.from < 0 ? hn::Zero(d) : hn::LoadU(d, from + run.from + i), d, to + run.to + i);
    });
  }
}

void gather(std::span<const std::int32_t> offsets, const float* from, float* to) {
  for_each_vector(std::ssize(offsets), [=](auto d, Index i) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> integers;
    hn::StoreU(hn::GatherIndex(d, from, hn::LoadU(integers, offsets.data() + i)), d, to + i);
  });
}

void gather_weighted(const std::int32_t* offsets, const float* weights, Index count, const float* from, float* to,
                     bool adds) {
  for_each_vector(count, [=](auto d, Index i) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> integers;
    const auto weight = hn::LoadU(d, weights + i);
    const auto value = hn::GatherIndex(d, from, hn::LoadU(integers, offsets + i));
    const auto before = adds ? hn::LoadU(d, to + i) : hn::Zero(d);
    hn::StoreU(hn::MulAdd(weight, hn::IfThenZeroElse(weight == hn::Zero(d), value), before), d, to + i);
  });
}

}  // namespace geodesica::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace geodesica::kernels {

HWY_EXPORT(squared_distance);
HWY_EXPORT(dot);
HWY_EXPORT(sum_rows);
HWY_EXPORT(spring_force);
HWY_EXPORT(add_scaled);
HWY_EXPORT(transpose);
HWY_EXPORT(adam);
HWY_EXPORT(copy_runs);
HWY_EXPORT(gather);
HWY_EXPORT(gather_weighted);
HWY_EXPORT(max_rows);
HWY_EXPORT(repeat_each);

double squared_distance(const float* a, const float* b, Index count) {
  return HWY_DYNAMIC_DISPATCH(squared_distance)(a, b, count);
}
double dot(const float* a, const float* b, Index count) { return HWY_DYNAMIC_DISPATCH(dot)(a, b, count); }
void sum_rows(const float* x, Index rows, Index count, float* out) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(x, rows, count, out);
}
void spring_force(const float* before, const float* y, const float* after, float p, float q, float* out, Index count) {
  HWY_DYNAMIC_DISPATCH(spring_force)(before, y, after, p, q, out, count);
}
void add_scaled(float weight, const float* x, float* out, Index count) {
  HWY_DYNAMIC_DISPATCH(add_scaled)(weight, x, out, count);
}
void transpose(const float* x, Index stride, Index rows, Index columns, float* out, Index out_stride) {
  HWY_DYNAMIC_DISPATCH(transpose)(x, stride, rows, columns, out, out_stride);
}
void adam(const AdamStep& step, const float* gradient, float* first, float* second, float* weights, Index count) {
  HWY_DYNAMIC_DISPATCH(adam)(step, gradient, first, second, weights, count);
}
void copy_runs(std::span<const Run> runs, const float* from, float* to) {
  HWY_DYNAMIC_DISPATCH(copy_runs)(runs, from, to);
}
void gather(std::span<const std::int32_t> offsets, const float* from, float* to) {
  HWY_DYNAMIC_DISPATCH(gather)(offsets, from, to);
}
void gather_weighted(const std::int32_t* offsets, const float* weights, Index count, const float* from, float* to,
                     bool adds) {
  HWY_DYNAMIC_DISPATCH(gather_weighted)(offsets, weights, count, from, to, adds);
}
void max_rows(const float* x, Index rows, Index count, float* out) {
  HWY_DYNAMIC_DISPATCH(max_rows)(x, rows, count, out);
}
void repeat_each(const float* x, Index rows, Index count, float* out) {
  HWY_DYNAMIC_DISPATCH(repeat_each)(x, rows, count, out);
}

}  // namespace geodesica::kernels
#endif
