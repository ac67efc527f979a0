// A shortest path with a free end meets the border of the class at a right angle. So the end slides along the border
// and the path is solved again, in turns, until sliding gains less than the tolerance.

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/counterfactual/ask.h"
#include "geodesica/geodesic/metric.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace counterfactual {
namespace {

constexpr Index attempts_for_point = 3;
constexpr int max_turns = 12;
constexpr int slides_in_turn = 3;
/// The shares of the way that a slide tries, of that which would be best if space and border were flat.
constexpr std::array slide_shares{1.0, 0.45, 0.2, 0.08, 0.03};

/// A path from one of the given points into the class.
struct Attempt {
  Attempt(Index start, Matrix line) : row(start), nodes(std::move(line)) { best.length = HUGE_VAL; }

  Index row;
  Path best;          ///< The shortest solved path so far. Its end is accepted.
  Matrix nodes;       ///< The line that is being moved. Its end is accepted too.
  double length = 0;  ///< Of `nodes`.
  bool is_done = false;

  [[nodiscard]] RowVector end() const { return nodes.bottomRows(1); }
};

/// A segment along which the border is sought.
struct Crossing {
  Index row;
  RowVector from;
  RowVector to;
  bool is_accepted = false;  ///< Of `to`.
};

/// The line with its end moved, and each node by its share of that.
Matrix bent_to(const Matrix& nodes, const RowVector& end) {
  Matrix bent = nodes + Vector::LinSpaced(nodes.rows(), 0, 1) * (end - nodes.bottomRows(1));
  bent.bottomRows(1) = end;
  return bent;
}

class FreeEnds {
 public:
  FreeEnds(const MetricManifold& manifold, const Matrix& codes, const Matrix& from, const Decision& decision,
           const CounterfactualOptions& options)
      : manifold_(manifold),
        codes_(codes.rows() > 1 ? codes : Random(0).normals(4096, manifold.dim())),
        from_(from),
        decision_(decision),
        level_(with_margin(options.probability)),
        solver_{.tolerance = options.solver.tolerance, .start = options.solver.start},
        spread_((codes_.rowwise() - RowVector(codes_.colwise().mean())).cwiseAbs2().colwise().mean().cwiseSqrt()) {
    spread_ = (spread_.array() > 0).select(spread_, 1);
  }

  /// Adds attempts towards the nearest accepted codes that lie in different directions.
  void start(Index row, std::vector<Attempt>& attempts) const {
    Matrix ends = accepted_codes(row, 512);
    if (ends.rows() == 0 && codes_.rows() > 512) ends = accepted_codes(row, 8192);
    if (ends.rows() == 0) return;
    ends = spread_rows(ends, 64);
    const RowVector distances = nan_to(HUGE_VAL, manifold_.rough_distances(from_.row(row), ends));
    std::vector<Index> order = index_range(0, ends.rows());
    std::ranges::stable_sort(order, {}, [&](Index i) { return distances[i]; });
    std::vector<RowVector> directions;
    for (const Index i : order) {
      const RowVector direction = (ends.row(i) - from_.row(row)).cwiseQuotient(spread_).normalized();
      if (std::ranges::any_of(directions, [&](const RowVector& other) { return other.dot(direction) > 0.8; })) continue;
      attempts.emplace_back(row, straight_line(from_.row(row), ends.row(i), 1));
      directions.push_back(direction);
      if (std::ssize(directions) == attempts_for_point) break;
    }
  }

  /// Solves the path to each end, and moves the end as far as it gains.
  void turn(const std::vector<Attempt*>& attempts) const {
    Matrix starts(attempts.size(), from_.cols());
    Matrix ends = starts;
    for (Index i = 0; const Attempt* attempt : attempts) {
      starts.row(i) = from_.row(attempt->row);
      ends.row(i++) = attempt->end();
    }
    std::vector<Path> paths = manifold_.paths(starts, ends, solver_);
    std::vector<Attempt*> moving;
    for (Index i = 0; Attempt * attempt : attempts) {
      Path& path = paths[i++];
      attempt->is_done = !(path.length < attempt->best.length) && path.status != Status::time_limit;
      if (!(path.length < attempt->best.length)) continue;
      attempt->best = std::move(path);
      attempt->nodes = sample_paths({&attempt->best, 1}, std::clamp<Index>(attempt->best.points.rows(), 17, 65));
      attempt->nodes.bottomRows(1) = attempt->best.points.bottomRows(1);
      moving.push_back(attempt);
    }
    if (moving.empty()) return;
    const std::vector<double> before = measure(moving);
    cut(moving);
    std::vector<Attempt*> sliding = moving;
    for (int round = 0; round < slides_in_turn && !sliding.empty(); ++round) sliding = slide(sliding);
    for (size_t i = 0; Attempt * attempt : moving)
      attempt->is_done = !(attempt->length < before[i++] * (1 - solver_.tolerance / 2));
  }

 private:
  [[nodiscard]] Matrix accepted_codes(Index row, Index most) const {
    const Matrix some = spread_rows(codes_, most);
    const Vector probabilities = ask(decision_, some, std::vector(some.rows(), row));
    std::vector<Index> accepted = index_range(0, some.rows());
    std::erase_if(accepted, [&](Index i) { return !(probabilities[i] > level_); });
    return some(accepted, Eigen::all);
  }

  /// Sets the lengths, and gives them.
  std::vector<double> measure(const std::vector<Attempt*>& attempts) const {
    std::vector<Polyline> lines;
    for (const Attempt* attempt : attempts) lines.push_back({attempt->nodes});
    measure_all(manifold_.metric(), lines);
    std::vector<double> lengths;
    for (size_t i = 0; Attempt * attempt : attempts) lengths.push_back(attempt->length = chord_sum(lines[i++]));
    return lengths;
  }

  /// The probabilities at the points of each line, one line after the other.
  [[nodiscard]] Vector ask_along(const std::vector<std::pair<Index, Matrix>>& lines) const {
    std::vector<Index> sources;
    for (const auto& [row, points] : lines) sources.insert(sources.end(), points.rows(), row);
    Matrix all(sources.size(), from_.cols());
    for (Index first = 0; const auto& [row, points] : lines)
      all.middleRows(std::exchange(first, first + points.rows()), points.rows()) = points;
    return ask(decision_, all, sources);
  }

  /// Narrows each segment to a 256th, around its first accepted point.
  void narrow(std::vector<Crossing>& crossings) const {
    for (int round = 0; round < 4; ++round) {
      std::vector<std::pair<Index, Matrix>> lines;
      for (const Crossing& each : crossings)
        lines.emplace_back(each.row, straight_line(each.from, each.to, 4).bottomRows(4));
      const Vector probabilities = ask_along(lines);
      for (Index i = 0; Crossing & each : crossings) {
        const Matrix& points = lines[i].second;
        const auto own = probabilities.segment(4 * i++, 4);
        const Index k = std::ranges::find_if(own, [&](double p) { return p > level_; }) - own.begin();
        if (k == 4) continue;
        each = {each.row, k > 0 ? RowVector(points.row(k - 1)) : each.from, points.row(k), true};
      }
    }
  }

  /// Ends each line where it first enters the class.
  void cut(const std::vector<Attempt*>& attempts) const {
    std::vector<std::pair<Index, Matrix>> lines;
    for (const Attempt* attempt : attempts) lines.emplace_back(attempt->row, attempt->nodes);
    const Vector probabilities = ask_along(lines);
    std::vector<Crossing> crossings;
    for (Index first = 0; Attempt * attempt : attempts) {
      Index k = 1;
      while (k + 1 < attempt->nodes.rows() && !(probabilities[first + k] > level_)) ++k;
      first += attempt->nodes.rows();
      attempt->nodes.conservativeResize(k + 1, Eigen::NoChange);
      crossings.push_back({attempt->row, attempt->nodes.row(k - 1), attempt->nodes.row(k)});
    }
    narrow(crossings);
    for (size_t i = 0; Attempt * attempt : attempts) {
      attempt->nodes.bottomRows(1) = crossings[i++].to;
      attempt->nodes = fill_up(attempt->nodes, std::max<Index>(attempt->nodes.rows(), 9));
    }
  }

  /// One step along the border for each. Gives those that have gained.
  [[nodiscard]] std::vector<Attempt*> slide(const std::vector<Attempt*>& attempts) const {
    const Index dim = from_.cols();
    std::vector<Polyline> lines;
    for (const Attempt* attempt : attempts)
      lines.push_back({attempt->nodes, Vector::Ones(attempt->nodes.rows() - 1), true, true});
    measure_all(manifold_.metric(), lines);

    // The classifier's slope along each vector of an orthonormal frame, by central differences.
    std::vector<Matrix> frames;
    std::vector<Vector> reaches;
    std::vector<std::pair<Index, Matrix>> probes;
    for (size_t i = 0; Attempt * attempt : attempts) {
      attempt->length = chord_sum(lines[i++]);
      const Matrix& frame = frames.emplace_back(nan_to(0, manifold_.frame(attempt->end())));
      const Vector spans = (frame * spread_.cwiseInverse().asDiagonal()).rowwise().norm();
      const Vector& reach = reaches.emplace_back((0.1 / spans.array()).min(std::max(1e-30, 0.05 * attempt->length)));
      const Matrix shifts = reach.asDiagonal() * frame;
      probes.emplace_back(attempt->row, stack_rows(shifts, -shifts).rowwise() + attempt->end());
    }
    const Vector odds = ask_along(probes).unaryExpr(&log_odds);

    std::vector<Crossing> crossings;
    for (Index i = 0; const Attempt* attempt : attempts) {
      const Vector normal = (odds.segment(2 * dim * i, dim) - odds.segment(2 * dim * i + dim, dim))
                                .cwiseQuotient(reaches[i])
                                .normalized();
      const Vector shares = Vector::LinSpaced(attempt->nodes.rows(), 0, 1);
      const Vector slope = nan_to(0, frames[i] * (lines[i].gradient.transpose() * shares)).normalized();
      const Vector along = attempt->length * (normal.dot(slope) * normal - slope);
      for (const double share : slide_shares) {
        const RowVector middle = attempt->end() + share * along.transpose() * frames[i];
        const RowVector across =
            (0.75 * share * along.norm() + 0.005 * attempt->length) * normal.transpose() * frames[i];
        crossings.push_back({attempt->row, nan_to(0, middle - across), nan_to(0, middle + across)});
      }
      ++i;
    }
    narrow(crossings);

    lines.clear();
    std::vector<size_t> owners;
    for (size_t k = 0; k < crossings.size(); ++k) {
      if (!crossings[k].is_accepted) continue;
      lines.push_back({bent_to(attempts[owners.emplace_back(k / slide_shares.size())]->nodes, crossings[k].to)});
    }
    if (!lines.empty()) measure_all(manifold_.metric(), lines);
    std::vector<Attempt*> gained;
    for (size_t k = 0; k < lines.size(); ++k) {
      Attempt* attempt = attempts[owners[k]];
      const double length = chord_sum(lines[k]);
      if (!(length < attempt->length * (1 - solver_.tolerance / 20))) continue;
      attempt->length = length;
      attempt->nodes = lines[k].nodes;
      if (gained.empty() || gained.back() != attempt) gained.push_back(attempt);
    }
    return gained;
  }

  const MetricManifold& manifold_;
  Matrix codes_;
  const Matrix& from_;
  const Decision& decision_;
  double level_;
  SolverOptions solver_;
  RowVector spread_;
};

/// Solves for some rows, whose results hold their own probabilities.
void solve_free_ends(const FreeEnds& solver, const CounterfactualOptions& options, std::span<Counterfactual> results) {
  std::vector<Attempt> attempts;
  std::vector<Attempt*> open;
  const bool ended = in_time([&] {
    for (Counterfactual& result : results) {
      const size_t before = attempts.size();
      result.found = result.probabilities[0] > options.probability;
      if (result.found) result.path = {result.steps.replicate(2, 1), Vector::Zero(1)};
      if (!result.found) solver.start(result.row, attempts);
      if (attempts.size() == before) result.status = Status::converged;
    }
    for (int turn = 0; turn < max_turns; ++turn) {
      open.clear();
      for (Attempt& attempt : attempts) {
        // Two turns take most of what can be gained, so one that is still far behind will not win.
        attempt.is_done = attempt.is_done || (turn > 1 && std::ranges::any_of(attempts, [&](const Attempt& other) {
                                                return other.row == attempt.row && 1.2 * other.length < attempt.length;
                                              }));
        if (!attempt.is_done) open.push_back(&attempt);
      }
      if (open.empty()) break;
      solver.turn(open);
      Watchdog::check();
    }
  });
  for (const Attempt& attempt : attempts) {
    Counterfactual& result = results[attempt.row - results[0].row];
    if (!result.found && ended) result.status = Status::not_finite;
    if (!std::isfinite(attempt.best.length) || (result.found && result.path.length <= attempt.best.length)) continue;
    result.found = true;
    result.path = attempt.best;
    result.status = result.path.status = !ended            ? Status::time_limit
                                         : attempt.is_done ? attempt.best.status
                                                           : Status::iteration_limit;
    if (!ended || !attempt.is_done)
      result.path.details.ending = ended ? PathDetails::Ending::budget : PathDetails::Ending::time;
  }
}

}  // namespace
}  // namespace counterfactual

std::vector<Counterfactual> paths_to_class(const MetricManifold& manifold, const Matrix& codes, const Matrix& from,
                                           const Decision& classifier, const CounterfactualOptions& options) {
  using namespace counterfactual;
  const Decision decision = with_verdict(classifier, options.probability);
  manifold.require(from, "the starts");
  if (codes.rows() > 0) manifold.require(codes, "the codes");
  std::vector<Counterfactual> results = unanswered(from, options, false);
  Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  const FreeEnds solver(manifold, codes, from, decision, options);
  constexpr Index wave = 16;
  in_time([&] {
    for (Index first = 0; first < from.rows(); first += wave) {
      watchdog.report(first, from.rows());
      const Index count = std::min(wave, from.rows() - first);
      const Vector own = ask(decision, from.middleRows(first, count), index_range(first, first + count));
      for (Index i = 0; i < count; ++i) results[first + i].probabilities[0] = own[i];
      solve_free_ends(solver, options, std::span(results).subspan(first, count));
    }
  });
  const Watchdog::Scope unwatched;  // What was found is checked in any case.
  for (Counterfactual& result : results) {
    if (result.found) {
      Matrix steps = sample_paths({&result.path, 1}, options.frames);
      steps.bottomRows(1) = result.path.points.bottomRows(1);
      const Vector probabilities = ask(decision, steps, std::vector(options.frames, result.row));
      result.found = probabilities[options.frames - 1] > options.probability;
      if (result.found) std::tie(result.steps, result.probabilities) = std::tie(steps, probabilities);
    }
    if (!result.found) result.path = undefined_path(result.steps.replicate(2, 1));
    result.distance = result.path.length;
  }
  restore_probabilities(classifier, results);
  return results;
}

}  // namespace geodesica
