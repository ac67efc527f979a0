// A(x) = I / (alpha·h(x) + epsilon), where h is about 1 on the data and falls to 0 away from it (Eq. 6).

#include "geodesica/ambient/term.h"
#include "geodesica/core/algebra.h"
#include "geodesica/core/quantile.h"
#include "geodesica/fitting/gmm.h"
#include "geodesica/fitting/rbf.h"
#include "geodesica/net/graph/constants.h"

namespace geodesica::ambient {
namespace {

using io::Settings;
using net::Value;

/// Adds the network to `fitted`, and gives h at `probes`.
Vector fit_rbf(const Settings& term, const Matrix& points, const Matrix& probes, std::uint64_t seed, Settings& fitted) {
  const Index clusters =
      term.integer("clusters", 1, 4096, std::clamp<Index>(points.rows() / 10, std::min<Index>(points.rows(), 8), 100));
  fitting::Bumps bumps = fitting::cover(points, clusters, seed);
  if (term.has("bandwidth")) bumps.bandwidths.setConstant(term.positive("bandwidth"));
  const Vector weights = fitting::fit_to_one(bumps.at(points));
  fitted.set("clusters", static_cast<double>(weights.size()));
  fitted.set("bandwidth", median(bumps.bandwidths));
  fitted.set("centers", bumps.centers);
  fitted.set("bandwidths", Matrix(bumps.bandwidths.transpose()));
  fitted.set("heights", Matrix(weights.transpose()));
  return bumps.at(probes) * weights;
}

/// The same for h(x) = Σ_k heights_k·exp(−½‖whiteners_k·(x − centers_k)‖²).
Vector fit_gmm(const Settings& term, const Matrix& points, const Matrix& probes, std::uint64_t seed, Settings& fitted) {
  require_alone(term, "model", {"bandwidth"});
  const Index dim = points.cols();
  if (dim > 64)
    throw InputError("{}: a GMM takes up to 64 dimensions, not {}; give 'components'", term.place("model"), dim);
  const Index clusters = term.integer("clusters", 1, 256, std::clamp<Index>(points.rows() / (15 * dim), 1, 24));
  const fitting::GaussianMixture mixture = fitting::fit_gmm(points, clusters, seed, 0.1, 30);
  const Index count = mixture.weights.size();
  const double peak = std::max(fitting::log_sum_exp(mixture.log_joint(mixture.means)).maxCoeff(),
                               fitting::log_sum_exp(mixture.log_joint(points)).maxCoeff());
  Matrix whiteners(count * dim, dim);
  for (Index k = 0; k < count; ++k) {
    whiteners.middleRows(k * dim, dim) =
        whiten(cholesky(mixture.covariances[k]), Matrix::Identity(dim, dim)).transpose();
  }
  fitted.set("clusters", static_cast<double>(count));
  fitted.set("centers", mixture.means);
  fitted.set("whiteners", whiteners);
  fitted.set("heights", Matrix((mixture.log_joint(mixture.means).diagonal().transpose().array() - peak).exp()));
  return (fitting::log_sum_exp(mixture.log_joint(probes)).array() - peak).exp();
}

Settings fit_support(const Settings& term, const TermData& term_data) {
  const Matrix view = term_data.view(term);
  const Matrix points = in_view(term_data.sample(term).points, view);
  Settings fitted = with_view(view);
  const auto model = term.choice("model", {"rbf", "gmm"}) == 0 ? fit_rbf : fit_gmm;
  const Vector heights = model(term, points, in_view(term_data.rendered(term), view), term_data.seed(), fitted);
  fitted.set("alpha", term.positive("alpha", 1 / std::max(median(heights), 1e-20)));
  fitted.set("epsilon", term.positive("epsilon", 1e-3));
  return fitted;
}

/// The Gaussians of a mixture, which stand in for round kernels.
struct Ellipses {
  Ellipses(const Settings& fitted, Index dim)
      : centers(fitted.rows("centers", dim)), whiteners(fitted.rows("whiteners", dim)) {
    if (whiteners.rows() != centers.size())
      throw InputError("{}: this does not fit the centres; fit the metric again", fitted.place("whiteners"));
  }

  [[nodiscard]] Value logs(const Value& x) const {
    Vector shifts(whiteners.rows());
    for (Index i = 0; i < shifts.size(); ++i) shifts[i] = -whiteners.row(i).dot(centers.row(i / x->size));
    const Value offsets = net::reshape(net::dense(x, net::as_constant(whiteners), true, net::as_constant(shifts)),
                                       {centers.rows(), x->size});
    return net::flatten(net::sum(offsets * offsets, {1})) * net::scalar(-0.5);
  }

  void convert(const RowVector& origin, double unit) {
    centers = (centers.rowwise() - origin) / unit;
    whiteners *= unit;
  }

  Matrix centers;
  Matrix whiteners;
};

template <class Cover>
struct Support final : Term {
  Support(const Settings& fitted, Index dim)
      : cover(fitted, dim),
        heights(fitted.positive("alpha") * fitted.rows("heights", cover.centers.rows()).row(0)),
        epsilon(fitted.positive("epsilon")) {}

  [[nodiscard]] LocalTensor at(const Place& place) const override {
    const Value h = net::total(net::map(net::Function::exp, cover.logs(place.projected)) * net::as_values(heights));
    return {.scale = net::map(net::Function::reciprocal, h + net::scalar(epsilon))};
  }
  double convert(const RowVector& origin, double unit) override {
    cover.convert(origin, unit);
    return 1;
  }

  Cover cover;
  RowVector heights;
  double epsilon;
};

std::unique_ptr<Term> read_support(const Settings& fitted, Index dim) {
  return (fitted.has("whiteners") ? read_as<Support<Ellipses>> : read_as<Support<Kernels>>)(fitted, dim);
}

}  // namespace

TermKind support_kind() {
  return {"support",
          {"data", "labels", "label", "points", "model", "clusters", "components", "bandwidth", "alpha", "epsilon"},
          fit_support,
          read_support};
}

}  // namespace geodesica::ambient
