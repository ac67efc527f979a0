#pragma once

#include "geodesica/core/progress.h"
#include "geodesica/hierarchy/hierarchy.h"

namespace geodesica {

/// The first two are one space in two charts. A translational model scores ‖child + translation − parent‖.
enum class HierarchyGeometry : std::uint8_t { poincare, lorentz, euclidean, translational };
/// In the order of the values.
[[nodiscard]] const std::vector<std::string>& hierarchy_geometry_names();

struct HierarchyScore {
  double mean_rank;
  double mean_average_precision;
  Index pairs;
};

struct Match {
  std::int32_t node;
  double distance;
};

/// A hierarchy with a point for each node.
struct HierarchyModel {
  Hierarchy hierarchy;
  bool closed = true;  ///< Whether it was trained on the closure of the links.
  HierarchyGeometry geometry = HierarchyGeometry::poincare;
  Matrix vectors;  ///< (nodes, dim); for both hyperbolic geometries, in the Poincaré ball.
  RowVector translation;
  std::vector<std::string> labels;  ///< None, or a class for each node, by which its picture is coloured.

  /// A folder in the format of docs/formats.md.
  [[nodiscard]] static HierarchyModel load(const std::filesystem::path& folder);
  /// Writes such a folder, as a whole or not at all.
  void save(const std::filesystem::path& folder) const;
  /// Throws what `save` would for this name.
  static void require_output(const std::filesystem::path& folder);
  /// Writes word2vec text. Blanks in names become '_', and it is an error if two names then clash.
  void export_text(const std::filesystem::path& file) const;

  /// Whether the geometry is `poincare` or `lorentz`.
  [[nodiscard]] bool is_hyperbolic() const { return geometry <= HierarchyGeometry::lorentz; }
  /// The vectors in the geometry's own chart, as its closed form takes them.
  [[nodiscard]] Matrix points() const;
  /// Throws InputError, with the nearest spelling, for an unknown name.
  [[nodiscard]] std::int32_t node(const std::string& name) const;
  /// Between two nodes, by their numbers. Their order matters only in a translational model.
  [[nodiscard]] double distance(std::int32_t child, std::int32_t parent) const;
  /// The distance from the origin; in a translational model, how far against the translation the node lies.
  [[nodiscard]] double depth(std::int32_t node) const;
  /// Higher if `parent` is likelier an ancestor: minus the distance, and a penalty if it lies deeper.
  [[nodiscard]] double is_a(std::int32_t child, std::int32_t parent) const;
  /// The nearest other nodes; with `above`, only those that lie less deep, which are the likely ancestors.
  [[nodiscard]] std::vector<Match> nearest(std::int32_t node, Index count, bool above = false) const;

  /// Ranks each ancestor of each node among the nodes that are no ancestors. Ties count against it. With `held_out`,
  /// only those pairs are ranked.
  [[nodiscard]] HierarchyScore score(const Hierarchy* held_out = nullptr, const Progress& progress = {}) const;
};

enum class HierarchyOptimizer : std::uint8_t {
  automatic,  ///< `polar` for a hyperbolic geometry, else `adam`.
  polar,      ///< Adam on the radius; on the direction, steps in proportion to the distances that matter to the node.
  adam,       ///< Riemannian Adam (Bécigneul and Ganea, 2019).
  sgd,        ///< Riemannian SGD (Bonnabel, 2013).
};
/// In the order of the values.
[[nodiscard]] const std::vector<std::string>& hierarchy_optimizer_names();

/// A 0 stands for a choice that suits the other options.
struct HierarchyOptions {
  Index dim = 10;
  HierarchyGeometry geometry = HierarchyGeometry::poincare;
  HierarchyOptimizer optimizer = HierarchyOptimizer::automatic;
  bool closure = true;
  bool random_start = false;
  Index epochs = 0;
  Index burn_in = 10;  ///< Epochs at a tenth of the rate.
  Index negatives = 50;
  double learning_rate = 0;
  std::uint64_t seed = 0;
  /// If given, its nodes stay where they are, its links are kept, and it sets the geometry and the dimension.
  const HierarchyModel* extend = nullptr;
  /// A folder for the state of the run, from which the same run goes on.
  std::filesystem::path checkpoint;
  std::function<void(Index epoch, Index epochs, double loss)> progress;
};

struct HierarchyFit {
  HierarchyModel model;
  Index pairs;  ///< Of a node and an ancestor, or a parent if there is no closure.
  Index epochs;
  double loss;
};

/// Finds a point for each node, so that its ancestors are the nearest to it. Throws InputError for a cycle in a
/// closure.
[[nodiscard]] HierarchyFit fit_hierarchy(const Hierarchy& links, const HierarchyOptions& given = {});

}  // namespace geodesica
