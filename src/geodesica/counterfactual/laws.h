#pragma once

#include <functional>

#include "geodesica/counterfactual/profile.h"

namespace geodesica::counterfactual {

/// Something that the rows of a table obey: the other columns confine the first to an interval.
struct Law {
  std::vector<Index> columns;
  /// How far a row's first column lies above the interval or, if negative, below it. 0 within it; NaN may stand for 0.
  std::function<double(const double* row)> miss;
};

[[nodiscard]] inline double beyond(double value, double low, double high) {
  return value > high ? value - high : value < low ? value - low : 0;
}

/// For each column of numbers that the others predict well, that it stays near the prediction.
[[nodiscard]] std::vector<Law> find_equations(const Profile& profile);

/// For each pair of columns, that it keeps out of the regions which are too empty for chance.
[[nodiscard]] std::vector<Law> find_bounds(const Profile& profile);

}  // namespace geodesica::counterfactual
