#include "geodesica/geodesic/local/arc_length.h"

#include <cmath>

#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

using Values = Eigen::ArrayXd;

Values sums_of_pairs(const Values& halves) { return halves.reshaped(2, halves.size() / 2).colwise().sum(); }

/// All later halvings together add a third of what the first did on a smooth curve, and as much again on one with many
/// creases.
Values extrapolated(const Values& chords, const Values& halves) {
  const Values sums = sums_of_pairs(halves);
  return (sums + (sums - chords) / 3).max(sums / 2);
}

/// The chords of a line, or their part that is not the tether's.
Values chords_of(const Polyline& line, bool bare) {
  return bare && line.tether.size() > 0 ? (line.energies - line.tether).array().max(0).sqrt().eval()
                                        : line.energies.array().sqrt().eval();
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
    hidden[i] = hidden_by(miss, chords[i]);
  }
  return hidden;
}

/// A piece can pass right over a wall or a pit, with no trace in its chord or its speed. Cells that are smaller than
/// the piece may have seen it: a way there and back is more than twice as long as its chord.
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

/// How much longer each segment is than an arc that turns as the line does there: chord·angle²/24.
Values corner_excess(const Matrix& steps, const Values& extents, const Values& chords) {
  Values squared_angles = Values::Zero(chords.size());
  for (Index i = 1; i < chords.size(); ++i) {
    const double scale = extents[i - 1] * extents[i];
    if (!(scale > 0)) continue;
    // The turn at a node is shared among its two segments by their extents.
    const double square = 2 * std::max(1 - steps.row(i - 1).dot(steps.row(i)) / scale, 0.0);
    for (const Index k : {i - 1, i})
      squared_angles[k] +=
          (k == 0 || k + 1 == chords.size() ? 2 : 1) * square * extents[k] / (extents[i - 1] + extents[i]);
  }
  return squared_angles * chords / 24;
}

}  // namespace

std::pair<Values, double> straight_length(const Values& halves, const Values& quarters) {
  const Values steps = extrapolated(halves, quarters);
  // No later level looks again, so a miss counts in full if no parabola through the other three chords explains it.
  const double unexplained = std::abs(quarters[0] - 3 * quarters[1] + 3 * quarters[2] - quarters[3]);
  const double hidden = std::max(hidden_lengths(quarters, Values::Ones(4)).matrix().norm(), unexplained);
  return {steps, (steps - halves).abs().sum() / 2 + hidden};
}

Task<ArcLength> measure_arc_length(Probe& probe, const Polyline& line, const SolverContext::Aids& aids) {
  Polyline halved{.nodes = fill_up(line.nodes, 2 * line.segments() + 1), .memo = line.memo};
  co_await probe.measure(halved);
  if (!halved.energies.allFinite()) co_return {};

  const auto lengths = [&](bool bare) { return extrapolated(chords_of(line, bare), chords_of(halved, bare)); };
  const Values chords = chords_of(line, false);
  const Values steps = lengths(false);
  const Values gaps = (steps - chords).abs();

  const Matrix whitened = aids.mean->form.whiten(differences(line.nodes));
  const Values extents = whitened.rowwise().norm();
  const Values halves = chords_of(halved, false);
  Values hidden = hidden_lengths(halves, (extents / 2).transpose().replicate(2, 1).reshaped());
  if (aids.grid != nullptr) hidden = hidden.max(hidden_on_grid(*aids.grid, halved.nodes, halves));
  // Small creases make every speed a little uneven, with either sign, so what is hidden adds up in squares.
  co_return {steps, lengths(true), gaps, corner_excess(whitened, extents, chords),
             sums_of_pairs(hidden.square()) / std::max(hidden.matrix().norm(), 1e-300)};
}

}  // namespace geodesica
