#pragma once

#include "geodesica/core/parallel.h"
#include "geodesica/latent/backends/backend.h"
#include "geodesica/latent/tangent_map.h"

namespace geodesica {

/// The metric that an embedding gives its latent space. Lines are measured by the chords between their embedded
/// nodes, so one forward and one adjoint pass give the energy and its gradient, in any dimension.
class PullBack final : public Metric {
 public:
  explicit PullBack(Embedding embedding, std::shared_ptr<const Backend> backend = cpu_backend())
      : embedding_(std::move(embedding)), backend_(std::move(backend)), tangents_(embedding_, backend_) {}

  [[nodiscard]] Index dim() const override { return embedding_.map.inputs[0]->size; }
  [[nodiscard]] bool has_draft() const override { return chords().has_draft(); }
  [[nodiscard]] bool chords_are_bounds() const override { return !embedding_.form; }
  void measure(std::span<Polyline* const> lines) const override { measure_lines(chords(), lines); }
  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override { return tangents_.tensors(points); }
  [[nodiscard]] Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const override {
    return tangents_.apply(points, vectors);
  }
  [[nodiscard]] Vector curvatures(ConstMatrixView points) const override { return tangents_.curvatures(points); }
  [[nodiscard]] Vector link_energies(ConstMatrixView points, std::span<const Link> links) const override {
    return chords().link_energies(points, links);
  }

 private:
  [[nodiscard]] const ChordEngine& chords() const {
    return chords_.get([&] { return backend_->chords(embedding_); });
  }

  Embedding embedding_;
  std::shared_ptr<const Backend> backend_;
  TangentMap tangents_;
  Lazy<ChordEngine> chords_;
};

}  // namespace geodesica
