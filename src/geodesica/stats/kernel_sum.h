#pragma once

#include <map>

#include "geodesica/core/matrix.h"
#include "geodesica/core/status.h"

namespace geodesica {

/// Σ exp(−distance² / 2) over many points, of which only some are solved; all distances are in bandwidths. The largest
/// kernels are solved one by one. The others are summed from guesses of their distances, and that sum is corrected by
/// a sample, which is spread evenly over their weight (a ratio estimator; Cochran, 1977, chapters 6 and 8).
class KernelSum {
 public:
  explicit KernelSum(const RowVector& guesses) { guess(guesses); }

  /// Draws anew by other guesses. What was recorded is kept.
  void guess(const RowVector& guesses);

  /// The points whose distances are wanted next.
  [[nodiscard]] std::vector<Index> wanted() const;
  void record(Index point, double distance, double error, Status outcome);
  /// Sums what was recorded. False if the sample was too small for the `tolerance` of lengths; it is then doubled.
  bool conclude(double tolerance);

  double log_sum = std::nan("");
  double error = std::nan("");  ///< As a share of the sum: that of the paths, plus two standard errors of the sample.
  Status status = Status::converged;

 private:
  struct Solved {
    double distance;
    double error;
  };

  /// Places in `pool_`, in their order. One may recur.
  [[nodiscard]] std::vector<Index> draws() const;

  RowVector guesses_;
  std::vector<Index> certain_;  ///< The points that are all solved.
  std::vector<Index> pool_;     ///< Those that are sampled, from the nearest on.
  Vector chances_;              ///< Of each of those in one draw.
  Index sample_size_ = 0;
  std::map<Index, Solved> solved_;
};

}  // namespace geodesica
