#pragma once

#include "geodesica/geodesic/search.h"

namespace geodesica {

struct Estimate {
  double length;
  double error;
};

/// The distances of points that are near each other, from a curve with one inner node, or with more if its length and
/// its chord are far apart. The error is infinite, or NaN, for a pair that needs the whole search.
[[nodiscard]] std::vector<Estimate> short_distances(const Job& job, ConstMatrixView points,
                                                    std::span<const Link> links);

}  // namespace geodesica
