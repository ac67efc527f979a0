#include "geodesica/fitting/lmnn.h"

#include <algorithm>

#include "geodesica/core/algebra.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/fitting/pca.h"
#include "geodesica/fitting/products.h"

namespace geodesica::fitting {
namespace {

constexpr Index max_rank = 32;
constexpr size_t targets_each = 3;
constexpr int max_steps = 80;

struct Problem {
  Matrix points;
  const std::vector<Index>& classes;
  std::vector<std::vector<Index>> targets;

  /// The loss Σ d²(i, j) + Σ max(0, 1 + d²(i, j) − d²(i, l)) over targets j and other classes' points l.
  double loss(const Matrix& map, Matrix& gradient) const {
    const Matrix images = product(points, map.transpose());
    const Matrix squares = squared_distances(images, images);
    Matrix counts = Matrix::Zero(squares.rows(), squares.cols());
    double total = 0;
    for (Index i = 0; i < squares.rows(); ++i) {
      for (const Index j : targets[i]) {
        total += squares(i, j);
        ++counts(i, j);
        for (Index l = 0; l < squares.cols(); ++l) {
          const double hinge = 1 + squares(i, j) - squares(i, l);
          if (hinge <= 0 || classes[l] == classes[i]) continue;
          total += hinge;
          ++counts(i, j);
          --counts(i, l);
        }
      }
    }
    Matrix laplacian = -(counts + counts.transpose());
    laplacian.diagonal() -= Vector(laplacian.rowwise().sum());
    gradient = 2 * product(product(laplacian, images).transpose(), points);
    return total;
  }
};

}  // namespace

Matrix learn_lmnn(const Matrix& points, const std::vector<Index>& classes, std::uint64_t seed) {
  Problem problem{points.rowwise() - points.colwise().mean(), classes, std::vector<std::vector<Index>>(points.rows())};
  Matrix map =
      principal_components(io::Dataset::of(points.cast<float>()), std::min(max_rank, points.cols()), seed, 2).axes /
      typical_spacing(points, targets_each);
  if (std::ranges::count(classes, classes[0]) == points.rows()) return map;
  const IndexMatrix order = nearest(points, points, points.rows()).indices;
  for (Index i = 0; i < points.rows(); ++i) {
    for (const Index j : order.row(i)) {
      if (j != i && classes[j] == classes[i] && problem.targets[i].size() < targets_each)
        problem.targets[i].push_back(j);
    }
  }
  Matrix gradient;
  Matrix next_gradient;
  double loss = problem.loss(map, gradient);
  double reach = 0.1;
  for (int step = 0; step < max_steps && reach > 1e-4 && gradient.norm() > 0; ++step) {
    const Matrix next = map - reach * map.norm() / gradient.norm() * gradient;
    const double next_loss = problem.loss(next, next_gradient);
    reach = std::min(0.3, reach * (next_loss < loss ? 1.2 : 0.5));
    if (next_loss < loss) std::tie(map, gradient, loss) = std::tie(next, next_gradient, next_loss);
  }
  return map;
}

}  // namespace geodesica::fitting
