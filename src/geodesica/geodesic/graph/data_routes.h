#pragma once

#include "geodesica/geodesic/context/solver_context.h"
#include "geodesica/io/path.h"

namespace geodesica {

/// Each code is joined to so many others.
inline constexpr Index joined_neighbors = 15;
/// The spacing at a code is the chord to its neighbour of this rank.
inline constexpr Index spacing_neighbors = 10;

/// Of links between `points`, which have these plain `chords`; NaN for one that enters a keep-out. `wishes` may be
/// null.
[[nodiscard]] Vector steered_lengths(const SolverContext& context, const Metric* wishes, const Matrix& points,
                                     std::span<const Link> links, const Vector& chords);

/// Routes on the graph of all distinct codes. A step between neighbours costs a power of its length in units of the
/// spacing there, so that many short steps are cheaper than a long one, in sparse data as in dense.
class DataRoutes {
 public:
  /// The context must outlive this. The folder is that of `stored_neighbors`.
  DataRoutes(const SolverContext& context, const Matrix& codes, const io::Path& graph_folder = {});

  /// A chain of codes between two points.
  struct Chain {
    Matrix nodes;  ///< With both ends. There are none if no chain joins them.
    std::vector<Index> codes;
  };
  /// The cheapest one for each pair.
  [[nodiscard]] std::vector<Chain> chains(ConstMatrixView from, ConstMatrixView to) const;
  /// Moves each code of a chain to the mean of those around it, and drops one that shares most of those with another.
  [[nodiscard]] Route centered(const Chain& chain) const;

 private:
  using Edges = std::vector<Graph::Edge>;

  [[nodiscard]] Graph join_codes(const io::Path& graph_folder);
  [[nodiscard]] double cost(double length, double spacing, double other_spacing) const;
  /// The edges from each point to its nearest codes.
  [[nodiscard]] std::vector<Edges> attach(ConstMatrixView points) const;
  [[nodiscard]] Chain chain(const Graph::Tree& tree, ConstRowView a, ConstRowView b, const Edges& sources,
                            const Edges& targets) const;

  const SolverContext& context_;
  const Metric& plain_;
  std::shared_ptr<const Metric> wishes_;
  Matrix points_;
  ConstantMetric flattening_;
  Matrix flat_;
  IndexMatrix nearest_;  ///< To each code by chord, with itself as the first.
  Vector spacings_;      ///< At each code, as a multiple of the usual one.
  double usual_spacing_ = 1;
  double usual_length_ = 1;  ///< Of an edge under the steering.
  Graph graph_;
};

}  // namespace geodesica
