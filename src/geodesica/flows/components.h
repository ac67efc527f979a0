#pragma once

#include "geodesica/flows/chain.h"

namespace geodesica::flows {

/// A few fixed statistics of a long, flat observation x: its principal components that stand above the noise, and then
/// the level and the correlation of what they leave. `some` holds observations, whose steps have `channels` values.
[[nodiscard]] Value signal_and_noise(const Value& x, const Matrix& some, Index channels);

}  // namespace geodesica::flows
