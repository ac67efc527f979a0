#pragma once

#include <optional>

#include "geodesica/geodesic/refine/estimate.h"
#include "geodesica/geodesic/refine/path_error.h"

namespace geodesica {

/// What the refinements of one pair share.
struct RefinementSetting {
  const Tuning& tuning;
  const ConstantMetric& mean;
  const Polyline& ends;  ///< Measured, so that it has their memo.
  const MetricGrid* grid = nullptr;
  double least_length = 0;  ///< That any path can have.
  double tolerance = 0;     ///< As a share of the length.
  /// For a path whose direction matters: relaxation goes on until a step gains less than this share of the length.
  double polish = 1;
  Index budget = 0;    ///< Of the pair's decoder passes.
  bool draft = false;  ///< Whether the metric has a draft that has not failed this pair.
};

/// Turns one start into the geodesic beside it, from coarse to fine. Each level relaxes the line, and checks it by
/// measuring it with all its segments halved. The halves that matter are kept for the next level.
class Refinement {
 public:
  /// A `near` start, as from a grid, has its ridges crossed in the right places already. `length` is an
  /// estimate, or 0.
  Refinement(RefinementSetting& setting, Matrix start, bool near, double length);

  /// Keeps the line where it is until its length is known, so that no later level can make it longer unseen.
  void measure_first() { stays_ = true; }

  /// One more level.
  Task<bool> advance(Oracle& oracle);

  /// The last level's. Before the first, it has no nodes.
  [[nodiscard]] const Geodesic& result() const { return result_; }
  [[nodiscard]] bool has_result() const { return result_.nodes.size() > 0; }
  [[nodiscard]] bool is_done() const { return has_result() && result_.meets(setting_.tolerance); }
  /// Why another level is of no use, if it is not.
  [[nodiscard]] std::optional<PathDetails::Ending> ending(const Oracle& oracle) const;
  /// Whether a careful line hides much between its nodes, or has done so.
  [[nodiscard]] bool meets_wall() const { return crosses_wall_ || hides_much(); }
  [[nodiscard]] int levels() const { return levels_; }
  [[nodiscard]] bool is_careful() const { return careful_; }
  /// The angle by which the decoded line turns in all, as its gaps show it.
  [[nodiscard]] double bending() const { return bending_; }
  [[nodiscard]] double difficulty() const { return relaxation_.difficulty(); }
  /// A few whitened points along the line, at its start and after each level.
  [[nodiscard]] const std::vector<FloatMatrix>& trail() const { return trail_; }

 private:
  /// A line to go back to if a later one proves longer: its chords have then jumped a ridge.
  struct Fallback {
    Matrix nodes;
    double upper_bound;
    Eigen::ArrayXd needs;  ///< Of its segments, once they had moved.
    Eigen::ArrayXd shortfalls;
  };

  [[nodiscard]] std::vector<bool> choose_segments() const;
  void keep_halves(const std::vector<bool>& chosen);
  Task<bool> measure(Oracle& oracle, Polyline& line);
  Task<bool> begin_level(Oracle& oracle);
  Task<bool> check(Oracle& oracle, double left, bool smooth);
  [[nodiscard]] RelaxationGoal goal(double chords, double length) const;
  Task<double> draft_error(Oracle& oracle);
  [[nodiscard]] double roughness(const Eigen::ArrayXd& gaps) const;
  double later_gains(double length);
  void judge(const Halving& halving, double left, double rounding);
  Task<bool> go_back(Oracle& oracle, bool anyway);
  /// The tolerance that a level works towards. It is tighter than the setting's once many levels have missed that.
  [[nodiscard]] double aim() const;
  [[nodiscard]] double slip() const;
  [[nodiscard]] bool hides_much() const;
  [[nodiscard]] double least_speed() const;

  RefinementSetting& setting_;
  const Tuning& tuning_;
  Relaxation relaxation_;
  Polyline line_;
  Polyline halved_;
  Geodesic result_;
  std::optional<Fallback> fallback_;
  std::vector<FloatMatrix> trail_;
  Eigen::ArrayXd gaps_;        ///< Of the segments of `line_`, at the last check.
  Eigen::ArrayXd needs_;       ///< Each one's part in the error.
  Eigen::ArrayXd shortfalls_;  ///< The most that its chord has been seen to miss, for a unit of extent.
  std::vector<bool> split_;    ///< The segments of the level before that were halved for this one.
  double hidden_ = 0;
  double bending_ = 0;
  double last_gain_ = 0;
  double length_;  ///< The start's estimate, or 0.
  double stride_;  ///< The share of its length that a careful line may gain on one level.
  int levels_ = 0;
  bool careful_;  ///< Whether it keeps to its valley: it began near its geodesic, or has had to go back.
  bool stays_ = false;
  bool crosses_wall_ = false;
  bool resumes_ = false;  ///< Whether the next level splits nothing.
};

/// The decoder passes that one pair may take. A path through a maze of walls needs a thousand times what a usual one
/// does, and the need grows as 1 / tolerance.
[[nodiscard]] Index pass_budget(double tolerance);

}  // namespace geodesica
