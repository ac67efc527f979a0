#include "geodesica/geodesic/shorten.h"

#include <algorithm>
#include <cmath>

#include "geodesica/manifold/curve.h"

#include "geodesica/geodesic/survey.h"

namespace geodesica {
namespace {

/// Of the tolerance: a level ends once a step gains less. The first level's minimum is far from the last one's anyway.
constexpr double gain_share = 0.1;
constexpr double first_gain_share = 0.25;
/// Of the tolerance: a line is surveyed once its estimated excess and what its chords fall short by are less.
constexpr double excess_share = 0.75;
constexpr double gap_share = 1.5;
/// New nodes go this share of the way to the smooth curve. All the way overshoots at creases.
constexpr double bend = 0.6;
/// Chords that fall short by less than this share of the length hide no ridge.
constexpr double honest_gaps = 0.003;
/// A line that grows by this factor when split has tunnelled through a ridge.
constexpr double tunnel_growth = 1.05;
constexpr Index max_segments = 2048;
constexpr int max_levels = 24;
/// Below this, every segment is split.
constexpr Index few_segments = 8;

Vector chords(const Polyline& line) { return line.energies.cwiseSqrt(); }

/// How much longer each segment is than an arc that turns as the line does there: length·angle²/24.
Vector corner_excess(const Polyline& line, const MeanMetric& mean) {
  const Matrix steps = differences(line.nodes);
  const Matrix lowered = mean.lower(steps);
  const Vector norms = lowered.cwiseProduct(steps).rowwise().sum().cwiseSqrt();
  Vector squared_angles = Vector::Zero(line.segments());
  for (Index i = 1; i < line.segments(); ++i) {
    const double scale = norms[i - 1] * norms[i];
    if (scale > 0) squared_angles.segment(i - 1, 2).array() += 1 - lowered.row(i - 1).dot(steps.row(i)) / scale;
  }
  return squared_angles.cwiseProduct(chords(line)).cwiseAbs() / 24;
}

/// Chooses the segments that hold most of the need.
std::vector<bool> choose_segments(const Vector& need) {
  const double threshold = need.size() < few_segments ? 0 : 0.6 * need.mean();
  std::vector<bool> chosen(need.size());
  for (Index i = 0; i < need.size(); ++i) chosen[i] = !(need[i] < threshold);
  return chosen;
}

/// Splits the chosen segments and measures the line. `gaps` holds, for each segment, how much longer than its chord
/// it is thought to be.
Task<bool> split(Probe& probe, Polyline& line, const std::vector<bool>& chosen, Motion motion, Vector& gaps) {
  std::vector<Index> parents;
  for (Index i = 0; i < line.segments(); ++i) parents.insert(parents.end(), chosen[i] ? 2 : 1, i);
  const Vector before = chords(line);
  line.nodes = split_segments(line.nodes, chosen, motion == Motion::free ? bend : 0);
  // Between free nodes, a chord that tunnels through a ridge must keep its growing weight, which pulls it out.
  line.balances = motion == Motion::across || (gaps.any() && (gaps.array() <= 0.12 * before.array()).all());
  if (line.balances) line.weights = (before.array() + 1e-6 * before.mean() + 1e-30).inverse();
  line.weights = Vector(line.weights(parents));
  for (Index i = 0; i < line.segments(); ++i) line.weights[i] *= chosen[parents[i]] ? 2 : 1;
  co_await probe.measure(line);
  line.balances = false;

  const Vector after = chords(line);
  gaps = Vector(gaps(parents));
  for (Index i = 1; i < line.segments(); ++i) {
    if (parents[i - 1] == parents[i])
      gaps[i - 1] = gaps[i] = std::abs(after[i - 1] + after[i] - before[parents[i]]) / 6;
  }
  co_return after.allFinite();
}

}  // namespace

Task<Path> shorten(Probe& probe, Polyline line, const MeanMetric& mean, Motion motion, double tolerance,
                   const Deadline& deadline, Origin origin) {
  if (line.weights.size() == 0) line.weights = Vector::Ones(line.segments());
  co_await probe.measure(line);
  if (!line.energies.allFinite()) co_return undefined_path(line.nodes);
  const bool wide = line.nodes.cols() > 3;
  Experience experience;
  Vector gaps = Vector::Zero(line.segments());
  double coarser_length = HUGE_VAL;
  for (int level = origin == Origin::near ? 1 : 0;; ++level) {
    const double before = chords(line).sum();
    const Relaxation relaxed = co_await relax(
        probe, line, mean, motion, (level == 0 ? first_gain_share : gain_share) * tolerance, deadline, &experience);
    if (relaxed.status == Status::not_finite) co_return undefined_path(line.nodes);
    const double length = chords(line).sum();
    const Vector corners = corner_excess(line, mean);
    // The excess falls with the square of the step, so a third of this level's gain is left.
    const double excess = std::max((before - length) / 3, corners.sum()) + 1.5 * relaxed.remaining * length;

    // A chord falls short where the surface bends, and where the segment's image bends within it. With many latents
    // the second can be most of the gap, and it is excess. Only the first makes a relaxed line grow from level to
    // level.
    const double unavoidable = wide ? std::max(0.0, length - coarser_length) / 3 : HUGE_VAL;
    coarser_length = length;
    const auto excess_by_gaps = [&] { return excess + gaps.sum() - unavoidable; };
    const double allowed = tolerance * length;

    const bool late = deadline.passed();
    const bool last = late || level == max_levels || line.segments() > max_segments / 2;
    const bool near =
        excess <= excess_share * allowed && gaps.sum() <= gap_share * allowed && excess_by_gaps() <= allowed;
    if (last || (level > 0 && near)) {
      const Survey surveyed = co_await survey(
          probe, line, std::clamp(0.85 * tolerance - excess / length, 0.25 * tolerance, 0.5 * tolerance),
          late ? 1 : 12);
      if (!surveyed.lengths.allFinite()) co_return undefined_path(line.nodes);
      gaps = (surveyed.lengths - chords(line)).cwiseAbs();
      // A chord that falls short by a large share of itself has hidden something from the relaxation.
      const double hidden = (gaps.array() * (10.0 * gaps.array() / surveyed.lengths.array().max(1e-300)).min(1)).sum();
      Path path{line.nodes, surveyed.lengths, surveyed.lengths.sum(), surveyed.error + excess + hidden};
      path.error = std::max(path.error, excess_by_gaps());
      if (level > 0 && relaxed.status == Status::converged && path.error <= tolerance * path.length) co_return path;
      path.status = late ? Status::time_limit : Status::iteration_limit;
      if (last) co_return path;
      line.draft = false;
    }
    const std::vector<bool> chosen = choose_segments(corners + 0.5 * gaps);
    const bool honest = level > 0 && gaps.sum() < honest_gaps * length;
    const bool finite = co_await split(probe, line, chosen, motion, gaps);
    if (motion == Motion::free && wide) {
      experience.split(chosen);
    } else {
      experience = {};
    }
    if (!finite) co_return undefined_path(line.nodes);
    if (honest) motion = Motion::free;
    if (level >= 2 && chords(line).sum() > tunnel_growth * length) motion = Motion::across;
  }
}

}  // namespace geodesica
