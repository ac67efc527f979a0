#pragma once

#include "cli/results.h"
#include "geodesica/stats/distances.h"

namespace geodesica::cli {

/// For each row of the matrix: its largest relative error, its worst status, and the columns that did not converge.
/// For rough distances, the errors that were measured.
[[nodiscard]] Results describe(const Distances& distances);

}  // namespace geodesica::cli
