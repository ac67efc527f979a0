#pragma once

#include <cstdint>
#include <span>

#include "geodesica/core/array.h"

// Distances in double precision, with one point in each lane.

namespace geodesica::kernels {

/// Index lists must have room for a multiple of this many entries, and columns for one of four times as many.
inline constexpr Index double_lanes = 8;

/// out[k] = ‖query − the first values of the row at `rows + offsets[k]`‖²
void gathered_squares(const double* rows, const std::int64_t* offsets, Index count, std::span<const double> query,
                      double* out);

/// Finds the points i < count with ‖query − point‖² ≤ bound·rooms[i], and gives their number. Coordinate j of point i
/// is `columns[j·stride + i]`.
Index find_within(const double* columns, Index stride, const double* rooms, Index count, std::span<const double> query,
                  double bound, std::int32_t* found);

/// out[i] = ‖query − point i‖. The points are as for `find_within`, and `out` has as much room as their columns.
void distances_from(const double* columns, Index stride, Index count, std::span<const double> query, double* out);

/// out[i] = Σ term, where term = |query[j] − coordinate j of point i|·weights[j], or 1 if that is above caps[j]. The
/// points and `out` are as for `distances_from`.
void capped_sums(const double* columns, Index stride, Index count, std::span<const double> query, const double* weights,
                 const double* caps, double* out);

}  // namespace geodesica::kernels
