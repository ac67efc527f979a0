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
    // A smooth change of speed gives small misses too, and hides nothing. So those under a third count in squares.
    if (std::isfinite(miss) && miss > 0) hidden[i] = miss * std::min(1.0, 4 * miss / (chords[i] + miss));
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
  return {steps, (steps - halves).abs().sum() / 2 + hidden_lengths(quarters, Values::Ones(4)).matrix().norm()};
}

Task<ArcLength> measure_arc_length(Probe& probe, const Polyline& line, const ConstantMetric& mean) {
  Polyline halved{.nodes = fill_up(line.nodes, 2 * line.segments() + 1), .memo = line.memo};
  co_await probe.measure(halved);
  if (!halved.energies.allFinite()) co_return {};

  const auto lengths = [&](bool bare) { return extrapolated(chords_of(line, bare), chords_of(halved, bare)); };
  const Values chords = chords_of(line, false);
  const Values steps = lengths(false);
  const Values gaps = (steps - chords).abs();

  const Matrix whitened = mean.whiten(differences(line.nodes));
  const Values extents = whitened.rowwise().norm();
  const Values hidden = hidden_lengths(chords_of(halved, false), (extents / 2).transpose().replicate(2, 1).reshaped());
  // Small creases make every speed a little uneven, with either sign, so what is hidden adds up in squares.
  co_return {steps, lengths(true), gaps, corner_excess(whitened, extents, chords),
             sums_of_pairs(hidden.square()) / std::max(hidden.matrix().norm(), 1e-300)};
}

}  // namespace geodesica
