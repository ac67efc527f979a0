#pragma once

#include "geodesica/flows/chain.h"
#include "geodesica/io/dataset.h"

namespace geodesica::flows {

/// The fixed maps that bring flat rows of data to a mean of 0 and a spread of about 1.
struct Units {
  /// `bounds` is empty, or has each column's least and greatest value as its two rows.
  Units(const io::Dataset& data, const Matrix& bounds);

  void add_to(Chain& chain) const;
  /// Reads a row, with each value spread evenly over its `cells`.
  void read(const io::Dataset& data, Index row, Random& draws, float* out) const;

  /// At most `count` such rows, at equal steps through the data.
  [[nodiscard]] FloatMatrix sample(const io::Dataset& data, Index count, Random& draws) const;

  Shape shape;
  bool pixels;
  RowVector mean;
  RowVector scales;
  /// The gap between the values that a column can hold, or 0. Without it, a density would collapse onto them.
  RowVector cells;
  Matrix bounds;
};

/// Whether rows of this shape are images that `add_pyramid` can split into channels.
[[nodiscard]] bool has_pyramid(const Shape& shape);

/// From flat rows to an image (1, height, width, channels). Throws InputError unless `has_pyramid`.
void add_image_layout(Chain& chain, const Shape& shape);

}  // namespace geodesica::flows
