#pragma once

#include "geodesica/latent/callback_decoder.h"

namespace geodesica {

/// A user's function of the decoder's mean, which multiplies squared lengths.
struct OwnCost {
  /// Its value on each flat row and, if that is asked for, its gradient there.
  std::function<std::pair<Vector, FloatMatrix>(const FloatMatrix& means, bool with_gradients)> at;
  bool has_gradients = false;
  /// Whether it has been infinite anywhere. Every segment is then searched for such a place, which no path may enter.
  bool is_guarded = false;
  /// If it is set, it connects a callback that has this cost run beside it, so that no outputs are copied.
  latent::Connect beside;
};

namespace latent {

/// `metric` times the cost of what `decoder` gives. The `hints` learn of any region that it forbids.
[[nodiscard]] std::shared_ptr<const Metric> with_own_cost(std::shared_ptr<const Metric> metric,
                                                          const std::shared_ptr<const Decoder>& decoder,
                                                          const OwnCost& cost, const SpaceParts& parts,
                                                          MetricHints& hints);

}  // namespace latent
}  // namespace geodesica
