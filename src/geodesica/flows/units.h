#pragma once

#include "geodesica/flows/chain.h"
#include "geodesica/flows/warp.h"
#include "geodesica/io/dataset.h"

namespace geodesica::flows {

/// Rows with more values than this, such as pictures and spectra, are shifted but not bent.
inline constexpr Index max_bent = 256;

/// Of each column, with all its digits.
struct Survey {
  explicit Survey(const io::Dataset& data);

  RowVector low;
  RowVector high;
  RowVector whole;  ///< 1 if all values are whole numbers.
};

/// The fixed maps that bring flat rows of data to a mean of 0 and a spread of about 1.
struct Units {
  explicit Units(const io::Dataset& data);
  /// For a flow: with bounds, and for a table with a warp. `given_bounds` is empty, or has each column's least and
  /// greatest value as its two rows.
  Units(const io::Dataset& data, const Matrix& given_bounds);

  void add_to(Chain& chain) const;
  /// Reads a row, with each value spread evenly over its `cells` and then warped.
  void read(const io::Dataset& data, Index row, Random& draws, float* out) const;

  /// At most `count` such rows, at equal steps through the data.
  [[nodiscard]] FloatMatrix sample(const io::Dataset& data, Index count, Random& draws) const;

  Shape shape;
  bool pixels;
  RowVector mean;  ///< This and the scales are those of the warped values.
  RowVector scales;
  /// The gap between the values that a column can hold, or 0. Without it, a density would collapse onto them.
  RowVector cells;
  RowVector fixed;  ///< 1 for each constant column, whose scale is that of its rounding. Pixels have none.
  Matrix bounds;
  Warp warp;
  RowVector whole;  ///< Empty, or 1 for each column of a table that holds whole numbers.
};

/// Rows at equal steps through the data, with all their digits, and no more than fixed maps need.
[[nodiscard]] Matrix some_rows(const io::Dataset& data);

/// Whether rows of this shape are images that `add_pyramid` can split into channels.
[[nodiscard]] bool has_pyramid(const Shape& shape);

/// From flat rows to an image (1, height, width, channels). Throws InputError unless `has_pyramid`.
void add_image_layout(Chain& chain, const Shape& shape);

}  // namespace geodesica::flows
