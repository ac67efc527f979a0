#pragma once

#include "geodesica/fitting/quasi_newton.h"
#include "geodesica/geodesic/context/constant_metric.h"
#include "geodesica/geodesic/lockstep.h"
#include "geodesica/geodesic/tuning.h"

namespace geodesica {

/// A polyline as the mean metric sees it. A segment's *extent* is its norm there, in any one unit.
struct LineShape {
  Eigen::ArrayXd extents;  ///< One for each segment.
  Eigen::ArrayXd turns;  ///< For each node, the distance between the unit directions before and after it; 0 at an end.
};

/// When a relaxation stops. The shares are of the line's length.
struct RelaxationGoal {
  double left;       ///< Once less than this share is thought to be left,
  double polish;     ///< and a step gains less than this one, or has had its chance to.
  double most;       ///< Or once it has gained this share.
  Index budget;      ///< Or else, once `Oracle::measured` reaches this.
  Index steps;       ///< Fewer steps than these do not show what is left.
  Index most_steps;  ///< After these, finer segments are the better use of passes.
};

/// Moves the inner nodes of a line to shorten the sum of its chords, by preconditioned L-BFGS. Springs keep their
/// spacing: nodes that were free to slide along the line would step aside from each ridge or fold, and so hide it.
/// The algebra is in float32, in coordinates in which the mean metric is the identity and the line is of size 1.
class Relaxation {
 public:
  Relaxation(const ConstantMetric& mean, const Tuning& tuning);

  /// Begins with a line that has been measured with balanced weights. `shortfalls` are empty, or the length that each
  /// chord has been seen to miss, for a unit of extent. No speed, chord / extent, counts as less than `least_speed`
  /// times the line's; a high one keeps nodes in a plain from running into its walls.
  void take_up(const Polyline& line, const Eigen::ArrayXd& shortfalls, double least_speed);

  /// The same for a line that is only to be judged. What the steps so far have taught is kept for later.
  void look_at(const Polyline& line, double least_speed);
  /// Carries what the steps have taught over to the line with the `chosen` segments halved.
  void split(const std::vector<bool>& chosen);
  /// Drops it.
  void forget() { history_.forget(); }

  /// Relaxes the line that was taken up, which stays measured. Gives the length that is thought to be left.
  Task<double> run(Oracle& oracle, Polyline& line, RelaxationGoal goal);

  /// What the next step promises: ½·gradientᵀ·H⁻¹·gradient.
  [[nodiscard]] double expected_gain() const { return -slope_ * length_unit_ / 2; }
  /// The same for each node, if it moved alone.
  [[nodiscard]] Eigen::ArrayXd local_gains() const;
  /// 1 for a line of even speed, and more the less the mean metric fits it. What is left to gain is then harder to see.
  [[nodiscard]] double difficulty() const;
  [[nodiscard]] LineShape shape() const;
  /// Whitened points at equal shares of the line's extent, as offsets from its first node.
  [[nodiscard]] FloatMatrix marks(Index count) const;

 private:
  /// The line at one set of nodes.
  struct State {
    FloatMatrix steps;     ///< From each node to the next.
    FloatMatrix gradient;  ///< Of `value`, in the inner nodes.
    Eigen::ArrayXf extents;
    Eigen::ArrayXf chords;
    double value = 0;  ///< The sum of the chords, and the springs' energy.
  };

  void evaluate_first(const Polyline& line, double least_speed);
  void evaluate(const Polyline& line, State& state);
  void add_springs(State& state) const;
  void factor_preconditioner();
  void precondition(FloatMatrix& gradient) const;
  void find_direction();
  [[nodiscard]] float trusted_share();
  Task<bool> search_line(Oracle& oracle, Polyline& line, double least_gain);

  const ConstantMetric& mean_;
  const Tuning& tuning_;
  double spread_ = 0;  ///< The standard deviation of the logarithms of the speeds.
  double extent_unit_ = 0;
  double length_unit_ = 0;
  float least_speed_ = 1;
  State now_;
  State trial_;
  Polyline trial_line_;
  Eigen::ArrayXf first_extents_;
  Eigen::ArrayXf springs_;         ///< That keep the spacing.
  Eigen::ArrayXf stiffness_;       ///< Of each segment in the preconditioner,
  Eigen::ArrayXf inverse_pivots_;  ///< and its LDLᵀ factors.
  fitting::QuasiNewton history_;
  FloatMatrix direction_;
  FloatMatrix changes_;  ///< Of the steps, along `direction_`.
  FloatMatrix moves_;    ///< `direction_`, nearly in latent coordinates.
  FloatMatrix scratch_;
  double slope_ = 0;
  bool curves_down_ = false;
  std::vector<double> values_;  ///< After each step.
};

}  // namespace geodesica
