#pragma once

#include <map>

#include "geodesica/geodesic/graph/roadmap.h"

namespace geodesica {

/// A plane roadmap's whole trees, for the points that many pairs share. The blocks of a distance matrix come back to
/// the same points, so trees are kept from one batch to the next while there is room.
class SharedTrees {
 public:
  explicit SharedTrees(const Roadmap& roadmap) : roadmap_(roadmap) {}

  /// Makes ready for the rows `pairs` of `from` and `to`.
  void prepare(ConstMatrixView from, ConstMatrixView to, std::span<const Index> pairs);
  /// Null unless enough of those pairs end at the point. So a result does not depend on the batches before it.
  [[nodiscard]] const Roadmap::Tree* find(ConstRowView point) const;

 private:
  using Key = std::pair<double, double>;

  const Roadmap& roadmap_;
  std::vector<Key> wanted_;  ///< Sorted.
  std::map<Key, Roadmap::Tree> trees_;
};

}  // namespace geodesica
