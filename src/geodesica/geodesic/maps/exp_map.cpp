#include "geodesica/geodesic/maps/exp_map.h"

#include <algorithm>

#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

/// Each step costs a tensor, and so a decoder row for each dimension.
constexpr Index max_rows = 16384;
constexpr int max_flights = 6;
constexpr int max_corrections = 8;

Shot lost(Index dim) { return {undefined_answer(dim), RowVector::Zero(dim)}; }

Shot straight(const RowVector& point, const RowVector& vector, double error) {
  return {{point + vector, error}, vector};
}

/// A geodesic under way, at constant speed.
class Flight {
 public:
  /// In one step, the velocity may change by about the share `turn`.
  Flight(RowVector point, TangentSpace space, RowVector velocity, double turn)
      : point_(std::move(point)),
        velocity_(std::move(velocity)),
        bend_(RowVector::Zero(point_.size())),
        space_(std::move(space)),
        speed_(space_.norm(velocity_)),
        turn_(turn) {}

  Task<Shot> fly(Oracle& oracle) {
    const double shortest = turn_ * turn_ / 16;
    double span = turn_;
    Status status = Status::converged;
    const Index max_trials = std::clamp<Index>(max_rows / point_.size(), 200, 6000);
    for (Index trial = 0; time_ < 1 - 1e-3 * shortest; ++trial) {
      if (span < 1e-9) co_return lost(point_.size());
      if (trial == max_trials) {
        status = Status::iteration_limit;
        break;
      }
      span = std::min({span, 2 * turn_, 1 - time_});
      if (span <= shortest) {
        const bool moved = co_await hop(oracle, span, shortest);
        span = moved ? 4 * span : span / 4;
      } else {
        const double change = co_await step(oracle, span);
        span *= std::isfinite(change) ? std::clamp(turn_ / change, 0.25, 2.0) : 0.25;
      }
    }
    co_return {{point_, std::abs(1 - time_) * speed_, status}, velocity_, status == Status::iteration_limit};
  }

 private:
  /// Tries one step of duration `span`, and gives how much it changes the velocity. Too large a one is not taken.
  Task<double> step(Oracle& oracle, double span) {
    const RowVector momentum = space_.lower(velocity_);
    RowVector mean_velocity = velocity_ + span / 2 * bend_;
    Polyline line{.weights = Vector::Constant(1, 1 / (2 * span)), .free_ends = true};
    double residual = HUGE_VAL;
    for (int i = 0; i < max_corrections && residual > 0.2 * turn_ * turn_; ++i) {
      line.nodes = straight_line(point_, point_ + span * mean_velocity, 1);
      co_await oracle.measure(line);
      const RowVector correction = space_.raise(momentum + line.gradient.row(0));
      mean_velocity += correction;
      const double before = std::exchange(residual, space_.norm(correction) / speed_);
      if (!(residual < 0.7 * before)) break;
    }
    if (!(residual < turn_ / 4)) co_return HUGE_VAL;
    // The part of the chord that leaves the tangent plane.
    const double lift =
        line.energies[0] / (span * span) - space_.covector_components(line.gradient.row(0)).squaredNorm();
    double change = std::max(space_.norm(mean_velocity - velocity_), std::sqrt(std::abs(lift))) / speed_;
    if (!(change <= 1.5 * turn_)) co_return change;

    const RowVector end = point_ + span * mean_velocity;
    TangentSpace next = co_await TangentSpace::at(oracle, end);
    if (!next.defined()) co_return HUGE_VAL;
    const RowVector velocity = next.raise(momentum + line.gradient.colwise().sum(), mean_velocity);
    change = std::max(
        {change, next.norm(velocity - mean_velocity) / speed_, std::sqrt(std::abs(next.norm(velocity) / speed_ - 1))});
    if (!(change <= 1.5 * turn_)) co_return change;
    bend_ = (velocity - velocity_) / span;
    arrive(end, std::move(next), velocity, span);
    co_return change;
  }

  /// A very short straight step, across a crease. The momentum changes only along the crease's normal, which is the
  /// force on the segment, and by as much as keeps the speed: Snell's law.
  Task<bool> hop(Oracle& oracle, double span, double shortest) {
    Polyline line{straight_line(point_, point_ + span * velocity_, 1), Vector::Constant(1, 1 / (2 * span)), true};
    co_await oracle.measure(line);
    TangentSpace next = co_await TangentSpace::at(oracle, line.nodes.row(1));
    const double elapsed = std::sqrt(line.energies[0]) / speed_;
    if (!next.defined() || !line.gradient.allFinite() || !(elapsed <= 2 * shortest)) co_return false;

    const RowVector force = line.gradient.colwise().sum();
    const RowVector push = next.raise(force);
    const RowVector carried = next.raise(space_.lower(velocity_), velocity_);
    const double a = force.dot(push);
    const double b = force.dot(carried);
    const double discriminant = b * b - a * (std::pow(next.norm(carried), 2) - speed_ * speed_);
    const bool refracts = next.norm(carried - velocity_) > turn_ * speed_ && a > 0 && discriminant >= 0;
    const double share = refracts ? (std::copysign(std::sqrt(discriminant), force.dot(velocity_)) - b) / a : 1;
    bend_.setZero();
    arrive(line.nodes.row(1), std::move(next), carried + share * push, std::max(elapsed, span / 4));
    co_return true;
  }

  void arrive(const RowVector& point, TangentSpace space, const RowVector& velocity, double elapsed) {
    point_ = point;
    space_ = std::move(space);
    velocity_ = velocity * (speed_ / space_.norm(velocity));
    time_ += elapsed;
  }

  RowVector point_;
  RowVector velocity_;
  RowVector bend_;  ///< The last step's acceleration.
  TangentSpace space_;
  double speed_;
  double turn_;
  double time_ = 0;
};

}  // namespace

Task<double> near_distance(Oracle& oracle, RowVector a, RowVector b) {
  const Matrix ends = straight_line(a, b, 2);
  Matrix tensors = ends;
  co_await oracle.to_tensors(tensors);
  const RowVector step = b - a;
  const auto speed = [&](Index i) { return std::sqrt(std::abs(step.dot(step * tensor_at(tensors, i)))); };
  co_return (speed(0) + 4 * speed(1) + speed(2)) / 6;
}

Task<Shot> exp_map(Oracle& oracle, RowVector point, const TangentSpace& start, RowVector vector, double tolerance) {
  if (!start.defined()) co_return lost(point.size());
  const double length = start.norm(vector);
  if (length == 0) co_return straight(point, vector, 0);

  // Below the resolution of float32, the line is a geodesic as far as its momentum is constant.
  Polyline line{.nodes = straight_line(point, point + vector, 1), .rounding = 0};
  co_await oracle.measure(line);
  if (line.rounding > 0.02 * tolerance) {
    const TangentSpace end = co_await TangentSpace::at(oracle, point + vector);
    const double error = start.norm(start.raise(end.lower(vector) - start.lower(vector)));
    if (error <= tolerance * length) co_return straight(point, vector, error);
  }

  double turn = std::min(0.15, std::sqrt(tolerance));
  Flight coarse(point, start, vector, turn);
  Shot last = co_await coarse.fly(oracle);
  if (last.exhausted) co_return last;
  for (int flight = 1; flight < max_flights; ++flight) {
    Flight finer(point, start, vector, turn /= 2);
    Shot shot = co_await finer.fly(oracle);
    if (shot.end.status != Status::converged) {
      if (last.end.status != Status::converged) co_return shot;
      last.end.status = Status::iteration_limit;
      last.exhausted = shot.exhausted;
      if (flight == 1) last.end.error = length;
      co_return last;
    }
    // Halving the steps leaves a quarter of the error on a smooth metric, and up to half of it at creases.
    shot.end.error = length;
    if (last.end.status == Status::converged)
      shot.end.error = co_await near_distance(oracle, last.end.value, shot.end.value);
    if (shot.end.error <= tolerance * length) co_return shot;
    last = std::move(shot);
  }
  last.end.status = Status::iteration_limit;
  co_return last;
}

}  // namespace geodesica
