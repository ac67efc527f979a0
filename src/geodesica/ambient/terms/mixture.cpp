// A blend of the user's matrices, or of ones learned by large-margin nearest neighbours.

#include <algorithm>

#include "geodesica/ambient/blend.h"
#include "geodesica/core/algebra.h"
#include "geodesica/fitting/lmnn.h"

namespace geodesica::ambient {
namespace {

using io::Settings;

LowRank factorize(const Matrix& matrix) {
  if (matrix.rows() == 1) {
    if (matrix.minCoeff() < 0) throw InputError("it has a negative entry; give a positive diagonal");
    return {Matrix(0, matrix.cols()), matrix};
  }
  const auto [values, vectors] = spectrum(matrix);
  if (!matrix.isApprox(matrix.transpose(), 1e-5) || !(values.minCoeff() >= -1e-6 * values[0])) {
    throw InputError("it is not symmetric and positive semidefinite; give a metric tensor");
  }
  return {values.cwiseMax(0).cwiseSqrt().asDiagonal() * vectors, RowVector::Zero(matrix.cols())};
}

Settings fit_given(const Settings& term, const TermData& term_data) {
  require_alone(term, "matrices", {"data", "labels", "groups", "clusters", "neighbors"});
  const Matrix centers = term_data.centers(term);
  const Array given = term.array("matrices");
  const Index count = centers.rows();
  const Index dim = term_data.dim();
  if (given.shape != Shape{count, dim, dim} && given.shape != Shape{count, dim}) {
    throw InputError("{0}: the shape is {1}; give ({2}, {3}, {3}), or ({2}, {3}) for diagonals", term.place("matrices"),
                     to_string(given.shape), count, dim);
  }
  const Matrix flat = to_matrix(given);
  std::vector<LowRank> matrices(count);
  for (Index k = 0; k < count; ++k) {
    matrices[k] = with_place(fmt::format("{}: matrix {}", term.place("matrices"), k), [&] {
      return factorize(Eigen::Map<const Matrix>(flat.row(k).data(), flat.cols() / dim, dim));
    });
  }
  return blend_settings(term, centers, matrices);
}

Settings fit_mixture(const Settings& term, const TermData& term_data) {
  if (term.has("matrices")) return fit_given(term, term_data);
  const Index neighbors = term.integer("neighbors", 8, 2000, 200);
  return learn_blend(
      term, term_data, 8, [&](const RowVector& center, const Matrix& points, const std::vector<Index>& classes) {
        const std::vector<Index> near = least((points.rowwise() - center).rowwise().squaredNorm(), neighbors);
        std::vector<Index> labels(near.size());
        std::ranges::transform(near, labels.begin(), [&](Index i) { return classes[i]; });
        const Matrix map = fitting::learn_lmnn(points(near, Eigen::all), labels, term_data.seed());
        // The small diagonal keeps directions that say nothing about the class from being free.
        return LowRank{map,
                       RowVector::Constant(map.cols(), 1e-3 * map.squaredNorm() / static_cast<double>(map.rows()))};
      });
}

}  // namespace

TermKind mixture_kind() {
  return {"mixture",
          {"centers", "matrices", "bandwidth", "data", "labels", "groups", "points", "clusters", "neighbors"},
          fit_mixture,
          read_blend};
}

}  // namespace geodesica::ambient
