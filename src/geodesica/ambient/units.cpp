#include "geodesica/ambient/units.h"

#include "geodesica/ambient/ambient_form.h"
#include "geodesica/core/algebra.h"
#include "geodesica/core/quantile.h"

namespace geodesica::ambient {
namespace {

/// An offset of this many spreads costs 6 of float32's 24 bits, which leaves a step of a hundredth of the spread 11.
constexpr double largest_offset = 64;
/// Derivatives of the terms hold fourth powers of a distance, and float32 ends at 2^±127.
constexpr int largest_exponent = 16;

}  // namespace

Units Units::of(const Matrix& points) {
  std::vector<double> gaps;
  for (Index i = 1; i < points.rows(); ++i) {
    const double gap = (points.row(i) - points.row(i - 1)).cwiseAbs().maxCoeff();
    if (gap > 0 && std::isfinite(gap)) gaps.push_back(gap);
  }
  if (gaps.empty() || !points.allFinite()) return {};
  const double spread = quantile(Eigen::Map<Vector>(gaps.data(), std::ssize(gaps)), 0.4);
  Units units;
  if (std::abs(std::ilogb(spread)) > largest_exponent) units.unit = std::ldexp(1, std::ilogb(spread));
  RowVector middle(points.cols());
  for (Index axis = 0; axis < middle.size(); ++axis) middle[axis] = median(points.col(axis));
  if (middle.cwiseAbs().maxCoeff() > largest_offset * spread) units.origin = middle;
  return units;
}

Converted in_units(const AmbientMetric& metric, const Units& units, Index size) {
  if (units.plain()) return {metric, 1};
  static_cast<void>(AmbientForm(metric, size));  // Refuses a metric for another size.
  io::Settings fitted = metric.fitted();
  Matrix origin = units.origin.size() > 0 ? units.origin : RowVector::Zero(size);
  if (fitted.has("projection")) origin = product(origin, fitted.rows("projection", size).transpose());
  io::Settings::List terms = fitted.tables("term");
  if (terms.empty()) return {metric, units.unit};

  Vector weights = Vector::Zero(terms.size());
  for (Index i = 0; io::Settings & term : terms) {
    const Matrix seen = term.has("view") ? product(origin, term.rows("view", origin.cols()).transpose()) : origin;
    const auto scale = [&](const char* key, Index columns, double factor) {
      if (term.has(key)) term.set(key, Matrix(term.rows(key, columns) * factor));
    };
    if (term.has("centers")) {
      const Matrix centers = term.rows("centers", seen.cols());
      term.set("centers", Matrix((centers.rowwise() - seen.row(0)) / units.unit));
      scale("bandwidths", centers.rows(), 1 / units.unit);
    }
    if (term.has("bandwidth")) term.set("bandwidth", term.number("bandwidth") / units.unit);
    scale("whiteners", seen.cols(), units.unit);
    const TermKind& kind = kind_of(term);
    const double taken_out = kind.rescale != nullptr ? kind.rescale(term, seen.cols(), units.unit) : 1;
    weights[i++] = kind.multiplies ? 0 : term.number("weight") * taken_out;
  }
  const double largest = weights.maxCoeff() > 0 ? weights.maxCoeff() : 1;
  for (size_t i = 0; i < terms.size(); ++i) {
    if (!kind_of(terms[i]).multiplies) terms[i].set("weight", weights[static_cast<Index>(i)] / largest);
  }
  fitted.set("term", terms);
  return {AmbientMetric::of_fitted(std::move(fitted)), units.unit * std::sqrt(largest)};
}

}  // namespace geodesica::ambient
