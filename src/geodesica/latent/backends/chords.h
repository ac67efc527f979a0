#pragma once

#include "geodesica/latent/backends/backend.h"
#include "geodesica/net/cpu/program.h"

namespace geodesica {

/// Where each output of an embedding lies in memory, for one node.
using NodeOutputs = std::span<const float* const>;

/// One thread's means to measure the chords between embedded nodes, a batch at a time.
class Chords {
 public:
  /// `sizes` has one entry an output. `form` runs the `chord_stages`, and is null for Euclidean lengths.
  Chords(std::vector<Index> sizes, const net::Program* form, Index capacity);

  void clear();
  /// Returns the chord's number.
  Index add(NodeOutputs from, NodeOutputs to);
  /// Computes the energies.
  void run();
  void set_weight(Index chord, double weight) { weights_[chord] = static_cast<float>(weight); }
  /// Once each chord has its weight, computes what `pull` needs.
  void run_adjoint();

  [[nodiscard]] double energy(Index chord) const { return energies_[chord]; }

  /// The gradient of Σ weights·energies in one output of the node at which chord `before` ends and chord `after`
  /// starts. One of them may be `none`.
  void pull(Index before, Index after, size_t output, float* out) const;
  static constexpr Index none = -1;

 private:
  [[nodiscard]] const float* end(Index chord, size_t side, size_t output) const {
    return ends_[(2 * chord + side) * sizes_.size() + output];
  }

  std::vector<Index> sizes_;
  std::unique_ptr<net::Executor> form_;
  std::vector<const float*> ends_;
  std::vector<float> weights_;
  std::vector<double> energies_;
};

}  // namespace geodesica
