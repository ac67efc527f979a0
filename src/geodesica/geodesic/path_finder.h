#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "geodesica/core/progress.h"
#include "geodesica/geodesic/metric.h"
#include "geodesica/geodesic/path.h"

namespace geodesica {

enum class Start : std::uint8_t {
  automatic,  ///< The roadmap up to 8 dimensions, and above that where the straight line crosses a wall.
  roadmap,    ///< The roadmap in any dimension, if there are codes.
  straight,   ///< Only the straight line: the result is the geodesic beside it.
};

struct PathOptions {
  /// A path has converged once error <= tolerance * length.
  double tolerance = 0.01;
  /// In seconds, for all pairs together. Results that it cuts short differ from run to run.
  double time_limit = std::numeric_limits<double>::infinity();
  Start start = Start::automatic;
  Progress progress;
};

/// Finds shortest paths under one metric, and keeps its roadmap from one call to the next.
class PathFinder {
 public:
  /// `codes` (n, dim) show which part of the space matters; there may be none.
  explicit PathFinder(std::shared_ptr<const Metric> metric, Matrix codes = {});

  /// A path from each row of `from` to the same row of `to`. A result does not depend on the other pairs.
  /// Throws InputError for points of the wrong dimension or that are not finite, and for options out of range.
  [[nodiscard]] std::vector<Path> paths(ConstMatrixView from, ConstMatrixView to,
                                        const PathOptions& options = {}) const;

  [[nodiscard]] const Metric& metric() const;

 private:
  std::shared_ptr<const class Atlas> atlas_;
};

}  // namespace geodesica
