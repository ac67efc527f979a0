#pragma once

#include "geodesica/flows/chain.h"
#include "geodesica/flows/flow.h"

namespace geodesica::flows {

/// What a flow learns from an observation.
struct Features {
  Value given;       ///< The input: one flat observation.
  Value statistics;  ///< Fixed ones, in units of their spread.
  Value learned;
};

[[nodiscard]] Features summarize(const io::Dataset& given, Summary kind, Index width, Random& random);

/// Subtracts the linear prediction from `statistics`, if that is not null, and whitens what is left. `x` and `known`
/// hold the chain's value and the statistics for some rows. Training thus starts from the best Gaussian.
void add_regression(Chain& chain, const Value& statistics, const Matrix& x, const Matrix& known);

}  // namespace geodesica::flows
