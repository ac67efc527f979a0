#pragma once

#include "geodesica/ambient/ambient_metric.h"
#include "geodesica/ambient/term.h"
#include "geodesica/ambient/units.h"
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

/// How a value at the nodes of a curve enters the length of a segment.
struct Segment {
  std::function<net::Value(const net::Value&)> middle;  ///< The mean of its two ends.
  std::function<net::Value(const net::Value&)> span;    ///< Their difference, or 0 where a tensor is wanted.

  [[nodiscard]] LocalTensor mean(LocalTensor tensor) const;
};

/// A fitted metric, read from its stored form, as expressions.
class AmbientForm {
 public:
  /// Throws InputError if the metric was fitted for points of another size. A space's `units` divide its values, unless
  /// the metric has terms or a projection: those were fitted in them.
  AmbientForm(const AmbientMetric& metric, Index size, const RowVector& units = {});

  /// From now on it takes points in those units. Gives what a length of 1 then stands for.
  double convert(const Units& units);
  /// The same terms for points that are projected already, with the usual rule for noise.
  [[nodiscard]] AmbientForm after_projection() &&;

  [[nodiscard]] const Matrix& projection() const { return projection_; }
  /// Whether a term needs the point itself, and not only its projection.
  [[nodiscard]] bool sees_points() const;
  [[nodiscard]] bool has_narrow_terms() const;
  /// If the terms look along a few axes alone, those of each below the last; else none.
  [[nodiscard]] Matrix views() const;
  /// The scale of such terms, from the coordinates along those axes.
  [[nodiscard]] net::Value scale_along_views(const net::Value& coordinates) const;

  [[nodiscard]] bool projects() const { return projection_.size() > 0; }
  /// The length of a step along `direction`, in data space, if the metric is plain.
  [[nodiscard]] double plain_length(const RowVector& direction) const;
  [[nodiscard]] bool has_terms() const { return !terms_.empty(); }

  /// Flat, in the recipe's space.
  [[nodiscard]] net::Value project(const net::Value& x) const;
  [[nodiscard]] LocalTensor at(const Place& place) const;
  /// On a segment between two such places.
  [[nodiscard]] LocalTensor along(const Place& place, const Segment& segment) const;

  /// stepᵀ·A·step without the tensor's maps, for a step in the recipe's space. Null if there is nothing else.
  [[nodiscard]] static net::Value squared_length(const LocalTensor& tensor, const net::Value& step);
  /// stepᵀ·diag(PᵀAP)·step, for a step in data space.
  [[nodiscard]] net::Value diagonal_length(const LocalTensor& tensor, const net::Value& step) const;

  Noise noise;
  Index draws = 0;  ///< These two are for sampled noise.
  Index seed = 0;

 private:
  struct Weighted {
    std::unique_ptr<Term> term;
    double weight;
    bool multiplies;
    Matrix view;  ///< Empty, or the only axes along which it looks.

    [[nodiscard]] Place seen(Place place) const;
    [[nodiscard]] const NarrowTerm* narrow() const { return dynamic_cast<const NarrowTerm*>(term.get()); }
  };

  /// `part_of` is called for each term in turn.
  [[nodiscard]] LocalTensor sum(const std::function<LocalTensor(const Weighted&)>& part_of) const;

  Index size_;
  Matrix projection_;
  RowVector weights_;  ///< In place of a diagonal projection.
  std::vector<Weighted> terms_;
};

}  // namespace geodesica::ambient
