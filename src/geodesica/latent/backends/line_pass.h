#pragma once

#include "geodesica/latent/backends/chords.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {

/// An embedding, compiled for measuring lines on the CPU.
struct LinePrograms {
  explicit LinePrograms(const Embedding& embedding);

  /// Whether rows are so large that they are decoded one at a time, each on all threads.
  [[nodiscard]] bool streams() const { return block_rows == 1; }

  Index dim;
  std::vector<Index> sizes;           ///< Of the outputs.
  std::vector<size_t> stepped;        ///< The outputs whose steps count. The others are only factors on those.
  std::unique_ptr<net::Program> map;  ///< As `map_stages` and `chord_stages` give them.
  std::unique_ptr<net::Program> form;
  Index block_rows;
};

/// A forward and an adjoint pass over a block of stretches.
class LinePass {
 public:
  /// `map` is that of `programs`, or its draft.
  LinePass(const LinePrograms& programs, const net::Program& map);

  /// Unless the programs stream, the stretches' rows, and half their segments, fit one block.
  void measure(std::span<Stretch> stretches, Index threads);

  /// Writes the energy of each link. Each point is decoded once, as far as memory allows.
  void measure(ConstMatrixView points, std::span<const Link> links, double* energies);

 private:
  /// One row's outputs, or those in a memo. The result lives until `slot`, 0 to 2, is used again.
  NodeOutputs locate(size_t slot, const float* memo, Index row);
  /// Fills the memo of a line's end, and its `rounding` at the end of its first stretch.
  void note(const Stretch& stretch, Index node, NodeOutputs previous, NodeOutputs outputs);
  void add_chords(const Stretch& stretch, Index& row);
  void remember(std::vector<float>& memo, NodeOutputs node) const;
  void adjoint(std::span<Stretch> stretches, Index rows, Index threads);
  /// With two rows in memory: a node's adjoint pass follows the forward pass of the next.
  void stream(Stretch& stretch, Index threads);
  void set_input(Index row, ConstRowView point);

  const LinePrograms& programs_;
  const net::Program& program_;
  std::unique_ptr<net::Executor> map_;
  std::unique_ptr<net::Executor> previous_map_;  ///< While streaming, that of the node before.
  std::array<std::vector<float>, 3> recent_;     ///< And the outputs of the last nodes.
  Chords chords_;
  std::vector<const float*> nodes_;  ///< Room for the outputs of three nodes.
  double squared_steps_ = 0;
};

}  // namespace geodesica
