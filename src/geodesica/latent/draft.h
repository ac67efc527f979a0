#pragma once

#include <string>

#include "geodesica/core/matrix.h"
#include "geodesica/core/progress.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::latent {

/// An ONNX model that gives roughly the pictures of a costly convolutional decoder: its first layers, and a linear head
/// that is fitted among two or more codes. Empty if the decoder is cheap, or held-out pictures show a poor fit.
[[nodiscard]] std::string fit_draft(const net::Graph& decoder, const Matrix& codes, std::uint64_t seed,
                                    const Progress& progress = {});

}  // namespace geodesica::latent
