#pragma once

#include "geodesica/latent/backends/backend.h"

namespace geodesica {

/// Chords that another framework measures, a batch at a time: a user's own decoder, or a graph on a device.
class RemoteChords final : public ChordEngine {
 public:
  struct Pass {
    Vector energies;  ///< For each link.
    /// The gradient of Σ weights·energies in the points. It may be called once, if it was asked for.
    std::function<Matrix(const Vector& weights)> gradient;
  };
  /// No `links` stands for those from each point to the next.
  using Forward = std::function<Pass(const Matrix& points, const IndexMatrix& links, bool wants_gradient)>;

  /// `extent` is that of the latent space, which says how much float32 rounds a point.
  RemoteChords(Forward forward, Index block_rows, double extent);

  [[nodiscard]] Index block_rows() const override { return block_rows_; }
  void measure(std::span<Stretch> block, Index threads) const override;
  [[nodiscard]] Vector link_energies(ConstMatrixView points, std::span<const Link> links) const override;

 private:
  Forward forward_;
  Index block_rows_;
  double extent_;
};

}  // namespace geodesica
