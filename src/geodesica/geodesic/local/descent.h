#pragma once

#include <optional>

#include "geodesica/geodesic/context/solver_context.h"
#include "geodesica/geodesic/local/arc_length.h"
#include "geodesica/geodesic/local/path_error.h"
#include "geodesica/geodesic/local/relax.h"

namespace geodesica {

/// Turns one start into the geodesic beside it, from coarse to fine. Each level relaxes the line, measures it, and
/// splits the segments that hold most of its error.
class Descent {
 public:
  /// A `near` start, as from a grid, has its ridges crossed in the right places already.
  enum class Origin : std::uint8_t { rough, near };

  /// `start` needs only its nodes, and perhaps a memo of its ends. `length` is an estimate of its length. For a
  /// path whose direction matters, relaxation goes on until a step gains less than the share `polish`.
  Descent(Polyline start, double length, SolverContext::Aids aids, Origin origin, double polish = 1);

  /// The line after its first level, and how precisely a line of so few segments is worth relaxing.
  struct Outline {
    Matrix nodes;
    double coarseness = 0;
  };
  [[nodiscard]] const Outline& outline() const { return outline_; }
  /// Tells a start what another one between the same points has shown.
  void follow(const Outline& other) { outline_.coarseness = other.coarseness; }

  /// One more level, towards an error of the share `tolerance` of the length.
  Task<bool> advance(Probe& probe, double tolerance, Index budget);

  /// Advances until the result meets the tolerance or can get no better, and sets its status.
  Task<Geodesic> finish(Probe& probe, double tolerance, Index budget);

  /// The last level's. Before the first, it has no nodes.
  [[nodiscard]] const Geodesic& result() const { return result_; }
  [[nodiscard]] bool has_result() const { return result().nodes.size() > 0; }
  [[nodiscard]] bool meets(double tolerance) const { return has_result() && result().meets(tolerance); }
  /// Whether another level is of no use.
  [[nodiscard]] bool exhausted(const Probe& probe, Index budget) const;

 private:
  /// How the last split went. Before the first, the worst is assumed.
  struct Rates {
    double avoidable =
        1;  ///< The share of the gaps that more nodes can gain; the rest is the bend of the surface itself.
    double roughness =
        1;  ///< 0 if halving leaves a quarter of the gaps, as on a smooth curve, and 1 if it leaves half.
  };
  [[nodiscard]] Rates rates_of(const std::vector<bool>& chosen, const ArcLength& arc, double gain) const;
  /// Measures the line's arc length. The draft is given up if its chords err by more than `allowed`.
  Task<ArcLength> measure(Probe& probe, double allowed);
  void judge(const ArcLength& arc, const Rates& rates, double left);
  [[nodiscard]] std::vector<bool> choose_segments(double allowed) const;
  /// What the next level's relaxation may leave, since it is small beside that level's other errors.
  [[nodiscard]] double coarseness() const;
  /// Adds to the error what further levels would gain, after one that has shortened the line by `gain`.
  void allow_for_creep(double gain);
  /// Whether a careful line hides so much that it must be split before it may move.
  [[nodiscard]] bool must_wait() const;
  /// Takes the line back to where the level began, which measured as `arc`.
  void go_back(Polyline start, const ArcLength& arc);

  /// A relaxation after which the line hid too much to tell whether it had got shorter.
  struct DoubtfulMove {
    Polyline start;
    double upper_bound;    ///< Of the start's length.
    Eigen::ArrayXd needs;  ///< Of the moved segments, as are the shortfalls.
    Vector shortfalls;
  };
  /// Takes the line back to before a move, unless the metric is not finite there.
  Task<bool> undo(Probe& probe, DoubtfulMove move);

  Polyline line_;
  double length_;  ///< Of the line before its last relaxation.
  SolverContext::Aids aids_;
  bool crosses_wall_ = false;  ///< Whether its chords ever hid too much for it to move.
  bool careful_;               ///< Whether the line must keep to its valley: it is near, or has slipped before.
  double polish_;
  double stride_;         ///< The share that a careful line may gain before it is measured again.
  bool resumes_ = false;  ///< Whether the last relaxation ended with its stride, and the gain proved real.
  double last_gain_ = 0;  ///< By how much the last level shortened the line.
  double hidden_ = 0;     ///< What the result's segments may hide.
  RelaxationMemory memory_;
  std::optional<DoubtfulMove> doubtful_;  ///< The one from the shortest start.
  Outline outline_;
  Geodesic result_;
  Eigen::ArrayXd gaps_;   ///< Of the result's segments.
  Eigen::ArrayXd needs_;  ///< Each one's part in the errors of quadrature and discretization.
  int levels_ = 0;
};

/// The segments that one pair may have measured. A path through a maze of walls needs a few hundred times
/// what a usual one does, and the need grows as 1 / tolerance.
[[nodiscard]] Index row_budget(double tolerance);

}  // namespace geodesica
