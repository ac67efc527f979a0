#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/core/parallel.h"
#include "geodesica/latent/embedding.h"
#include "geodesica/net/program.h"

namespace geodesica {

/// The metric of an embedding at single points, from its exact derivatives: M = Jᵀ·A·J.
class TangentMap {
 public:
  explicit TangentMap(const Embedding& embedding);

  /// As `Metric::tensors` and `Metric::apply`.
  [[nodiscard]] Matrix tensors(ConstMatrixView points) const;
  [[nodiscard]] Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const;

 private:
  /// The tensors from the columns of J, which must fit in memory together.
  [[nodiscard]] Matrix gram_matrices(ConstMatrixView points) const;

  net::Graph map_;
  net::Value vector_;
  net::Values steps_;    ///< J·vector
  net::Values lowered_;  ///< A·J·vector
  Lazy<net::Program> forward_;
  Lazy<net::Program> round_trip_;
};

}  // namespace geodesica
