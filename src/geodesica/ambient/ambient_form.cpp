#include "geodesica/ambient/ambient_form.h"

#include <algorithm>

#include "geodesica/core/algebra.h"
#include "geodesica/net/graph/constants.h"

namespace geodesica::ambient {

using net::as_constant;
using net::Value;

Noise noise_rule(const io::Settings& recipe) {
  return static_cast<Noise>(recipe.choice("noise", {"relaxed", "exact", "sampled", "none"}));
}

const TermKind& kind_of(const io::Settings& term) {
  std::vector<std::string> names(term_kinds().size());
  std::ranges::transform(term_kinds(), names.begin(), &TermKind::name);
  if (!term.has("kind")) throw InputError("{}: the term has no kind; add one, such as kind = \"cost\"", term.place());
  return term_kinds()[term.choice("kind", names)];
}

AmbientForm::AmbientForm(const AmbientMetric& metric, Index size, const RowVector& units)
    : terms_(metric.fitted().tables("term")) {
  const io::Settings& fitted = metric.fitted();
  if (const Index own = fitted.integer("size", 1, max_elements, size); own != size) {
    throw InputError("{}: the metric is for points of {} values, but the decoder gives {}; fit it on this space",
                     fitted.place("size"), own, size);
  }
  if (fitted.has("projection")) projection_ = fitted.rows("projection", size);
  if (!projects() && !has_terms()) weights_ = units.cwiseInverse();
}

Value AmbientForm::project(const Value& x) const {
  if (weights_.size() > 0) return net::flatten(x) * net::as_values(weights_);
  return projects() ? net::dense(net::flatten(x), as_constant(projection_), true) : net::flatten(x);
}

LocalTensor AmbientForm::at(const Place& place) const {
  Value logs;
  for (const io::Settings& term : terms_) {
    if (!kind_of(term).multiplies) continue;
    const Value scale = kind_of(term).build(term, place).scale;
    net::accumulate(logs, net::map(net::Function::log, scale) * net::scalar(term.number("weight")));
  }
  const Value factor = logs ? net::map(net::Function::exp, logs) : net::scalar(1);
  const bool only_factors = std::ranges::all_of(terms_, [](const auto& term) { return kind_of(term).multiplies; });
  LocalTensor sum{.scale = only_factors ? factor : nullptr};
  for (const io::Settings& term : terms_) {
    if (kind_of(term).multiplies) continue;
    const Value weight = factor * net::scalar(term.number("weight"));
    const LocalTensor part = kind_of(term).build(term, place);
    for (const LocalTensor::Map& map : part.maps) sum.maps.push_back({map.values, map.weight * weight});
    if (part.scale) net::accumulate(sum.scale, part.scale * weight);
    if (part.diagonal) net::accumulate(sum.diagonal, part.diagonal * weight);
    for (const auto& [weights, factors] : part.blends) {
      if (factors.rows() % weights->size != 0)
        throw InputError("{}: this does not fit the centres; fit the metric again", term.place("factors"));
      sum.blends.push_back({weights * weight, factors});
    }
  }
  return sum;
}

Value AmbientForm::squared_length(const LocalTensor& tensor, const Value& step) {
  const Value squares = step * step;
  Value length;
  if (tensor.scale) length = net::total(squares) * tensor.scale;
  if (tensor.diagonal) net::accumulate(length, net::total(squares * tensor.diagonal));
  for (const auto& [weights, factors] : tensor.blends) {
    const Value images =
        net::reshape(net::dense(step, as_constant(factors), true), {weights->size, factors.rows() / weights->size});
    net::accumulate(length, net::total(net::flatten(net::sum(images * images, {1})) * weights));
  }
  return length;
}

Value AmbientForm::diagonal_length(const LocalTensor& tensor, const Value& step) const {
  if (weights_.size() > 0) return squared_length(tensor, project(step));
  const Value squares = step * step;
  const Value along_axes = projects() ? net::dense(squares, as_constant(projection_.cwiseAbs2()), true) : squares;
  Value length;
  if (tensor.scale) length = net::total(along_axes) * tensor.scale;
  if (tensor.diagonal) net::accumulate(length, net::total(along_axes * tensor.diagonal));
  for (const auto& [weights, factors] : tensor.blends) {
    const Index rank = factors.rows() / weights->size;
    Matrix diagonals(weights->size, step->size);
    for (Index k = 0; k < weights->size; ++k) {
      const Matrix factor = factors.middleRows(k * rank, rank);
      diagonals.row(k) = (projects() ? product(factor, projection_) : factor).colwise().squaredNorm();
    }
    net::accumulate(length, net::total(net::dense(squares, as_constant(diagonals), true) * weights));
  }
  return length;
}

}  // namespace geodesica::ambient
