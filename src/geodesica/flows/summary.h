#pragma once

#include "geodesica/flows/chain.h"
#include "geodesica/flows/observed.h"

namespace geodesica::flows {

/// What a flow learns from an observation.
struct Features {
  Value given;       ///< The input, as `Observed` makes it.
  Value statistics;  ///< Fixed ones, in units of their spread.
  Value learned;
  Index sizes = 0;  ///< So many of the first statistics tell the number of members.
};

/// `some` holds warped observations.
[[nodiscard]] Features summarize(const Observed& form, const Matrix& some, Index width, Random& random);

/// Whether the observations are so long that layers on their values might learn the noise by heart.
[[nodiscard]] bool is_long(const Observed& form);
/// For those: layers on a few fixed statistics alone.
[[nodiscard]] Features summarize_briefly(const Observed& form, const Matrix& some, Index width, Random& random);

/// Subtracts the linear prediction from `statistics`, if that is not null, and whitens what is left. `x` and `known`
/// hold the chain's value and the statistics for some rows. Training thus starts from the best Gaussian. Its
/// spread depends on the first `sizes` statistics.
void add_regression(Chain& chain, const Value& statistics, Index sizes, const Matrix& x, const Matrix& known);

}  // namespace geodesica::flows
