#pragma once

#include "geodesica/geodesic/search.h"

namespace geodesica {

struct Estimate {
  double length;
  double error;
};

/// The distances of points that are near each other, from a curve with a single inner node. The distance lies between
/// the chord and the length of that curve; the error is large, or NaN, where the two are far apart.
[[nodiscard]] std::vector<Estimate> short_distances(const Job& job, ConstMatrixView points, std::span<const Link> links);

}  // namespace geodesica
