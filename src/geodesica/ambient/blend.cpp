#include "geodesica/ambient/blend.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/fitting/kmeans.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/net/graph/constants.h"

namespace geodesica::ambient {
namespace {

struct Blended final : Term {
  Blended(const io::Settings& fitted, Index dim)
      : kernels(fitted, dim), factors(fitted.rows("factors", dim)), diagonals(fitted.rows("diagonals", dim)) {
    if (factors.rows() % kernels.centers.rows() != 0 || diagonals.rows() != kernels.centers.rows())
      throw InputError("{}: this does not fit the centres; fit the metric again", fitted.place("factors"));
  }

  [[nodiscard]] LocalTensor at(const Place& place) const override {
    const net::Value weights = net::softmax(kernels.logs(place.projected), {0});
    return {.diagonal = net::dense(weights, net::as_constant(diagonals)), .blends = {{weights, factors}}};
  }

  double convert(const RowVector& origin, double unit) override {
    kernels.convert(origin, unit);
    const double size = std::max({diagonals.maxCoeff(), factors.cwiseAbs2().maxCoeff(), 1e-300});
    factors /= std::sqrt(size);
    diagonals /= size;
    return size;
  }

  Kernels kernels;
  Matrix factors;
  Matrix diagonals;
};

}  // namespace

io::Settings blend_settings(const io::Settings& term, const Matrix& centers, const std::vector<LowRank>& matrices) {
  Index rank = 1;
  for (const LowRank& matrix : matrices) rank = std::max(rank, matrix.factor.rows());
  Matrix factors = Matrix::Zero(centers.rows() * rank, centers.cols());
  Matrix diagonals(centers.rows(), centers.cols());
  for (Index k = 0; k < centers.rows(); ++k) {
    factors.middleRows(k * rank, matrices[k].factor.rows()) = matrices[k].factor;
    diagonals.row(k) = matrices[k].diagonal;
  }
  // A few centres need their full spacing to even out each other's noise. Many can trace a boundary, which that would
  // blur.
  const double share = std::clamp(5 / std::sqrt(centers.rows()), 0.5, 1.0);
  return {{"clusters", static_cast<double>(centers.rows())},
          {"bandwidth", term.positive("bandwidth", share * fitting::typical_spacing(centers, 1))},
          {"centers", centers},
          {"factors", factors},
          {"diagonals", diagonals}};
}

io::Settings learn_blend(const io::Settings& term, const TermData& term_data, Index usual_clusters,
                         const LocalLearner& learn) {
  require_alone(term, "centers", {"clusters"});
  Sample sample = term_data.sample(term);
  const std::vector<Index> classes = term_data.classes(term, sample);
  const Index clusters =
      term.integer("clusters", 1, 1024, std::clamp<Index>(sample.points.rows() / 10, 1, usual_clusters));
  const Matrix centers = term.has("centers") ? term_data.centers(term)
                                             : fitting::kmeans(sample.points, clusters, term_data.seed()).centers;
  std::vector<LowRank> matrices(centers.rows());
  parallel_for(centers.rows(), [&](Index k) { matrices[k] = learn(centers.row(k), sample.points, classes); });
  return blend_settings(term, centers, matrices);
}

std::unique_ptr<Term> read_blend(const io::Settings& fitted, Index dim) { return read_as<Blended>(fitted, dim); }

std::vector<Index> least(const Vector& values, Index count) {
  std::vector<Index> order = index_range(0, values.size());
  count = std::min(count, values.size());
  std::ranges::partial_sort(order, order.begin() + count, {}, [&](Index i) { return std::pair(values[i], i); });
  order.resize(count);
  return order;
}

}  // namespace geodesica::ambient
