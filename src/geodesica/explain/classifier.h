#pragma once

#include <filesystem>
#include <memory>

#include "geodesica/core/matrix.h"
#include "geodesica/core/progress.h"
#include "geodesica/io/data_file.h"
#include "geodesica/net/training_options.h"

namespace geodesica {

/// A 0 stands for the model's own choice.
struct ClassifierOptions {
  /// The weight of the class term, against −log p(x) for each value. Larger is more accurate, and less of a density.
  double beta = 1;
  Index blocks = 0;
  Index hidden = 0;
  TrainingOptions training;
  bool keep_data = false;  ///< Whether heat maps weigh a row against rows of the data, which `save` then stores.
};

struct Prediction {
  Matrix log_posteriors;  ///< (rows, classes)
  Vector log_likelihoods;
  /// How many robust standard deviations each log-likelihood lies from those of the training data, to either side.
  Vector outlier_scores;
};

/// A flow to latents that form one unit Gaussian for each class (Ardizzone et al., 2020). Bayes' rule classifies.
class Classifier {
 public:
  /// Trains with the information-bottleneck loss. Images get convolutions.
  [[nodiscard]] static std::pair<Classifier, TrainingReport> fit(const io::Data& given,
                                                                 const ClassifierOptions& options = {});

  /// A folder in the format of docs/formats.md. Its classifier.onnx gives probabilities, and can steer paths.
  [[nodiscard]] static Classifier load(const std::filesystem::path& folder);
  /// Writes such a folder, as a whole or not at all.
  void save(const std::filesystem::path& folder) const;
  /// Throws what `save` would for this name.
  static void require_output(const std::filesystem::path& folder);

  /// The labels, in the order of the columns of a prediction.
  [[nodiscard]] const std::vector<std::string>& classes() const;
  /// Of a row of the data.
  [[nodiscard]] const Shape& shape() const;
  /// The columns of the data, if it was a table with a header.
  [[nodiscard]] const io::Schema& schema() const;
  /// Of a heat map: (height, width) for images, else one entry for each value of a row.
  [[nodiscard]] const Shape& positions() const;

  /// The probabilities of the classes for each row, and how unusual it is.
  [[nodiscard]] Prediction predict(const io::Dataset& data, const Progress& progress = {}) const;

  /// (rows, classes, positions…): what each position says for the class and against its rivals, plus an even share of
  /// the rest, so that a map sums to the class's log posterior. For a table, that is the column's Shapley value.
  [[nodiscard]] Array heat_maps(const io::Dataset& given, const Progress& progress = {}) const;

  /// Whether this is a table's classifier from a folder before format 3, whose maps have latents in place of columns.
  [[nodiscard]] bool maps_latents() const;

  struct Parts;

 private:
  explicit Classifier(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  std::shared_ptr<const Parts> parts_;
};

}  // namespace geodesica
