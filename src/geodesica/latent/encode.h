#pragma once

#include "geodesica/latent/decoder.h"

namespace geodesica::latent {

/// The counts x, scaled to add up to `sum`.
[[nodiscard]] net::Value with_sum(const net::Value& x, const net::Value& sum);

/// The codes that `encoder` gives the rows of data. The error is the distance from a row to its decoded code; with
/// `any_depth`, after the row is scaled to the same sum.
[[nodiscard]] Rows encode(const net::Graph& encoder, const net::Graph& decoder, const io::Dataset& data,
                          const Progress& progress = {}, bool any_depth = false, const FloatMatrix& covariates = {});

/// For each row of data, the code whose mean times `white` is nearest to it, by L-BFGS from the nearest of `starts`.
/// The error is the distance that is left. `scales`, if not empty, divide the differences; a slight pull towards the
/// middle of the starts keeps codes from running off where the decoder is flat.
[[nodiscard]] Rows invert(const Decoder& decoder, double white, const io::Dataset& data, ConstMatrixView starts,
                          const RowVector& scales, const Progress& progress = {});

}  // namespace geodesica::latent
