#pragma once

// Where an embedding is computed. Its outputs and their chords stay there: only latent points, energies and latent
// gradients reach the solver.

#include <functional>
#include <memory>

#include "geodesica/geodesic/metric.h"
#include "geodesica/latent/embedding.h"

namespace geodesica {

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
  [[nodiscard]] bool wants_gradient() const { return line->weights.size() > 0; }
  void set_gradient(Index node, const RowVector& gradient) {
    if (node == first && first > 0) {
      spill = gradient;
    } else {
      line->gradient.row(node) = gradient;
    }
  }
};

/// Measures the chords between embedded points.
class ChordEngine {
 public:
  virtual ~ChordEngine() = default;

  /// The most nodes that one block may decode; at least 2.
  [[nodiscard]] virtual Index block_rows() const = 0;
  /// Whether several blocks may be measured at once, each on any thread.
  [[nodiscard]] virtual bool runs_side_by_side() const { return false; }
  [[nodiscard]] virtual bool has_draft() const { return false; }

  /// One forward pass, and an adjoint one if the stretches want a gradient: all do, or none. `threads` are free to
  /// help.
  virtual void measure(std::span<Stretch> block, Index threads) const = 0;
  /// As `Metric::link_energies`.
  [[nodiscard]] virtual Vector link_energies(ConstMatrixView points, std::span<const Link> links) const = 0;
};

/// As `Metric::measure`: cuts lines into stretches, and packs those into the engine's blocks.
void measure_lines(const ChordEngine& engine, std::span<Polyline* const> lines);

class Backend {
 public:
  /// From `rows` rows of each input to those of the output, all in the host's memory.
  using Function = std::function<void(const std::vector<const float*>& inputs, float* output, Index rows)>;

  virtual ~Backend() = default;

  /// Of a graph with one output.
  [[nodiscard]] virtual Function compile(const net::Graph& graph) const = 0;
  [[nodiscard]] virtual std::unique_ptr<ChordEngine> chords(const Embedding& embedding) const = 0;
};

/// This library's own kernels.
[[nodiscard]] const std::shared_ptr<const Backend>& cpu_backend();

/// The two stages that measure lines, and what they read.
struct StagedGraph {
  net::Values inputs;
  std::vector<net::Values> stages;
};

/// From z to the embedding's outputs; then from a cotangent of each to the gradient in z.
[[nodiscard]] StagedGraph map_stages(const Embedding& embedding);
/// From the outputs at a chord's start and at its end to its energy; then from a weight to the weighted gradient in
/// each of those. Nothing if lengths are Euclidean.
[[nodiscard]] std::optional<StagedGraph> chord_stages(const Embedding& embedding);

}  // namespace geodesica
