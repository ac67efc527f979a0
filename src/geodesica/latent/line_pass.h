#pragma once

#include "geodesica/latent/chords.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {

/// An embedding, compiled for measuring lines.
struct LinePrograms {
  explicit LinePrograms(const Embedding& embedding);

  Index dim;
  std::vector<Index> sizes;           ///< Of the outputs.
  std::unique_ptr<net::Program> map;  ///< The outputs; then the adjoint of one cotangent for each.
  std::unique_ptr<net::Program> form;
  Index block_rows;
};

/// The nodes `first` to `last` of a line. A line that is too long for one block is cut into stretches that share
/// their end nodes.
struct Stretch {
  Polyline* line;
  Index first;
  Index last;
  bool knows_first;  ///< Whether the line's memo stands in for that node.
  bool knows_last;
  RowVector spill;  ///< The share of the gradient at `first`, if another stretch ends there.

  [[nodiscard]] Index first_decoded() const { return first + (knows_first ? 1 : 0); }
  [[nodiscard]] Index last_decoded() const { return last - (knows_last ? 1 : 0); }
  [[nodiscard]] Index rows() const { return last_decoded() - first_decoded() + 1; }
};

/// A forward and an adjoint pass over a block of stretches.
class LinePass {
 public:
  /// `map` is that of `programs`, or its draft.
  LinePass(const LinePrograms& programs, const net::Program& map);

  /// Either all stretches want a gradient or none does. Their rows, and half their segments, fit one block.
  void measure(std::span<Stretch> stretches, Index threads);

  /// Writes the energy of each link, decoding each point once.
  void measure(ConstMatrixView points, std::span<const Link> links, double* energies);

 private:
  /// One row's outputs, or those in a memo. The result lives until `slot`, 0 or 1, is used again.
  NodeOutputs locate(size_t slot, const float* memo, Index row);
  void add_chords(const Stretch& stretch, Index& row);
  void remember(std::vector<float>& memo, NodeOutputs node) const;
  void adjoint(std::span<Stretch> stretches, Index rows, Index threads);
  void set_input(Index row, ConstRowView point);

  const LinePrograms& programs_;
  std::unique_ptr<net::Executor> map_;
  Chords chords_;
  std::vector<const float*> nodes_;  ///< Room for the outputs of two nodes.
};

}  // namespace geodesica
