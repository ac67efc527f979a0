#pragma once

#include <algorithm>

#include "geodesica/core/matrix.h"

namespace geodesica {

/// The value below which the share `level` of the values lies. There is at least one, and none is NaN.
[[nodiscard]] inline double quantile(Vector values, double level) {
  double* const place = values.data() + std::lround(level * static_cast<double>(values.size() - 1));
  std::nth_element(values.data(), place, values.data() + values.size());
  return *place;
}

[[nodiscard]] inline double median(Vector values) { return quantile(std::move(values), 0.5); }

}  // namespace geodesica
