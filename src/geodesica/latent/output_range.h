#pragma once

#include "geodesica/latent/space.h"
#include "geodesica/net/graph/graph.h"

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

/// The box around some of a decoder's means.
[[nodiscard]] OutputRange range_of(const FloatMatrix& means);

/// `decoder` gives the mean, and perhaps a standard deviation.
[[nodiscard]] OutputRange output_range(const Space& space, const net::Graph& decoder);

}  // namespace geodesica::latent
