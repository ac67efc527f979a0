#pragma once

#include "geodesica/core/random.h"
#include "geodesica/latent/space.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::models {

/// A VAE's distribution over the codes of one row. On a curved latent it is a wrapped normal (Nagano et al., 2019): a
/// normal vector, followed along its geodesic.
struct Posterior {
  net::Value code;
  net::Value drawn;
  net::Value divergence;  ///< From the prior, up to a constant; on a curved latent, as estimated from the draw.
};

/// `place` is any vector, and `noise` a standard normal one of its size. The spread is a new layer on `features`.
[[nodiscard]] Posterior posterior(Latent latent, const net::Value& place, const net::Value& features,
                                  const net::Value& noise, Random& random);

/// What a decoder's first layer is given for the code z.
[[nodiscard]] net::Value decoder_input(Latent latent, const net::Value& z);

}  // namespace geodesica::models
