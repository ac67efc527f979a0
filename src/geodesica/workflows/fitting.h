#pragma once

#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/models/fit.h"

namespace geodesica {

/// A fit as a user asks for it: by names, and with choices that are left to the data.
struct FitJob {
  std::optional<std::string> model;       ///< By default "vae"; or "ppca", for cells whose values are no counts.
  std::optional<std::string> likelihood;  ///< By default "gaussian"; or "negative-binomial", for the counts of cells.
  std::optional<double> beta;             ///< By default 1; or 4, for those.
  std::string latent = "flat";            ///< Or "hyperbolic" or "sphere".
  std::string architecture = "dense";     ///< Or "conv".
  std::string scale = "auto";             ///< Or "columns" or "common".
  double tether = default_tether;         ///< Of the new space.
  bool has_cells = false;                 ///< Whether the data is from an AnnData object, or a file of one.
  FitOptions options;                     ///< The rest. The fields above replace theirs.

  /// The options with those names, before the data is seen. Throws InputError for one that is unknown or out of range.
  [[nodiscard]] FitOptions named() const;
};

/// A trained space, and what was settled for it.
struct FittedSpace {
  Fit fit;
  FitOptions options;  ///< As they were used.
  Status status;       ///< Of the searches for the codes.
};

/// The whole of `geodesica fit`.
[[nodiscard]] FittedSpace run_fit_job(const io::Data& data, const FitJob& job);

}  // namespace geodesica
