#pragma once

#include <optional>

#include "geodesica/latent/external.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::latent {

/// An ambient metric, split into what runs beside the decoder and what runs here.
struct ExternalForm {
  ExternalPlan plan;
  /// From the features at a link's two ends to the factor on its step; none if that is 1.
  std::optional<net::Graph> factor;
  bool sees_codes = false;  ///< Whether each point's code follows its features.
};

/// `std` may give σ from the code and the mean, for a decoder that has none of its own.
[[nodiscard]] ExternalForm split_metric(const ExternalShape& shape, const AmbientMetric& metric,
                                        const std::optional<net::Graph>& std = {});

/// `decoder` follows the form's plan.
[[nodiscard]] std::shared_ptr<const Metric> metric_of(const ExternalShape& shape, const ExternalForm& form,
                                                      const ExternalDecoder& decoder);

}  // namespace geodesica::latent
