#include "geodesica/kernels/distances.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "geodesica/kernels/distances.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace geodesica::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, double_lanes> d;
constexpr Index lanes = hn::MaxLanes(d);

void gathered_squares(const double* rows, const std::int64_t* offsets, Index count, std::span<const double> query,
                      double* out) {
  // A gather costs about as much as a load for each lane, so long rows are read along their length.
  const Index dim = std::ssize(query);
  for (Index k = 0; k < count && dim >= 4 * double_lanes; ++k) {
    const double* const row = rows + offsets[k];
    auto sum = hn::Zero(d);
    Index j = 0;
    for (; j + lanes <= dim; j += lanes) {
      const auto step = hn::LoadU(d, row + j) - hn::LoadU(d, query.data() + j);
      sum = hn::MulAdd(step, step, sum);
    }
    out[k] = hn::GetLane(hn::SumOfLanes(d, sum));
    for (; j < dim; ++j) out[k] += (row[j] - query[j]) * (row[j] - query[j]);
  }
  for (Index k = 0; k < count && dim < 4 * double_lanes; k += lanes) {
    const auto starts = hn::LoadU(hn::RebindToSigned<decltype(d)>(), offsets + k);
    auto sum = hn::Zero(d);
    for (size_t j = 0; j < query.size(); ++j) {
      const auto step = hn::GatherIndex(d, rows + j, starts) - hn::Set(d, query[j]);
      sum = hn::MulAdd(step, step, sum);
    }
    hn::StoreU(sum, d, out + k);
  }
}

Index find_within(const double* columns, Index stride, const double* rooms, Index count, std::span<const double> query,
                  double bound, std::int32_t* found) {
  Index total = 0;
  // Four sums run side by side, since each waits for its last step.
  constexpr Index group = 4;
  for (Index i = 0; i < count; i += group * lanes) {
    hn::Vec<decltype(d)> slack[group];
    for (Index k = 0; k < group; ++k) slack[k] = hn::Set(d, bound) * hn::LoadU(d, rooms + i + k * lanes);
    const auto any_near = [&] {
      return !hn::AllFalse(d, hn::Max(hn::Max(slack[0], slack[1]), hn::Max(slack[2], slack[3])) >= hn::Zero(d));
    };
    // Most points are out of reach after a few axes.
    for (Index j = 0; j < std::ssize(query) && (j % 4 != 2 || any_near()); ++j) {
      for (Index k = 0; k < group; ++k) {
        const auto step = hn::LoadU(d, columns + j * stride + i + k * lanes) - hn::Set(d, query[j]);
        slack[k] = hn::NegMulAdd(step, step, slack[k]);
      }
    }
    for (Index k = 0; k < group && any_near(); ++k) {
      std::uint8_t bits[8] = {};
      hn::StoreMaskBits(d, slack[k] >= hn::Zero(d), bits);
      for (Index lane = 0, first = i + k * lanes; bits[0] != 0 && lane < lanes && first + lane < count; ++lane) {
        if ((bits[0] >> lane & 1) != 0) found[total++] = static_cast<std::int32_t>(first + lane);
      }
    }
  }
  return total;
}

/// out[i] = finish(the sum that `add(sum, j, difference)` makes over the coordinates j of point i).
template <class Add, class Finish>
HWY_INLINE void sum_differences(const double* columns, Index stride, Index count, std::span<const double> query,
                                double* out, const Add& add, const Finish& finish) {
  constexpr Index group = 4;
  for (Index i = 0; i < count; i += group * lanes) {
    hn::Vec<decltype(d)> sums[group];
    for (auto& sum : sums) sum = hn::Zero(d);
    for (Index j = 0; j < std::ssize(query); ++j) {
#pragma GCC unroll 4
      for (Index k = 0; k < group; ++k)
        sums[k] = add(sums[k], j, hn::LoadU(d, columns + j * stride + i + k * lanes) - hn::Set(d, query[j]));
    }
    for (Index k = 0; k < group; ++k) hn::StoreU(finish(sums[k]), d, out + i + k * lanes);
  }
}

void distances_from(const double* columns, Index stride, Index count, std::span<const double> query, double* out) {
  sum_differences(
      columns, stride, count, query, out,
      [](auto sum, Index /*j*/, auto step) HWY_ATTR { return hn::MulAdd(step, step, sum); },
      [](auto sum) HWY_ATTR { return hn::Sqrt(sum); });
}

void capped_sums(const double* columns, Index stride, Index count, std::span<const double> query, const double* weights,
                 const double* caps, double* out) {
  const auto add = [=](auto sum, Index j, auto step) HWY_ATTR {
    const auto term = hn::Abs(step) * hn::Set(d, weights[j]);
    return sum + hn::IfThenElse(term > hn::Set(d, caps[j]), hn::Set(d, 1), term);
  };
  sum_differences(columns, stride, count, query, out, add, [](auto sum) HWY_ATTR { return sum; });
}

}  // namespace geodesica::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace geodesica::kernels {

HWY_EXPORT(gathered_squares);
HWY_EXPORT(find_within);
HWY_EXPORT(distances_from);
HWY_EXPORT(capped_sums);

void gathered_squares(const double* rows, const std::int64_t* offsets, Index count, std::span<const double> query,
                      double* out) {
  HWY_DYNAMIC_DISPATCH(gathered_squares)(rows, offsets, count, query, out);
}

Index find_within(const double* columns, Index stride, const double* rooms, Index count, std::span<const double> query,
                  double bound, std::int32_t* found) {
  return HWY_DYNAMIC_DISPATCH(find_within)(columns, stride, rooms, count, query, bound, found);
}

void distances_from(const double* columns, Index stride, Index count, std::span<const double> query, double* out) {
  HWY_DYNAMIC_DISPATCH(distances_from)(columns, stride, count, query, out);
}

void capped_sums(const double* columns, Index stride, Index count, std::span<const double> query, const double* weights,
                 const double* caps, double* out) {
  HWY_DYNAMIC_DISPATCH(capped_sums)(columns, stride, count, query, weights, caps, out);
}

}  // namespace geodesica::kernels
#endif
