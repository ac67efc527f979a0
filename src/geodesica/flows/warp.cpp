#include "geodesica/flows/warp.h"

#include "geodesica/core/parallel.h"
#include "geodesica/core/quantile.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::flows {
namespace {

/// At this many spreads from 0, float32 resolves 10⁻⁵ of a spread.
constexpr double far_offset = 128;
/// What a bend must add to the mean log-likelihood of a normal fit. A log-normal column with σ = 0.5 gains 0.19, and
/// 0.6% of it lies past the four standard deviations that a spline covers; with σ = 1 it gains 0.77.
constexpr double least_gain = 0.25;

using Column = Eigen::ArrayXd;

Column those_of(const Column& values, const auto& keeps) {
  Column kept(values.size());
  kept.conservativeResize(std::copy_if(values.begin(), values.end(), kept.begin(), keeps) - kept.begin());
  return kept;
}

double log_deviation(const Column& values) { return 0.5 * std::log((values - values.mean()).square().mean()); }

/// The center and the knee of one column.
std::pair<double, double> fit_column(const Column& values, bool bends) {
  if (values.size() == 0 || values.minCoeff() == values.maxCoeff()) return {0, 0};
  const double middle = median(values);
  std::pair<double, double> best{std::abs(middle) > far_offset * (values - middle).abs().mean() ? middle : 0, 0};
  if (!bends) return best;
  double best_gain = least_gain;
  for (const double center : {0.0, middle, values.minCoeff(), values.maxCoeff()}) {
    // Column at the center itself, such as many zeros, would gain without end from a shrinking knee.
    const Column gaps = those_of(values - center, [](double gap) { return gap != 0; });
    if (gaps.minCoeff() == gaps.maxCoeff()) continue;
    for (const double level : {0.0, 0.003, 0.02, 0.1, 0.3, 0.6, 0.9}) {
      const double knee = quantile(gaps.abs(), level);
      const Column scaled = gaps / knee;
      const double gain = log_deviation(scaled) - log_deviation(scaled.asinh()) - 0.5 * scaled.square().log1p().mean();
      // The mean of n log-likelihoods is uncertain by about 1 / √n.
      const double sure_gain = gain - 2 / std::sqrt(static_cast<double>(gaps.size()));
      if (std::isfinite(gain) && sure_gain > best_gain)
        std::tie(best_gain, best) = std::pair(sure_gain, std::pair(center, knee));
    }
  }
  return best;
}

/// Replaces each value by `change(value, center, knee)`.
Matrix changed(const Warp& warp, Matrix values, const auto& change) {
  for (Index i = 0; i < values.size() && !warp.empty(); ++i) {
    const Index column = i % warp.centers.size();
    values.data()[i] = change(values.data()[i], warp.centers[column], warp.knees[column]);
  }
  return values;
}

}  // namespace

Warp Warp::fit(const Matrix& sample, bool bends) {
  Warp warp{RowVector(sample.cols()), RowVector(sample.cols())};
  parallel_for(sample.cols(), [&](Index j) {
    std::tie(warp.centers[j], warp.knees[j]) =
        fit_column(those_of(sample.col(j), [](double value) { return !std::isnan(value); }), bends);
  });
  return warp.centers.any() || warp.knees.any() ? warp : Warp();
}

Matrix Warp::apply(Matrix x) const {
  return changed(*this, std::move(x), [](double value, double center, double knee) {
    return knee > 0 ? std::asinh((value - center) / knee) : value - center;
  });
}

Vector Warp::log_slopes(const Matrix& x) const {
  if (empty()) return Vector::Zero(x.rows());
  const auto log_slope = [](double value, double center, double knee) {
    return knee > 0 ? -std::log(std::hypot(value - center, knee)) : 0;
  };
  return changed(*this, x, log_slope).rowwise().sum();
}

Matrix Warp::undo(Matrix y) const {
  return changed(*this, std::move(y), [](double value, double center, double knee) {
    return center + (knee > 0 ? knee * std::sinh(value) : value);
  });
}

net::Value Warp::undo(const net::Value& y) const {
  using namespace net;
  if (empty()) return y;
  const Value bent = y * as_values(knees.cwiseSign());
  return as_values(centers) + (y - bent) +
         (map(Function::expm1, bent) - map(Function::expm1, -bent)) * as_values(knees / 2);
}

}  // namespace geodesica::flows
