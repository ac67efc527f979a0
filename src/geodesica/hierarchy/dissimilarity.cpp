#include "geodesica/hierarchy/dissimilarity.h"

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/random.h"
#include "geodesica/fitting/pca.h"
#include "geodesica/geodesic/graph/graph.h"

namespace geodesica::hierarchy {
namespace {

constexpr Index max_rows = 200'000;
constexpr Index max_components = 50;
constexpr Index max_pivots = 48;
/// A way along the graph counts as at most this many times the direct distance.
constexpr double jump_cost = 4;

Matrix checked_distances(const io::Dataset& data) {
  if (data.row_size() != data.rows())
    throw InputError("the distances are ({}, {}); give a square matrix", data.rows(), data.row_size());
  const Matrix given = data.read_exactly();
  if (given.minCoeff() < 0 || given.diagonal().maxCoeff() > 1e-3 * given.maxCoeff()) {
    throw InputError(
        "a distance is negative, or that of a row from itself is not 0; for similarities, see 'hierarchy fit'");
  }
  return (given + given.transpose()) / 2;
}

Matrix reduced_rows(const io::Data& data, const DiskOptions& options) {
  Matrix rows = data.rows.read_exactly();
  if (data.depths.size() > 0 && (rows.array() == rows.array().round()).all() && rows.minCoeff() >= 0)
    rows = (rows.array().colwise() * (median(data.depths) / data.depths.array().max(1))).log1p();
  rows.rowwise() -= RowVector(rows.colwise().mean());
  if (options.standardize)
    rows.array().rowwise() /= Eigen::Array<double, 1, -1>(rows.colwise().norm().cwiseMax(1e-300));
  if (rows.cols() <= max_components || rows.rows() <= max_components) return rows;
  const io::Dataset centered = io::Dataset::of(rows.cast<float>());
  return product(rows, fitting::principal_components(centered, max_components, options.seed).axes.transpose());
}

}  // namespace

Dissimilarity::Dissimilarity(const io::Data& data, const DiskOptions& options) : are_distances_(options.distances) {
  if (data.rows.rows() < 4 || data.rows.rows() > max_rows)
    throw InputError("there are {} rows; give from 4 to {}", data.rows.rows(), max_rows);
  data.rows.require_finite();
  values_ = are_distances_ ? checked_distances(data.rows) : reduced_rows(data, options);
}

fitting::Neighbors Dissimilarity::nearest(Index count) const {
  if (!are_distances_) return fitting::nearest_others(values_, count);
  fitting::Neighbors result{IndexMatrix(size(), count), Matrix(size(), count)};
  parallel_for(size(), [&](Index i) {
    std::vector<Index> others = index_range(0, size());
    std::erase(others, i);
    std::ranges::partial_sort(others, others.begin() + count, {}, [&](Index j) { return std::pair((*this)(i, j), j); });
    for (Index k = 0; k < count; ++k) {
      result.indices(i, k) = others[k];
      result.distances(i, k) = (*this)(i, others[k]);
    }
  });
  return result;
}

GraphDistances::GraphDistances(const Dissimilarity& data, const Relation& graph, std::uint64_t seed) : data_(data) {
  const std::vector<Index> pivots = Random(seed).choose(max_pivots, data.size());
  to_pivots_.resize(data.size(), std::ssize(pivots));
  std::vector<Graph::Road> roads;
  for (Index row = 0; row < data.size(); ++row) {
    for (const Tie& edge : graph[row]) {
      if (row < edge.node) roads.push_back({row, edge.node, data(row, edge.node)});  // Both ends list it.
    }
  }
  const Graph joined(data.size(), roads);
  parallel_for(std::ssize(pivots), [&](Index k) {
    // A jump from the pivot reaches the groups that the graph leaves apart.
    std::vector<Graph::Edge> jumps;
    for (Index i = 0; i < data.size(); ++i) jumps.push_back(joined.edge_to(i, jump_cost * data(pivots[k], i)));
    const std::vector<float> found = joined.search(jumps).distances;
    to_pivots_.col(k) = joined.unit() * Eigen::Map<const Eigen::VectorXf>(found.data(), data.size()).cast<double>();
  });
}

Matrix GraphDistances::flat_picture() const {
  Matrix squares = to_pivots_.cwiseAbs2();
  squares.rowwise() -= RowVector(squares.colwise().mean());
  squares.colwise() -= Vector(squares.rowwise().mean());
  const Spectrum axes = spectrum(product(squares.transpose(), squares));
  const Vector scales = axes.values.head(2).cwiseMax(1e-6 * axes.values[0] + 1e-300).array().pow(-0.25);
  return product(squares, (scales.asDiagonal() * axes.vectors.topRows(2)).transpose());
}

}  // namespace geodesica::hierarchy
