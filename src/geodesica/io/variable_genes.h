#pragma once

#include "geodesica/io/annotated.h"

namespace geodesica::io {

/// The sums of a layer's rows and columns.
struct Totals {
  Vector cells;
  Vector genes;
};

/// For each gene, how far log(variance / mean) at one depth lies above that of the genes with a like mean, in their
/// standard deviations (Satija et al., 2015). This is scanpy's default. A gene that does not vary gets −∞.
[[nodiscard]] Vector excess_dispersions(const Layer& layer, const Totals& totals);

/// The plain variances, for values that are no counts.
[[nodiscard]] Vector plain_variances(const Layer& layer, const Totals& totals);

}  // namespace geodesica::io
