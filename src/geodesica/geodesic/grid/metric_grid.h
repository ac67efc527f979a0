#pragma once

#include <bit>

#include "geodesica/geodesic/context/code_region.h"
#include "geodesica/geodesic/metric.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {

/// A metric on the cells of a box in two or three dimensions. A cell may be split into 2^dim children. Each holds the
/// chords between its corners, at about one row of the decoder a cell. Lengths are those on the surface that
/// interpolates the corners' images, so the climb of a wall counts its height however the cells cut it.
class MetricGrid {
 public:
  /// In units of the cells of level 0, from the box's lowest corner. An unused axis stays below 1.
  using Place = Eigen::Array3d;

  struct Cell {
    Eigen::Array3i corner;  ///< The lowest, counted in cells of its level.
    int level = 0;
    std::int32_t children = 0;  ///< The first of them, or 0 for a leaf.

    /// 2^−level
    [[nodiscard]] double size() const { return std::bit_cast<double>(std::uint64_t{1023U - level} << 52U); }
    [[nodiscard]] Place center() const { return (corner.cast<double>() + 0.5) * size(); }
  };

  /// `side` cells along each axis of the box, and `rim` more beyond each of its faces.
  MetricGrid(const Metric& metric, const Box& box, Index side, Index rim = 0);
  /// The parents are leaves of one level.
  void split(const Metric& metric, const std::vector<Index>& parents);

  [[nodiscard]] Index dim() const { return box_.low.size(); }
  /// The box and the side include the rim.
  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] Index side() const { return side_; }
  [[nodiscard]] Index rim() const { return rim_; }
  [[nodiscard]] bool in_rim(const Cell& cell) const;
  /// From level to level; those of level 0 with the first axis fastest.
  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }
  /// In an order that keeps neighbours near each other.
  [[nodiscard]] std::vector<Index> leaves() const;
  /// The mean over a cell, in units of its side.
  [[nodiscard]] Eigen::Matrix3d tensor(Index cell) const;

  [[nodiscard]] Place place(ConstRowView point) const;
  [[nodiscard]] RowVector point(const Place& place) const;
  [[nodiscard]] bool holds(const Place& place) const;
  [[nodiscard]] Index leaf_at(const Place& place) const;

  /// Of the straight line between two places that the grid holds, within the leaves up to the size `largest`.
  [[nodiscard]] double length(const Place& from, const Place& to, double largest = 1) const;

 private:
  /// Gives the cells from `first` on, which are of one level, their chords.
  void measure(const Metric& metric, Index first);
  [[nodiscard]] int corner_count() const { return 1 << dim(); }
  [[nodiscard]] const double* chords_of(Index cell) const;
  template <int corners>
  [[nodiscard]] double length_in(Index cell, const Place& from, const Place& to) const;

  Box box_;
  Index side_;
  Index rim_;
  std::vector<Cell> cells_;
  std::vector<double> chords_;  ///< For each cell, the squared chord between its corners k and l, for each l < k.
};

enum class GridUse : std::uint8_t {
  coarse,  ///< Over the codes, for all pairs to begin with.
  fine,    ///< Over the codes, for the pairs that meet a wall or make a long detour.
  single,  ///< Around one pair that the others do not hold.
};

/// Splits the cells that hold many of the `codes`, and those in which the metric changes enough to matter to a path
/// between them. `typical` is about the length of such a path.
[[nodiscard]] MetricGrid adaptive_grid(const Metric& metric, const Box& box, const Matrix& codes, double typical,
                                       GridUse use);

}  // namespace geodesica
