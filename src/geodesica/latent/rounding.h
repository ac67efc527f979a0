#pragma once

#include "geodesica/net/graph/graph.h"

namespace geodesica::latent {

[[nodiscard]] bool is_rounding(const net::Value& value);

/// A decoder's output without the rounding that ends it, as in a cast to pixels; the same value if there is none.
/// Rounded values have no slope, so a metric could not see them change.
[[nodiscard]] net::Value without_final_rounding(const net::Value& output);

}  // namespace geodesica::latent
