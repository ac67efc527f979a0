#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/flows/inference.h"

namespace geodesica {

Accepted rejection_abc(const Matrix& x, const Matrix& given, const RowVector& observation, Index count) {
  if (given.rows() != x.rows())
    throw InputError("{} rows, but {} observations; give one for each", x.rows(), given.rows());
  if (x.cols() == 0) throw InputError("the parameters have no columns; give a row of values for each simulation");
  require_points(observation, given.cols(), "the observation");
  std::vector<Index> rows = index_range(0, x.rows());
  std::erase_if(rows, [&](Index i) { return !x.row(i).allFinite() || !given.row(i).allFinite(); });
  const Index finite = std::ssize(rows);
  if (count < 1 || count > finite)
    throw InputError("{} samples from {} finite simulations; ask for 1 to {}", count, finite, finite);

  Vector squares = Vector::Zero(x.rows());
  for (Index j = 0; j < given.cols(); ++j) {
    const Eigen::ArrayXd column = given(rows, j);
    const double variance = (column - column.mean()).square().mean();
    if (column.minCoeff() < column.maxCoeff()) squares(rows).array() += (column - observation[j]).square() / variance;
  }
  std::ranges::stable_sort(rows, {}, [&](Index i) { return squares[i]; });
  rows.resize(count);
  return {x(rows, Eigen::all), std::sqrt(squares[rows.back()]), x.rows() - finite};
}

}  // namespace geodesica
