#pragma once

#include "geodesica/fitting/pca.h"
#include "geodesica/models/fit.h"
#include "geodesica/net/train/training.h"

namespace geodesica::models {

/// The data, and the units in which a model sees it.
struct Task {
  Task(const io::Data& all, const FitOptions& chosen);

  /// Between flat rows in the data's units and rows with a mean of 0 and a variance of about 1.
  [[nodiscard]] net::Value standardize(const net::Value& x) const;
  [[nodiscard]] net::Value restore(const net::Value& x) const;
  /// At most `count` rows, chosen at random and standardized.
  [[nodiscard]] FloatMatrix sample(Index count) const;
  /// What a checkpoint must share with this run.
  [[nodiscard]] std::string identity() const;

  const io::Dataset& given;  ///< With NaN for each missing value.
  io::Dataset data;          ///< With its column's mean there.
  const io::Schema& schema;
  const std::vector<std::string>& labels;
  const FloatMatrix& covariates;
  const FitOptions& options;
  Index size;
  Shape shape;  ///< Of a row; never empty.
  fitting::Moments moments;
  bool holds_pictures;  ///< Whether 255 would be white.
  bool is_picture;
  bool has_pixels;       ///< Whether all values share one range, as those of a picture do.
  bool is_mixed;         ///< Whether there may be categories or missing values.
  bool is_standardized;  ///< Whether `scales` are also the units of the space's lengths.
  bool has_common_scale;
  RowVector scales;
  double depth = 0;     ///< With size factors, that of the median row.
  Vector size_factors;  ///< None, or each row's depth over that.
};

[[nodiscard]] bool models_counts(const FitOptions& options);

/// Throws InputError for options out of range, and for data that is not finite.
void validate(const io::Data& data, const FitOptions& options);

/// What training gives.
struct Generator {
  SpaceParts parts;  ///< Without an encoder, its codes are where the search for the data's codes starts.
  TrainingReport training;
  bool wants_std = false;
  bool takes_covariates = false;  ///< Whether the encoder does.
  /// What it explains of held-out rows, as a share of what principal components do; NaN if that is unknown.
  double explained = std::nan("");
};

[[nodiscard]] Generator train_autoencoder(const Task& task);
[[nodiscard]] Generator train_wgan(const Task& task);
[[nodiscard]] Generator fit_ppca(const Task& task);
/// The same without its noise, and with latents that do nothing where the data has too few directions.
[[nodiscard]] Generator fit_principal_components(const Task& task);
[[nodiscard]] Generator train_gplvm(const Task& task);

/// The first `count` principal components of some rows, each times its standard deviation; 0 where there are no more.
[[nodiscard]] Matrix scaled_axes(const FloatMatrix& rows, Index count, std::uint64_t seed);

}  // namespace geodesica::models
