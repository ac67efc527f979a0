#pragma once

#include "geodesica/core/parallel.h"
#include "geodesica/latent/line_pass.h"
#include "geodesica/latent/tangent_map.h"

namespace geodesica {

/// The metric that an embedding gives its latent space. Lines are measured by the chords between their embedded
/// nodes, so one forward and one adjoint pass give the energy and its gradient, in any dimension.
class PullBack final : public Metric {
 public:
  explicit PullBack(Embedding embedding);

  [[nodiscard]] Index dim() const override { return embedding_.map.inputs[0]->size; }
  [[nodiscard]] bool has_draft() const override { return draft() != nullptr; }
  void measure(std::span<Polyline* const> lines) const override;
  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override;
  [[nodiscard]] Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const override;
  [[nodiscard]] Vector link_energies(ConstMatrixView points, std::span<const Link> links) const override;

 private:
  [[nodiscard]] const LinePrograms& programs() const;
  [[nodiscard]] const net::Program* draft() const;

  Embedding embedding_;
  TangentMap tangents_;
  Lazy<LinePrograms> programs_;
  Lazy<std::unique_ptr<net::Program>> draft_;
  WorkspacePool<LinePass> passes_;
  WorkspacePool<LinePass> draft_passes_;
};

}  // namespace geodesica
