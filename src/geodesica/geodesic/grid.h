#pragma once

#include <array>

#include "geodesica/geodesic/metric.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {

using Cell = std::array<Index, 3>;

/// The cells of a box of up to three dimensions, numbered with the first axis fastest.
struct Lattice {
  Cell extents{1, 1, 1};

  [[nodiscard]] Index size() const { return extents[0] * extents[1] * extents[2]; }
  [[nodiscard]] Index offset(const Cell& cell) const { return cell[0] + extents[0] * (cell[1] + extents[1] * cell[2]); }
  [[nodiscard]] Cell cell(Index i) const {
    return {i % extents[0], i / extents[0] % extents[1], i / extents[0] / extents[1]};
  }
  [[nodiscard]] bool holds(const Cell& cell, const Cell& step) const {
    for (size_t axis = 0; axis < 3; ++axis) {
      if (cell[axis] + step[axis] < 0 || cell[axis] + step[axis] >= extents[axis]) return false;
    }
    return true;
  }
  [[nodiscard]] Matrix points(const RowVector& origin, const RowVector& spacing) const;
};

/// A metric, averaged over each cell of a box in two or three dimensions.
struct Grid {
  Lattice cells;
  RowVector low;
  RowVector spacing;
  std::vector<Eigen::Matrix3d> tensors;  ///< In units of cells.
};

/// The tensors come from chords between the corners, so a cell costs about one decoder row.
[[nodiscard]] Grid measure_grid(const Metric& metric, ConstRowView low, ConstRowView high, Index side);

}  // namespace geodesica
