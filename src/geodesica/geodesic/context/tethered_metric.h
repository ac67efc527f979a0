#pragma once

#include <functional>

#include "geodesica/geodesic/context/code_region.h"
#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// Half the mean squared chord between random codes. For a plain decoder, that is the total variance of its outputs.
[[nodiscard]] double decoded_variance(const Metric& metric, const CodeRegion& region);

/// How many times its energy under `plain` a short step at a code usually has.
[[nodiscard]] double usual_factor(const Metric& metric, const Metric& plain, const CodeRegion& region);

/// M + T, where the tether T = strength·precision makes every step cost something, and most where the codes vary least.
/// Without it, a path can gain by long detours through outputs that the decoder never learned.
class TetheredMetric final : public Metric {
 public:
  /// `strength` is first called when it is needed. The arguments must outlive this.
  TetheredMetric(const Metric& bare, const ConstantMetric& precision, std::function<double()> strength)
      : bare_(bare), precision_(precision), strength_(std::move(strength)) {}

  [[nodiscard]] Index dim() const override { return bare_.dim(); }
  [[nodiscard]] bool has_draft() const override { return bare_.has_draft(); }
  [[nodiscard]] bool chords_are_bounds() const override { return bare_.chords_are_bounds(); }
  void measure(std::span<Polyline* const> lines) const override;
  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override;
  [[nodiscard]] Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const override;
  [[nodiscard]] Vector link_energies(ConstMatrixView points, std::span<const Link> links) const override;

  /// stepᵀ·T·step for each segment of a polyline.
  [[nodiscard]] Vector tether_energies(const Matrix& nodes) const;

 private:
  const Metric& bare_;
  const ConstantMetric& precision_;
  std::function<double()> strength_;
};

}  // namespace geodesica
