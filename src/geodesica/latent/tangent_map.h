#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/core/parallel.h"
#include "geodesica/latent/backends/backend.h"
#include "geodesica/net/cpu/program.h"

namespace geodesica {

/// The metric of an embedding at single points, from its exact derivatives: M = Jᵀ·A·J.
class TangentMap {
 public:
  TangentMap(const Embedding& embedding, std::shared_ptr<const Backend> backend);

  /// As `Metric::tensors`, `Metric::apply` and `Metric::curvatures`.
  [[nodiscard]] Matrix tensors(ConstMatrixView points) const;
  [[nodiscard]] Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const;
  [[nodiscard]] Vector curvatures(ConstMatrixView points) const;

 private:
  /// The tensors from the columns of J, which must fit in memory together.
  [[nodiscard]] Matrix gram_matrices(ConstMatrixView points) const;

  std::shared_ptr<const Backend> backend_;
  net::Graph map_;
  net::Value vector_;
  net::Values steps_;    ///< J·vector
  net::Values lowered_;  ///< A·J·vector
  Lazy<net::Program> forward_;
  Lazy<Backend::Function> round_trip_;
  Lazy<Backend::Function> derivatives_;
};

}  // namespace geodesica
