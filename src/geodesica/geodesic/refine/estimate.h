#pragma once

#include "geodesica/geodesic/refine/relaxation.h"

namespace geodesica {

class MetricGrid;

/// For each whole segment, the sum over its two halves.
[[nodiscard]] inline Eigen::ArrayXd sums_of_pairs(const Eigen::ArrayXd& halves) {
  return halves.reshaped(2, halves.size() / 2).colwise().sum();
}

/// The line with a node in the middle of each segment, on a smooth curve through its nodes.
[[nodiscard]] Matrix subdivide(const Matrix& nodes, const LineShape& shape, const Tuning& tuning);

/// The chords of a measured line. The `bare` ones are without the tether.
[[nodiscard]] Eigen::ArrayXd chords_of(const Polyline& line, bool bare = false);

/// A piece can pass right over a wall or a pit, with no trace in its chord or its speed. Cells that are smaller than
/// the piece may have seen it: a way there and back is more than twice as long as its chord.
[[nodiscard]] Eigen::ArrayXd hidden_on_grid(const MetricGrid& grid, const Matrix& nodes, const Eigen::ArrayXd& chords);

/// What comparing a line's chords with those of its halves shows. Each array has one entry for each whole segment.
struct Halving {
  Eigen::ArrayXd lengths;
  Eigen::ArrayXd gaps;     ///< |length − chord|
  Eigen::ArrayXd corners;  ///< How much longer its two halves are than an arc that turns as they do.
  Eigen::ArrayXd hidden;   ///< What a fold or a thin wall within a half may add.
};

/// `halved` has the `shape`. A grid, if there is one, tells of walls that are too thin for chords to show.
[[nodiscard]] Halving compare_halves(const Polyline& line, const Polyline& halved, const LineShape& shape,
                                     const MetricGrid* grid);

/// The length of each half, from the `chords` of the whole segments and those of their `halves`.
[[nodiscard]] Eigen::ArrayXd lengths_of_halves(const Eigen::ArrayXd& chords, const Eigen::ArrayXd& halves);

/// The lengths of a straight line's two halves and its error of quadrature, from the chords of those `halves` and of
/// its four `quarters`.
[[nodiscard]] std::pair<Eigen::ArrayXd, double> straight_length(const Eigen::ArrayXd& halves,
                                                                const Eigen::ArrayXd& quarters);

}  // namespace geodesica
