#include "geodesica/trajectory/branches.h"

#include <algorithm>

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/trajectory/trends.h"

namespace geodesica {
namespace {

/// The rows are summed in so many steps of time, each far narrower than the kernel.
constexpr Index time_bins = 200;
/// The kernel's width as a share of the branch, for 1,000 rows. It shrinks as n^(−1/7), so that the bias of a local
/// quadratic falls faster than the band narrows.
constexpr double usual_width = 0.08;
/// The kernel is widened until it holds so many rows, with which their mean is about normal.
constexpr double least_rows = 30;

/// Sums over the rows of a branch in each bin, with w for a row's weight and y for its values.
struct Bins {
  Bins(const Vector& times, const Vector& weights, Index size)
      : w(Vector::Zero(time_bins)), ww(w), wy(Matrix::Zero(time_bins, size)), wwy(wy), wwyy(wy) {
    // A branch ends with the last row that is likelier in it than not, or as likely as any.
    const double sure = std::min(0.5, weights.maxCoeff());
    end = std::max((weights.array() >= sure).select(times, 0).maxCoeff(), 1e-30);
  }

  void add(double time, double weight, const RowVector& y) {
    if (time > end || weight < 1e-3) return;
    const Index bin = std::clamp<Index>(std::lround(time / end * (time_bins - 1)), 0, time_bins - 1);
    w[bin] += weight;
    ww[bin] += weight * weight;
    wy.row(bin) += weight * y;
    wwy.row(bin) += weight * weight * y;
    wwyy.row(bin) += weight * weight * y.cwiseAbs2();
  }

  double end;
  Vector w;
  Vector ww;
  Matrix wy;
  Matrix wwy;
  Matrix wwyy;
};

/// For each share of the branch, what a local quadratic regression multiplies each bin's weighted sum by.
Matrix smoother(const Bins& bins, const Vector& shares) {
  const Eigen::ArrayXd places = Vector::LinSpaced(time_bins, 0, 1);
  const double rows = std::pow(bins.w.sum(), 2) / bins.ww.sum();
  Matrix factors(shares.size(), time_bins);
  for (Index k = 0; k < shares.size(); ++k) {
    Eigen::ArrayXd u;
    Eigen::ArrayXd kernel;
    for (double width = usual_width * std::pow(rows / 1000, -1.0 / 7);; width *= 1.2) {
      u = (places - shares[k]) / width;
      kernel = (-0.5 * u.square()).exp();
      // Across a gap in the data the curve would swing, so the rows must be near as well as many.
      if ((kernel * bins.w.array()).sum() >= std::min(least_rows, bins.w.sum() / 2) || width > 1) break;
    }
    Matrix powers(3, time_bins);
    powers << RowVector::Ones(time_bins), u.matrix().transpose(), u.square().matrix().transpose();
    const Matrix weighted = powers * kernel.matrix().asDiagonal();
    Matrix normal = product(weighted * bins.w.asDiagonal(), powers.transpose());
    normal.diagonal().tail(2).array() += 0.1;
    factors.row(k) = product(symmetric_power(normal, -1, 1e-12).row(0), weighted);
  }
  return factors;
}

BranchTrends::Branch smoothed_branch(const Bins& bins, Index frames) {
  const Vector shares = Vector::LinSpaced(frames, 0, 1);
  const Matrix factors = smoother(bins, shares);
  const Matrix own = smoother(bins, Vector::LinSpaced(time_bins, 0, 1));
  const Matrix fitted = product(own, bins.wy);
  // White's sandwich estimate, with each residual enlarged by its row's leverage (HC3).
  const Eigen::ArrayXd leverages = (own.diagonal().array() * bins.ww.array() / bins.w.array().max(1e-30)).min(0.9);
  const Matrix squares =
      (1 - leverages).square().inverse().matrix().asDiagonal() *
      (bins.wwyy - 2 * fitted.cwiseProduct(bins.wwy) + bins.ww.asDiagonal() * fitted.cwiseAbs2()).cwiseMax(0);
  return {"", bins.end * shares, product(factors, bins.wy), product(factors.cwiseAbs2(), squares).cwiseSqrt()};
}

}  // namespace

std::vector<Index> BranchTrends::changing(Index count) const {
  RowVector low = RowVector::Constant(spreads.size(), HUGE_VAL);
  RowVector high = -low;
  for (const Branch& branch : branches) {
    const Matrix margin = band * nan_to(0, branch.error);
    low = low.cwiseMin((branch.mean + margin).colwise().minCoeff());
    high = high.cwiseMax((branch.mean - margin).colwise().maxCoeff());
  }
  const Vector scores = nan_to(-HUGE_VAL, Vector((high - low).transpose().cwiseQuotient(spreads)));
  std::vector<Index> order = index_range(0, scores.size());
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return scores[k]; });
  order.resize(std::clamp<Index>(count, 0, scores.size()));
  return order;
}

BranchTrends::Heat BranchTrends::heat(std::vector<Index> features) const {
  Matrix all(0, std::ssize(names));
  for (const Branch& branch : branches) all = stack_rows(all, branch.mean);
  const auto peak = [&](Index feature) {
    Index frame = 0;
    all.col(feature).maxCoeff(&frame);
    return frame;
  };
  std::ranges::stable_sort(features, {}, peak);
  Matrix values = all(Eigen::all, features).transpose();
  for (auto row : values.rowwise())
    row = (row.array() - row.minCoeff()) / std::max(row.maxCoeff() - row.minCoeff(), 1e-300);
  return {std::move(features), values};
}

BranchTrends branch_trends(const Space& space, const io::Data& data, const Vector& times, const Matrix& probabilities,
                           const std::vector<std::string>& ends, Index frames) {
  if (frames < 2 || frames > 1000) throw InputError("{} frames; choose from 2 to 1000", frames);
  const SpaceParts& parts = space.parts();
  const io::Dataset& rows = data.rows.rows() > 0 ? data.rows : parts.data;
  const Index size = element_count(space.output_shape());
  const Index count = rows.rows() > 0 ? rows.rows() : space.codes().rows();
  if (times.size() != count || probabilities.rows() != count || probabilities.cols() != std::ssize(ends) ||
      ends.empty() || (rows.rows() > 0 && rows.row_size() != size)) {
    throw InputError("the times and the fates do not fit the data; give them for each of its {} rows of {} values",
                     count, size);
  }
  const Vector known_times = nan_to(0, times);
  const Matrix weights = nan_to(0, (probabilities.colwise() + 0 * times).eval());
  std::vector<Bins> bins;
  for (const auto& column : weights.colwise()) {
    if (!(column.maxCoeff() > 1e-3)) throw InputError("no row reaches the end '{}'; leave it out", ends[bins.size()]);
    bins.emplace_back(known_times, column, size);
  }
  const bool has_depths = parts.depth > 0 && data.rows.rows() > 0;
  RowVector first;
  Matrix sums = Matrix::Zero(2, size);
  const Index block = std::max<Index>((Index{1} << 20) / size, 1);
  for (Index start = 0; start < count; start += block) {
    Watchdog::check();
    const std::vector<Index> some = index_range(start, std::min(start + block, count));
    const Matrix values =
        rows.rows() > 0 ? rows.read_exactly(some) : space.decode_exactly(space.codes()(some, Eigen::all));
    for (const Index i : some) {
      RowVector y = values.row(i - start);
      if (has_depths) y *= parts.depth / std::max(data.depths.size() > 0 ? data.depths[i] : y.sum(), 1e-30);
      if (y.hasNaN()) continue;
      // About the first row, so that squares keep their digits.
      if (first.size() == 0) first = y;
      y -= first;
      sums.row(0) += y / static_cast<double>(count);
      sums.row(1) += y.cwiseAbs2() / static_cast<double>(count);
      for (size_t k = 0; k < bins.size(); ++k) bins[k].add(known_times[i], weights(i, static_cast<Index>(k)), y);
    }
  }
  if (first.size() == 0) throw InputError("every row has a missing value; give some whole rows");
  BranchTrends trends{feature_names(space), {}, (sums.row(1) - sums.row(0).cwiseAbs2()).cwiseMax(0).cwiseSqrt()};
  for (const Bins& own : bins) {
    BranchTrends::Branch branch = smoothed_branch(own, frames);
    branch.name = ends[trends.branches.size()];
    branch.mean.rowwise() += first;
    if (parts.kind == DataKind::counts) branch.mean = branch.mean.cwiseMax(0);
    if (rows.rows() == 0) branch.error.setConstant(std::nan(""));
    trends.branches.push_back(std::move(branch));
  }
  return trends;
}

}  // namespace geodesica
