#include "geodesica/explain/concepts.h"

#include "geodesica/core/algebra.h"
#include "geodesica/core/classes.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/spelling.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/io/cells.h"

namespace geodesica {
namespace {

Matrix with_ones(const Matrix& rows) {
  Matrix longer = Matrix::Ones(rows.rows(), rows.cols() + 1);
  longer.leftCols(rows.cols()) = rows;
  return longer;
}

Matrix logistic(const Matrix& logits) { return (1 + (-logits.array()).exp()).inverse(); }

/// Logistic regression by Newton's method, with a unit Gaussian prior on each weight. The features have unit variance.
Vector logistic_regression(const Matrix& features, const Vector& targets) {
  Vector weights = Vector::Zero(features.cols());
  for (int round = 0; round < 50; ++round) {
    const Vector chances = logistic(product(features, weights));
    const Vector variances = chances.array() * (1 - chances.array());
    const Matrix curvature = product(features.transpose(), variances.asDiagonal() * features) +
                             Matrix::Identity(weights.size(), weights.size());
    const Matrix lower = cholesky(curvature);
    const Matrix step =
        from_frame(lower, whiten(lower, product((targets - chances).transpose(), features) - weights.transpose()));
    weights += step.transpose();
    if (step.norm() < 1e-6) break;
  }
  return weights;
}

/// The example nearest to the average, which need not be a point itself.
RowVector middle_example(const Matrix& examples) {
  const RowVector average = examples.colwise().mean();
  Index nearest = 0;
  (examples.rowwise() - average).rowwise().squaredNorm().minCoeff(&nearest);
  return examples.row(nearest);
}

}  // namespace

Concepts fit_concepts(const Manifold& manifold, const Matrix& examples, const std::vector<std::string>& labels) {
  manifold.require(examples, "the examples");
  if (labels.empty() || std::ssize(labels) != examples.rows()) {
    throw InputError("{} labels for {} examples; give one for each", labels.size(), examples.rows());
  }
  std::vector<std::string> tags;
  std::vector<Index> owners;
  for (Index row = 0; row < examples.rows(); ++row) {
    io::Record record;
    io::RecordReader(labels[row], ';').next(record);
    std::erase(record.cells, "");
    tags.insert(tags.end(), record.cells.begin(), record.cells.end());
    owners.resize(tags.size(), row);
  }
  const Classes classes(tags);
  if (classes.count() < 1 || classes.count() > 1024)
    throw InputError("the labels name {} concepts; give from 1 to 1024", classes.count());

  const Index dim = manifold.dim();
  Concepts concepts{classes.names, middle_example(examples), Matrix(classes.count(), dim),
                    Matrix(classes.count(), dim + 1), Vector(classes.count())};
  const Matrix places = manifold.chart(concepts.anchor)->coordinates(examples);
  if (!places.allFinite())
    throw InputError("the metric is singular in the middle of the examples; check it with 'tensor'");
  const Vector units = with_ones(places).cwiseAbs2().colwise().mean().cwiseMax(1e-300).cwiseSqrt().cwiseInverse();
  const Matrix features = with_ones(places) * units.asDiagonal();
  for (Index k = 0; k < classes.count(); ++k) {
    Vector shows = Vector::Zero(examples.rows());
    for (const Index tag : classes.members[k]) shows[owners[tag]] = 1;
    const Vector lacks = 1 - shows.array();
    if (lacks.sum() == 0) throw InputError("every example shows '{}'; add some that do not", classes.names[k]);
    concepts.directions.row(k) = product((shows / shows.sum() - lacks / lacks.sum()).transpose(), places);
    const Vector weights = logistic_regression(features, shows);
    concepts.probes.row(k) = weights.cwiseProduct(units);
    concepts.accuracies[k] = ((product(features, weights).array() > 0) == (shows.array() > 0)).cast<double>().mean();
  }
  return concepts;
}

Matrix concept_activity(const Manifold& manifold, const Concepts& concepts, const Matrix& points) {
  manifold.require(points, "the points");
  return logistic(
      product(with_ones(manifold.chart(concepts.anchor)->coordinates(points)), concepts.probes.transpose()));
}

Rows move_along(const Manifold& manifold, const Concepts& concepts, const std::string& name, const Matrix& points,
                const Vector& amounts, bool straight, const SolverOptions& options) {
  manifold.require(points, "the points");
  if (amounts.size() == 0 || !amounts.allFinite()) throw InputError("an amount is missing or not finite; give numbers");
  const RowVector components = concepts.directions.row(static_cast<Index>(find_name(name, concepts.names, "concept")));
  const Index count = points.rows() * amounts.size();
  const std::vector<Index> starts = strided_offsets({points.rows(), amounts.size()}, {1, 0});
  const Vector factors = amounts.replicate(points.rows(), 1);
  if (straight) {
    const std::unique_ptr<Chart> chart = manifold.chart(concepts.anchor);
    Rows moved{chart->points(chart->coordinates(points)(starts, Eigen::all) + product(factors, components)),
               Vector::Zero(count)};
    for (const auto& row : moved.values.rowwise())
      moved.status.push_back(row.allFinite() ? Status::converged : Status::not_finite);
    return moved;
  }
  const Watchdog watchdog(options.time_limit, options.progress);
  Matrix direction = Matrix::Zero(1, points.cols());
  in_time([&] { direction = product(components, manifold.frame(concepts.anchor)); });
  Rows carried = manifold.transport(concepts.anchor.replicate(points.rows(), 1), points,
                                    direction.replicate(points.rows(), 1), options);
  carried.values = carried.values.array().isFinite().select(carried.values, 0);
  Rows moved =
      manifold.exp(points(starts, Eigen::all), factors.asDiagonal() * carried.values(starts, Eigen::all), options);
  for (Index i = 0; i < count; ++i) {
    if (factors[i] == 0) continue;
    moved.errors[i] += std::abs(factors[i]) * carried.errors[starts[i]];
    moved.status[i] = std::max(moved.status[i], carried.status[starts[i]]);
    if (moved.status[i] == Status::not_finite) moved.values.row(i).setConstant(std::nan(""));
  }
  return moved;
}

}  // namespace geodesica
