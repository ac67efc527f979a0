#pragma once

#include "geodesica/fitting/neighbors.h"
#include "geodesica/hierarchy/embed.h"
#include "geodesica/hierarchy/relation.h"

namespace geodesica::hierarchy {

/// The distances between the rows of some data, as `embed_in_disk` describes them.
class Dissimilarity {
 public:
  Dissimilarity(const io::Data& data, const DiskOptions& options);

  [[nodiscard]] Index size() const { return values_.rows(); }
  [[nodiscard]] double operator()(Index i, Index j) const {
    return are_distances_ ? values_(i, j) : (values_.row(i) - values_.row(j)).norm();
  }
  /// Each row's nearest other rows.
  [[nodiscard]] fitting::Neighbors nearest(Index count) const;

 private:
  Matrix values_;
  bool are_distances_;
};

/// Distances along the graph that joins each row to its nearest, as they follow from the distances to a few rows.
class GraphDistances {
 public:
  /// `graph` has each edge in both directions. The data must outlive this.
  GraphDistances(const Dissimilarity& data, const Relation& graph, std::uint64_t seed);

  /// A lower bound, by the triangle inequality, which is exact in a tree with one of those rows at each tip.
  [[nodiscard]] double operator()(Index i, Index j) const {
    return std::max(data_(i, j), (to_pivots_.row(i) - to_pivots_.row(j)).cwiseAbs().maxCoeff());
  }
  /// (rows, 2): a flat picture, by classical scaling (Brandes and Pich, 2006).
  [[nodiscard]] Matrix flat_picture() const;

 private:
  const Dissimilarity& data_;
  Matrix to_pivots_;
};

}  // namespace geodesica::hierarchy
