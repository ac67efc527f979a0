#pragma once

#include <functional>

#include "geodesica/ambient/ambient_metric.h"

namespace geodesica::ambient {

/// All that a user may say about the metric.
struct Request {
  io::Path source;      ///< A recipe file, or the folder of a fitted metric; or nothing.
  io::Settings recipe;  ///< In place of that.
  Wishes wishes;
  std::string noise;  ///< Empty for the recipe's rule.

  /// Whether there is a wish or a rule for noise.
  [[nodiscard]] bool adds_to_recipe() const;
  /// The stored metric, or else what `fit` makes of the whole recipe.
  [[nodiscard]] AmbientMetric resolve(const std::function<AmbientMetric(const io::Settings&)>& fit) const;
};

}  // namespace geodesica::ambient
