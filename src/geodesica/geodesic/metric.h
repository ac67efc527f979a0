#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "geodesica/core/matrix.h"

namespace geodesica {

/// A request to measure a chain of straight segments, and its answer.
struct Polyline {
  Matrix nodes;            ///< (segments + 1, dim)
  Vector weights;          ///< One for each segment; empty if no gradient is wanted.
  bool free_ends = false;  ///< Whether the gradient is wanted at the first and last node too.
  bool balances = false;   ///< Whether `record` adjusts the weights.
  bool draft = false;      ///< Whether the metric's draft answers. The memo must be filled already.

  /// Each segment's squared length, by a rule that is symmetric and exact in the limit of short segments.
  /// NaN where the metric is not defined.
  Vector energies;
  Matrix gradient;  ///< Of Σ weights·energies, in the shape of `nodes`.
  /// If set, it becomes the relative error that rounding leaves in a typical segment's length.
  std::optional<double> rounding;

  /// What the metric has worked out for the two ends. Clear it when they move.
  std::array<std::vector<float>, 2> memo;

  /// What a tether adds to each energy once the metric has answered; empty if there is none.
  Vector tether;

  /// One fewer than the nodes.
  [[nodiscard]] Index segments() const { return nodes.rows() - 1; }

  /// How a metric stores an energy, before it reads that segment's weight. Balanced weights are inverse lengths,
  /// so that the gradient is twice that of the line's length.
  void record(Index segment, double energy);
};

/// A straight segment between two rows of a matrix of points.
struct Link {
  Index from;
  Index to;
};

/// A Riemannian metric M(z), as the solvers see it. Calls come from one thread at a time, in large batches.
/// No result may depend on what else is in its batch.
class Metric {
 public:
  virtual ~Metric() = default;

  /// The number of coordinates of a point z.
  [[nodiscard]] virtual Index dim() const = 0;

  /// Whether lines can be measured faster and less exactly. How much less is for the caller to find out.
  [[nodiscard]] virtual bool has_draft() const { return false; }

  /// Whether no path between two points is shorter than their chord, as under a decoder into a flat space.
  [[nodiscard]] virtual bool chords_are_bounds() const { return false; }

  /// Fills in the answers.
  virtual void measure(std::span<Polyline* const> lines) const = 0;

  /// M at each point, as (points, dim·dim); NaN outside the metric's domain.
  [[nodiscard]] virtual Matrix tensors(ConstMatrixView points) const = 0;

  /// M(point)·vector for each row.
  [[nodiscard]] virtual Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const;

  /// In two dimensions, the Gaussian curvature at each point from exact derivatives of M. Empty if there are none.
  [[nodiscard]] virtual Vector curvatures(ConstMatrixView /*points*/) const { return {}; }

  /// The energy of each link. A metric overrides this to visit each point once; it may count on links that are
  /// near each other in the list sharing their points.
  [[nodiscard]] virtual Vector link_energies(ConstMatrixView points, std::span<const Link> links) const;
};

/// What the solvers cannot learn from a metric by measuring it.
struct MetricHints {
  /// It is called when the metric is first needed.
  using Maker = std::function<std::shared_ptr<const Metric>()>;

  /// The change of the decoder's mean alone, without steering or σ. Empty if the metric is that.
  Maker outputs;
  /// A metric that is not finite on any segment that enters a keep-out. Empty if there is none.
  Maker keep_outs;
  /// The steering that a route along the codes obeys, without the walls around them. Empty for the whole metric.
  Maker wishes;
  /// A much cheaper metric that is roughly the same, on which paths are solved first; and its own hints. Or none.
  Maker stand_in;
  std::shared_ptr<const MetricHints> stand_in_hints;
  /// Whether the decoder has steps in it, and so must be tested for a quantizer.
  bool may_jump = false;
  /// Whether the decoder is a large generator, so that each pass counts.
  bool is_large = false;
  bool is_steered = false;
  /// Whether lengths are in units of the noise of counts.
  bool measures_counts = false;
  /// Whether it has costs that a grid can miss, and that only a whole segment shows.
  bool has_narrow_costs = false;
  /// What makes steps long away from the codes.
  enum class Wall : std::uint8_t { none, noise, nearness };
  Wall wall = Wall::none;
  /// The most codes that may be decoded to find a first guess along them.
  Index route_codes = 0;
  /// Where the graph of all codes may be kept from one run to the next. Empty for nowhere.
  std::filesystem::path graph_folder;
};

/// The sum of a measured line's chords.
[[nodiscard]] inline double chord_sum(const Polyline& line) { return line.energies.cwiseSqrt().sum(); }

/// Row `row` of the result of `Metric::tensors`, as a square matrix.
[[nodiscard]] Eigen::Map<const Matrix> tensor_at(const Matrix& tensors, Index row);

/// The chord from each of `a` to each of `b`. All of `a` are held decoded, so it should be the fewer.
[[nodiscard]] Matrix chords_between(const Metric& metric, ConstMatrixView a, ConstMatrixView b);

/// Measures lines that lie side by side.
void measure_all(const Metric& metric, std::span<Polyline> lines);

}  // namespace geodesica
