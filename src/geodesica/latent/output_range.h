#pragma once

#include "geodesica/latent/space.h"

namespace geodesica::latent {

/// A box that holds what a decoder makes of its codes, with its noise, in the units of the data.
struct OutputRange {
  RowVector low;
  RowVector high;
  /// The values of black and white, if the outputs are pictures.
  float black = 0;
  float white = 255;

  /// No two outputs are further apart, so a row that is missed by more is not like any of them.
  [[nodiscard]] double diameter() const { return (high - low).norm(); }
};

[[nodiscard]] OutputRange output_range(const Space& space);

}  // namespace geodesica::latent
