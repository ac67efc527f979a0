#include "geodesica/hierarchy/dissimilarity.h"

#include <queue>

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/random.h"
#include "geodesica/fitting/pca.h"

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
  const IndexMatrix found = are_distances_ ? IndexMatrix() : fitting::nearest(values_, values_, count + 1).indices;
  fitting::Neighbors result{IndexMatrix(size(), count), Matrix(size(), count)};
  parallel_for(size(), [&](Index i) {
    std::vector<Index> others =
        are_distances_ ? index_range(0, size()) : std::vector(found.row(i).begin(), found.row(i).end());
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
  parallel_for(std::ssize(pivots), [&](Index k) {
    // Dijkstra's method. A jump from the pivot reaches the groups that the graph leaves apart.
    Vector found(data.size());
    using Entry = std::pair<double, Index>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
    for (Index i = 0; i < data.size(); ++i) open.emplace(found[i] = jump_cost * data(pivots[k], i), i);
    while (!open.empty()) {
      const auto [distance, row] = open.top();
      open.pop();
      for (const Tie& edge : distance == found[row] ? std::span(graph[row]) : std::span<const Tie>()) {
        if (const double next = distance + data(row, edge.node); next < found[edge.node])
          open.emplace(found[edge.node] = next, edge.node);
      }
    }
    to_pivots_.col(k) = found;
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
