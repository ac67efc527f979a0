#pragma once

#include "geodesica/ambient/ambient_metric.h"
#include "geodesica/ambient/term.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::ambient {

/// How a decoder's standard deviation enters the metric.
enum class Noise : std::uint8_t {
  relaxed,  ///< σ is projected and measured like the mean (Eq. 9).
  exact,    ///< σ is measured by diag(PᵀAP), which is the expectation at fixed A.
  sampled,  ///< The mean over fixed draws of μ + ε⊙σ (Eq. 8).
  none,     ///< Only the mean counts.
};
[[nodiscard]] Noise noise_rule(const io::Settings& recipe);

[[nodiscard]] const TermKind& kind_of(const io::Settings& term);

/// A fitted metric as expressions.
class AmbientForm {
 public:
  /// Throws InputError if the metric was fitted for points of another size. A space's `units` divide its values, unless
  /// the metric has terms or a projection: those were fitted in them.
  AmbientForm(const AmbientMetric& metric, Index size, const RowVector& units = {});

  [[nodiscard]] bool projects() const { return projection_.size() > 0; }
  [[nodiscard]] bool has_terms() const { return !terms_.empty(); }

  /// Flat, in the recipe's space.
  [[nodiscard]] net::Value project(const net::Value& x) const;
  [[nodiscard]] LocalTensor at(const Place& place) const;

  /// stepᵀ·A·step without the tensor's maps, for a step in the recipe's space. Null if there is nothing else.
  [[nodiscard]] static net::Value squared_length(const LocalTensor& tensor, const net::Value& step);
  /// stepᵀ·diag(PᵀAP)·step, for a step in data space.
  [[nodiscard]] net::Value diagonal_length(const LocalTensor& tensor, const net::Value& step) const;

 private:
  Matrix projection_;
  RowVector weights_;  ///< In place of a diagonal projection.
  io::Settings::List terms_;
};

}  // namespace geodesica::ambient
