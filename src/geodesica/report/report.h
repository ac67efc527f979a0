#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "geodesica/counterfactual/counterfactual.h"
#include "geodesica/explain/classifier.h"
#include "geodesica/flows/flow.h"
#include "geodesica/hierarchy/model.h"
#include "geodesica/latent/space.h"
#include "geodesica/trajectory/branches.h"
#include "geodesica/trajectory/trends.h"

namespace geodesica {

namespace report {
struct Page;
}

struct ReportOptions {
  std::string title;
  /// The ends of the paths, one a row. Without any, a few codes are chosen that lie far apart.
  Matrix from;
  Matrix to;
  std::filesystem::path classifier;  ///< An ONNX model whose probabilities are shown along the paths.
  /// Among `report_layer_names`. By default all in two dimensions, and in more only those that are quick.
  std::optional<std::vector<std::string>> layers;
  std::uint64_t seed = 0;
  Progress progress;
  /// These change the picture of a space's map.
  Matrix color_by;         ///< (codes, 1): a number that colours each code, in place of its label.
  std::string color_name;  ///< What the legend calls it.
  Matrix embedding;        ///< (codes, 2): each code's place, such as a UMAP gives.
  Index thumbnails = 0;    ///< At most this many decoded codes are drawn at their places.
  /// For a flow: what the simulator gives for samples of the posterior, as `Flow::observations` arranges it.
  Matrix predicted;
};

/// What can be drawn on the map of a space.
[[nodiscard]] const std::vector<std::string>& report_layer_names();

/// A page to look at, and its pictures. docs/pages.md says what each kind shows.
class Report {
 public:
  /// A map of the codes, with paths under `metric` and their decoded frames.
  [[nodiscard]] static Report of_space(const Space& space, const AmbientMetric& metric = {},
                                       const ReportOptions& options = {});
  /// These read only the options' title, seed and progress, and a flow its predictions.
  [[nodiscard]] static Report of_hierarchy(const HierarchyModel& model, const ReportOptions& options = {});
  /// Without an observation, a flow that takes one is shown for its own, or else for a held-out simulation.
  [[nodiscard]] static Report of_flow(const Flow& flow, const Matrix& given = {}, const ReportOptions& options = {});
  /// The predictions and heat maps for rows of `data`.
  [[nodiscard]] static Report of_classifier(const Classifier& classifier, const io::Data& data,
                                            const ReportOptions& options = {});
  /// A panel for each of the `features`.
  [[nodiscard]] static Report of_trends(const Trends& trends, const std::vector<Index>& features,
                                        const ReportOptions& options = {});
  /// A panel for each of the `features`, with a curve for each branch.
  [[nodiscard]] static Report of_branches(const BranchTrends& trends, const std::vector<Index>& features,
                                          const ReportOptions& options = {});
  /// The same as a heat map.
  [[nodiscard]] static Report of_branch_heat(const BranchTrends& trends, const std::vector<Index>& features,
                                             const ReportOptions& options = {});
  /// `answers` are from `counterfactuals`, for that `probability`.
  [[nodiscard]] static Report of_counterfactuals(const Space& space, const std::vector<Counterfactual>& answers,
                                                 double probability = 0.5, const ReportOptions& options = {});

  /// One file that loads nothing else.
  [[nodiscard]] std::string html() const;
  /// The names that `svg`, `png` and `save` take.
  [[nodiscard]] std::vector<std::string> figures() const;
  /// One figure as SVG text. An empty name stands for the first.
  [[nodiscard]] std::string svg(const std::string& figure = {}) const;
  /// The same as the bytes of a PNG file.
  [[nodiscard]] std::string png(const std::string& figure = {}) const;
  /// The extension chooses among those three and PDF.
  void save(const std::filesystem::path& file, const std::string& figure = {}) const;
  /// Throws what `save` would for this name.
  static void require_output(const std::filesystem::path& file);

  /// How each solver ended whose result is shown.
  [[nodiscard]] const std::vector<std::pair<std::string, Status>>& results() const;

 private:
  explicit Report(report::Page page);

  std::shared_ptr<const report::Page> page_;
};

}  // namespace geodesica
