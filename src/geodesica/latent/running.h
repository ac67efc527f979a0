#pragma once

#include "geodesica/latent/callback_decoder.h"
#include "geodesica/latent/graph_decoder.h"
#include "geodesica/latent/output_range.h"

namespace geodesica {

/// What a space makes of its parts.
struct Space::Running {
  std::shared_ptr<const latent::GraphDecoder> graph;
  std::shared_ptr<const latent::CallbackDecoder> callback;
  std::shared_ptr<const latent::GraphDecoder> draft;

  std::shared_ptr<const latent::Decoder> whole;  ///< The callback if there is one, and else the graph.
  std::optional<latent::Pooling> pooling;
  std::shared_ptr<const latent::Decoder> measured;  ///< After that pooling.
  bool is_costly = false;

  Lazy<latent::OutputRange> range;
  Lazy<Space> small;
  Lazy<FloatMatrix> decoded_codes;
};

}  // namespace geodesica
