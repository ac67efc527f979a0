#include "geodesica/geodesic/refine/estimate.h"

#include <cmath>

#include "geodesica/geodesic/grid/metric_grid.h"

namespace geodesica {
namespace {

using Values = Eigen::ArrayXd;

/// All later halvings together add a third of what the first did on a smooth curve, and as much again on one with many
/// creases.
Values extrapolated(const Values& chords, const Values& halves) {
  const Values sums = sums_of_pairs(halves);
  return (sums + (sums - chords) / 3).max(sums / 2);
}

/// A smooth change of speed gives small misses too, and hides nothing. So those under a third count in squares.
double hidden_by(double miss, double chord) {
  return std::isfinite(miss) && miss > 0 ? miss * std::min(1.0, 4 * miss / (chord + miss)) : 0;
}

/// What each piece may hide. Its ends say nothing of a fold or a thin wall between them, but its speed, chord / extent,
/// then stands out from what the pieces beside it predict. The prediction is linear in the speed's logarithm.
Values hidden_lengths(const Values& chords, const Values& extents) {
  const Index count = chords.size();
  Values hidden = Values::Zero(count);
  const Values logs = ((chords + 1e-9 * chords.mean()) / extents.max(1e-300)).log();
  if (!(chords.sum() > 0)) return hidden;
  for (Index i = 0; i < count; ++i) {
    double expected = 0;
    if (i > 0 && i + 1 < count) {
      const double before = extents[i - 1] + extents[i];
      const double after = extents[i] + extents[i + 1];
      expected = (after * logs[i - 1] + before * logs[i + 1]) / (before + after);
    } else {
      const Index next = i == 0 ? 1 : i - 1;
      const Index far = i == 0 ? 2 : i - 2;
      expected = logs[next] + (logs[next] - logs[far]) * 2 * extents[i] / (extents[next] + extents[far]);
    }
    // A fold hides at most the length that the faster side would give the piece.
    const double fastest = logs.segment(std::max<Index>(i - 1, 0), i == 0 || i + 1 == count ? 2 : 3).maxCoeff();
    const double miss = std::abs(std::exp(std::min(expected, fastest)) * extents[i] - chords[i]);
    // A fold in an inner piece also makes both its neighbours stand out. One at an end has to count for them.
    const bool folds_at_end = (i == 0 || i + 1 == count) && expected > logs[i];
    hidden[i] = hidden_by(miss, chords[i]) * (folds_at_end ? 3 : 1);
  }
  return hidden;
}

/// How much longer each segment is than an arc that turns as the line does there: chord·angle²/24.
Values corner_excess(const LineShape& shape, const Values& chords) {
  const auto& [extents, turns] = shape;
  Values squared_angles = Values::Zero(chords.size());
  for (Index i = 1; i < chords.size(); ++i) {
    // The turn at a node is shared among its two segments by their extents.
    const double square = turns[i] * turns[i] / (extents[i - 1] + extents[i] + 1e-300);
    for (const Index k : {i - 1, i})
      squared_angles[k] += (k == 0 || k + 1 == chords.size() ? 2 : 1) * square * extents[k];
  }
  return squared_angles * chords / 24;
}

}  // namespace

Values hidden_on_grid(const MetricGrid& grid, const Matrix& nodes, const Values& chords) {
  Values hidden = Values::Zero(chords.size());
  for (Index i = 0; i < chords.size(); ++i) {
    const MetricGrid::Place from = grid.place(nodes.row(i));
    const MetricGrid::Place to = grid.place(nodes.row(i + 1));
    if (grid.holds(from) && grid.holds(to))
      hidden[i] = hidden_by(grid.length(from, to, (to - from).abs().maxCoeff()) - 2 * chords[i], chords[i]);
  }
  return hidden;
}

std::pair<Values, double> straight_length(const Values& halves, const Values& quarters) {
  const Values steps = extrapolated(halves, quarters);
  // No later level looks again, so a miss counts in full if no parabola through the other three chords explains it.
  const double unexplained = std::abs(quarters[0] - 3 * quarters[1] + 3 * quarters[2] - quarters[3]);
  const double hidden = std::max(hidden_lengths(quarters, Values::Ones(4)).matrix().norm(), unexplained);
  return {steps, (steps - halves).abs().sum() / 2 + hidden};
}

// The middle of an arc of the curvature κ lies κ·extent²/8 from that of its chord. A node has the curvature
// 2·turn / (the sum of its extents). Of a segment's two, the smaller counts for more, as in a harmonic mean: a kink at
// one end, where a path is refracted, must not bend a straight stretch.
Matrix subdivide(const Matrix& nodes, const LineShape& shape, const Tuning& tuning) {
  const auto& [extents, turns] = shape;
  const Index segments = extents.size();
  Matrix finer(2 * segments + 1, nodes.cols());
  for (Index i = 0; i <= segments; ++i) finer.row(2 * i) = nodes.row(i);
  const auto span = [&](Index node) { return shape.extents[node - 1] + shape.extents[node]; };
  const auto curvature = [&](Index node) { return shape.turns[node] > 0 ? shape.turns[node] / span(node) : 0; };
  for (Index i = 0; i < segments; ++i) {
    auto middle = finer.row(2 * i + 1);
    middle = (nodes.row(i) + nodes.row(i + 1)) / 2;
    for (const Index node : {i, i + 1}) {
      if (turns[node] == 0) continue;
      const Index other = 2 * i + 1 - node;
      const bool alone = other == 0 || other == segments;
      const double share = alone ? tuning.end_spline : curvature(other) / (curvature(node) + curvature(other));
      const double weight = share * extents[i] * extents[i] / (4 * span(node));
      middle += weight / extents[node - 1] * (nodes.row(node) - nodes.row(node - 1)) -
                weight / extents[node] * (nodes.row(node + 1) - nodes.row(node));
    }
  }
  return finer;
}

Values chords_of(const Polyline& line, bool bare) {
  return bare && line.tether.size() > 0 ? (line.energies - line.tether).array().max(0).sqrt().eval()
                                        : line.energies.array().sqrt().eval();
}

Values lengths_of_halves(const Values& chords, const Values& halves) {
  Values lengths = halves;
  const Values wholes = extrapolated(chords, halves);
  for (Index i = 0; i < chords.size(); ++i) {
    const double sum = halves[2 * i] + halves[2 * i + 1];
    if (sum > 0) lengths.segment<2>(2 * i) *= wholes[i] / sum;
  }
  return lengths;
}

Halving compare_halves(const Polyline& line, const Polyline& halved, const LineShape& shape, const MetricGrid* grid) {
  const Values chords = chords_of(line);
  const Values halves = chords_of(halved);
  const Values lengths = extrapolated(chords, halves);
  Values hidden = hidden_lengths(halves, shape.extents);
  if (grid != nullptr) hidden = hidden.max(hidden_on_grid(*grid, halved.nodes, halves));
  // Small creases make every speed a little uneven, with either sign, so what is hidden adds up in squares.
  return {lengths, (lengths - chords).abs(), sums_of_pairs(corner_excess(shape, halves)),
          sums_of_pairs(hidden.square()) / std::max(hidden.matrix().norm(), 1e-300)};
}

}  // namespace geodesica
