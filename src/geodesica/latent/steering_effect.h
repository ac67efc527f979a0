#pragma once

#include <optional>
#include <span>
#include <string>

#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// How many times its plain length a step counts under steering: the least and the most.
struct SteeringEffect {
  Index pairs;                     ///< That were looked at.
  std::array<double, 2> on_lines;  ///< The straight lines between the paths' ends.
  std::array<double, 2> on_paths;

  /// One factor on all steps moves no path.
  [[nodiscard]] bool is_negligible() const;
  [[nodiscard]] std::string text() const;
};

/// Measures some of the paths under both manifolds, which have metrics. Nothing if none has a length, or time is up.
[[nodiscard]] std::optional<SteeringEffect> steering_effect(const Manifold& plain, const Manifold& steered,
                                                            std::span<const Path> paths);

}  // namespace geodesica
