// A(x) is diagonal, with A_dd = 1 / (Σ_n k(x, x_n)·(x_nd − x_d)² + epsilon) (Eq. 5).

#include "geodesica/ambient/term.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/fitting/products.h"
#include "geodesica/net/graph/constants.h"

namespace geodesica::ambient {
namespace {

using io::Settings;
using net::Value;

/// The default bandwidth reaches the neighbour of this rank. Steps stay cheap for some three bandwidths beside the
/// data, so a wider one lets paths cut the bends of a thin curve.
constexpr Index reached_neighbor = 4;

Settings fit_local_covariance(const Settings& term, const TermData& term_data) {
  const Matrix points = term_data.sample(term).points;
  const double bandwidth = term.positive("bandwidth", fitting::typical_spacing(points, reached_neighbor));
  const Eigen::ArrayXXd squares =
      fitting::squared_distances(spread_rows(points, 128), points) / (bandwidth * bandwidth);
  const double typical = median((squares * (-squares / 2).exp()).rowwise().sum()) * bandwidth * bandwidth /
                         static_cast<double>(points.cols());
  return {{"centers", points},
          {"bandwidth", bandwidth},
          {"epsilon", term.positive("epsilon", 1e-2 * std::max(typical, 1e-3 * bandwidth * bandwidth))}};
}

struct LocalCovariance final : Term {
  LocalCovariance(const Settings& fitted, Index dim) : bumps(fitted, dim), epsilon(fitted.positive("epsilon")) {}

  [[nodiscard]] LocalTensor at(const Place& place) const override {
    const Value& x = place.projected;
    const Index dim = x->size;
    const Matrix& points = bumps.centers;
    const Value kernels = net::map(net::Function::exp, bumps.logs(x));
    Value sums;
    if (dim <= 4) {
      const Value steps = net::reshape(x, {dim, 1}) - net::as_constant(points.transpose());
      sums = net::flatten(net::sum(steps * steps * kernels, {1}));
    } else {
      // Σ k·x_n² − 2x·Σ k·x_n + x²·Σ k, about the mean, so that little cancels.
      const RowVector mean = points.colwise().mean();
      const Matrix offsets = points.rowwise() - mean;
      const Value moved = x - net::as_constant(mean, {dim});
      sums = net::map(net::Function::relu,
                      net::dense(kernels, net::as_constant(offsets.cwiseAbs2())) +
                          moved * (moved * net::total(kernels) + net::dense(kernels, net::as_constant(-2 * offsets))));
    }
    return {.diagonal = net::map(net::Function::reciprocal, sums + net::scalar(epsilon))};
  }

  double convert(const RowVector& origin, double unit) override {
    bumps.convert(origin, unit);
    epsilon /= unit * unit;
    return 1 / (unit * unit);
  }

  Kernels bumps;
  double epsilon;
};

}  // namespace

TermKind local_covariance_kind() {
  return {"local_covariance",
          {"data", "labels", "label", "points", "bandwidth", "epsilon"},
          fit_local_covariance,
          read_as<LocalCovariance>};
}

}  // namespace geodesica::ambient
