#pragma once

#include "geodesica/latent/decoder.h"

namespace geodesica::latent {

/// A space's decoder, in the forms in which paths see it.
struct Decoding {
  std::shared_ptr<const SpaceParts> parts;
  std::shared_ptr<const Decoder> whole;
  std::shared_ptr<const Decoder> measured;
  double unit = 1;                       ///< What a length of 1 between measured outputs stands for.
  std::shared_ptr<const Decoder> draft;  ///< Of the measured one, or null.
};

/// The latent space under the pull-back of `metric`, with all that the solvers should know of that.
[[nodiscard]] std::shared_ptr<const MetricManifold> steered_manifold(const Decoding& decoding,
                                                                     const AmbientMetric& metric);

}  // namespace geodesica::latent
