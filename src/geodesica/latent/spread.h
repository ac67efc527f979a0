#pragma once

#include "geodesica/latent/decoder.h"

namespace geodesica::latent {

/// From a code and its mean to a standard deviation, which is about the decoder's error among the data and rises
/// steeply away from it. With a `pooling`, the decoder is the pooled one, and the data is brought to its size. `units`
/// are those of the space.
[[nodiscard]] net::Graph fit_std(const Decoder& decoder, const Matrix& codes, const io::Dataset& data,
                                 const std::optional<Pooling>& pooling, std::uint64_t seed,
                                 const RowVector& units = {});

/// The same for the mean before that pooling.
[[nodiscard]] net::Graph at_full_size(const net::Graph& std, const std::optional<Pooling>& pooling);

/// The ONNX model with that as its second output.
[[nodiscard]] std::string with_std(const std::string& model, const net::Graph& std);

/// Fits one to each of the decoders that has none, and gives the last.
std::optional<net::Graph> add_stds(SpaceParts& parts, const io::Dataset& data, std::uint64_t seed);

}  // namespace geodesica::latent
