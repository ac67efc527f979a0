#include "geodesica/geodesic/grid/table_path.h"

#include <numeric>
#include <utility>

namespace geodesica {
namespace {

using Place = MetricTable::Place;

constexpr int max_table_steps = 30;
/// The first level has a node for this share of the box's side.
constexpr float first_spacing = 1.0F / 48;
/// A path across fewer cells than this says more of the interpolation than of the metric.
constexpr float least_cells = 5;

/// A polyline on a table.
class Chain {
 public:
  Chain(const MetricTable& table, std::vector<Place> places)
      : nodes(std::move(places)), table_(table), samples_(nodes.size() - 1) {
    for (size_t i = 0; i < samples_.size(); ++i)
      samples_[i] = 1 + static_cast<int>(0.7F * table.side() * (nodes[i + 1] - nodes[i]).norm());
    length = measure(nodes, steps);
  }

  /// Newton's method on each node's offset across the line, until a step gains less than the share `least_gain`.
  /// Gives the last gain, or infinity if that does not happen.
  double relax(double least_gain) {
    std::vector<Place> trial = nodes;
    std::vector<float> trial_steps;
    for (int step = 0; step < max_table_steps && std::isfinite(length); ++step) {
      const double expected = find_moves();
      if (!(expected > least_gain * length)) return std::max(expected, 0.0);
      double after = length;
      for (float share = 1; share > 0.02F && !(after < length); share /= 3) {
        for (size_t i = 1; i + 1 < nodes.size(); ++i) trial[i] = nodes[i] + share * moves_[i];
        after = measure(trial, trial_steps);
      }
      // What is left then lies in the kinks of the interpolation.
      if (!(after < length)) return std::min(expected, 3 * least_gain * length);
      nodes.swap(trial);
      steps.swap(trial_steps);
      const double gain = std::exchange(length, after) - after;
      if (gain < least_gain * length && expected < 4 * least_gain * length) return gain;
    }
    return HUGE_VAL;
  }

  /// `segments` + 1 nodes, at steps that are equal in a blend of length and of extent in the box.
  [[nodiscard]] std::vector<Place> respaced(int segments) const {
    std::vector<float> marks(nodes.size(), 0);
    const float speed = static_cast<float>(length) / extent();
    for (size_t i = 0; i < steps.size(); ++i)
      marks[i + 1] = marks[i] + 0.5F * steps[i] + speed * (nodes[i + 1] - nodes[i]).norm();
    std::vector<Place> places(segments + 1, nodes.back());
    for (size_t k = 0, i = 0; k + 1 < places.size(); ++k) {
      const float mark = marks.back() * static_cast<float>(k) / static_cast<float>(segments);
      while (i + 1 < steps.size() && marks[i + 1] <= mark) ++i;
      places[k] =
          nodes[i] + (nodes[i + 1] - nodes[i]) * ((mark - marks[i]) / std::max(marks[i + 1] - marks[i], 1e-30F));
    }
    return places;
  }

  [[nodiscard]] Vector lengths() const {
    return table_.unit() * Eigen::Map<const Eigen::VectorXf>(steps.data(), std::ssize(steps)).cast<double>();
  }

  /// What more nodes could gain, by the line's turns: 1.5·length·θ²/24 for each segment, as on the decoder.
  [[nodiscard]] double corner_excess() const {
    float sum = 0;
    for (size_t i = 1; i < steps.size(); ++i) {
      const Place in = nodes[i] - nodes[i - 1];
      const Place out = nodes[i + 1] - nodes[i];
      const float cosine = in.dot(out) / std::sqrt(in.squaredNorm() * out.squaredNorm() + 1e-30F);
      sum += (1 - cosine) * (steps[i - 1] + steps[i]);
    }
    return 1.5 * sum / 24;
  }

  [[nodiscard]] float extent() const {
    float sum = 0;
    for (size_t i = 0; i < steps.size(); ++i) sum += (nodes[i + 1] - nodes[i]).norm();
    return sum;
  }

  std::vector<Place> nodes;
  std::vector<float> steps;
  double length;

 private:
  double measure(const std::vector<Place>& places, std::vector<float>& lengths) const {
    lengths.resize(samples_.size());
    table_.measure(places, samples_, lengths);
    return std::accumulate(lengths.begin(), lengths.end(), 0.0);
  }

  /// One node's row of the tridiagonal system.
  struct Row {
    float slope = 0;
    float curvature = 0;
    float spring = 0;  ///< To the next node.
    float inverse_pivot = 0;
    float offset = 0;
  };

  void differentiate() {
    const size_t last = nodes.size() - 1;
    moves_.assign(nodes.size(), Place::Zero());
    rows_.assign(nodes.size(), {});
    for (size_t i = 1; i < last; ++i) {
      const Place along = nodes[i + 1] - nodes[i - 1];
      moves_[i] = Place(-along.y(), along.x()) / (along.norm() + 1e-12F);
    }
    derivatives_.resize(last);
    table_.differentiate(nodes, samples_, derivatives_);
    for (size_t i = 0; i < last; ++i) {
      const auto& [slopes, first, mixed, second] = derivatives_[i];
      rows_[i].slope += slopes[0].dot(moves_[i]);
      rows_[i].curvature += first;
      rows_[i + 1].slope += slopes[1].dot(moves_[i + 1]);
      rows_[i + 1].curvature += second;
      rows_[i].spring = i == 0 || i + 1 == last ? std::abs(i == 0 ? second : first) : std::max(-mixed, 0.0F);
    }
  }

  /// With `convex`, a ridge's push outwards is left out of the matrix. False if that is not positive definite.
  bool factor(bool convex) {
    for (size_t i = 1; i + 1 < rows_.size(); ++i) {
      Row& row = rows_[i];
      const Row& before = rows_[i - 1];
      const float springs = before.spring + row.spring + 1e-6F * steps[i] * table_.side() * table_.side();
      const float coupling = before.spring * before.inverse_pivot;
      const float pivot = (convex ? std::max(row.curvature, springs) : row.curvature) - coupling * before.spring;
      row.inverse_pivot = 1 / pivot;
      row.offset = coupling * before.offset - row.slope;
      if (!convex && !(pivot > 0.15F * springs)) return false;
    }
    return true;
  }

  /// Sets the moves, and gives the gain that they promise.
  double find_moves() {
    differentiate();
    if (!factor(false)) factor(true);
    double slope = 0;
    float squared_excess = 1;
    for (size_t i = rows_.size() - 2; i > 0; --i) {
      Row& row = rows_[i];
      row.offset = (row.offset + row.spring * rows_[i + 1].offset) * row.inverse_pivot;
      slope += row.slope * row.offset;
      moves_[i] *= row.offset;
      // No node leaps over a ridge, and no segment folds back.
      const float stretch =
          (moves_[i] - moves_[i + 1]).squaredNorm() / ((nodes[i] - nodes[i + 1]).squaredNorm() + 1e-18F);
      squared_excess =
          std::max(squared_excess, std::max(row.offset * row.offset / (first_spacing * first_spacing), stretch));
    }
    if (squared_excess > 1) {
      for (Place& move : moves_) move /= std::sqrt(squared_excess);
    }
    return -slope / 2;
  }

  const MetricTable& table_;
  std::vector<int> samples_;
  std::vector<Place> moves_;
  std::vector<Row> rows_;
  std::vector<MetricTable::Derivatives> derivatives_;
};

Chain first_chain(const MetricTable& table, const Route& route, double least_gain) {
  std::vector<Place> places;
  // Within a cell or two, the grid knows less than the straight line.
  const Index stride = route.lengths.size() <= 3 ? route.lengths.size() : 1;
  for (Index i = 0; i < route.nodes.rows(); i += stride) places.push_back(table.place(route.nodes.row(i)));
  Chain start(table, std::move(places));
  if (!(start.length > 0)) return start;
  Chain chain(table, start.respaced(std::clamp(static_cast<int>(start.extent() / first_spacing), 4, 128)));
  chain.relax(least_gain);
  return chain;
}

/// Of the lengths on the two tables, in a few stretches so that errors of both signs do not cancel.
double table_error(const Chain& fine, const Chain& coarse, double ratio) {
  std::array<double, 3> gaps{};
  for (size_t i = 0; i < fine.steps.size(); ++i)
    gaps.at(i * gaps.size() / fine.steps.size()) += fine.steps[i] - ratio * coarse.steps[i];
  return 0.7 * (std::abs(gaps[0]) + std::abs(gaps[1]) + std::abs(gaps[2]));
}

}  // namespace

Route straighten(const MetricTable& table, const Route& route) {
  const Chain chain = first_chain(table, route, 2e-4);
  Route result{table.points(chain.nodes), chain.lengths()};
  result.nodes.topRows(1) = route.nodes.topRows(1);
  result.nodes.bottomRows(1) = route.nodes.bottomRows(1);
  return result;
}

Geodesic table_path(const MetricTable& fine, const MetricTable& coarse, const Route& route, double tolerance,
                    double to_beat) {
  Chain first = first_chain(coarse, route, 0.05 * tolerance);
  if (first.extent() * fine.side() < least_cells) return Geodesic::undefined(route.nodes);
  auto segments = static_cast<int>(first.steps.size());
  std::vector<Place> places = first.nodes;
  for (int level = 0;; ++level) {
    const Chain before(fine, std::move(places));
    if (!(before.length > 0)) return Geodesic::undefined(route.nodes);
    if (level == 0 && std::isfinite(to_beat)) {
      const PathError error{fine.unit() * table_error(before, first, coarse.unit() / fine.unit()), 0,
                            fine.unit() * before.corner_excess()};
      if (fine.unit() * before.length - error.total() > to_beat) return {{}, before.lengths(), {}, error};
    }
    Chain chain(fine, before.respaced(segments *= 2));
    // As on the decoder, what is left counts as gradientᵀ·H⁻¹·gradient: twice the gain of one more Newton step.
    const double left = 2 * chain.relax(0.02 * tolerance);
    // The excess falls with the square of the step, so a third of this level's gain is left. That is exact only in
    // the limit, and gets the reserve of 1.5 that turns have on the decoder.
    const double excess = std::abs(before.length - chain.length) / 2;
    if (level < 2 && excess + left > 0.25 * tolerance * chain.length) {
      places = std::move(chain.nodes);
      continue;
    }
    const double quadrature = table_error(chain, Chain(coarse, chain.nodes), coarse.unit() / fine.unit());
    Geodesic path{fine.points(chain.nodes),
                  chain.lengths(),
                  {},
                  {fine.unit() * quadrature, fine.unit() * left, fine.unit() * excess}};
    // The table says nothing of what lies past its edge, and holds back a path that would go there.
    const float rim = 2 / coarse.side();
    for (const Place& place : chain.nodes) {
      if (place.minCoeff() < rim || place.maxCoeff() > 1 - rim) return Geodesic::undefined(route.nodes);
    }
    path.nodes.topRows(1) = route.nodes.topRows(1);
    path.nodes.bottomRows(1) = route.nodes.bottomRows(1);
    if (path.meets(tolerance)) path.status = Status::converged;
    if (!std::isfinite(path.length())) path.status = Status::not_finite;
    return path;
  }
}

}  // namespace geodesica
