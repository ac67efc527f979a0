#include "geodesica/ambient/ambient_form.h"

#include <algorithm>

#include "geodesica/core/algebra.h"
#include "geodesica/core/points.h"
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
    : noise(noise_rule(metric.fitted())), size_(size) {
  const io::Settings& fitted = metric.fitted();
  if (const Index own = fitted.integer("size", 1, max_elements, size); own != size) {
    throw InputError("{}: the metric is for points of {} values, but the decoder gives {}; fit it on this space",
                     fitted.place("size"), own, size);
  }
  if (fitted.has("projection")) projection_ = fitted.rows("projection", size);
  if (noise == Noise::sampled) {
    draws = fitted.integer("draws", 1, 256);
    seed = fitted.integer("seed", 0, 1'000'000'000);
  }
  const Index dim = projects() ? projection_.rows() : size;
  for (const io::Settings& term : fitted.tables("term")) {
    const TermKind& kind = kind_of(term);
    const Matrix view = term.has("view") ? term.rows("view", dim) : Matrix();
    terms_.push_back(
        {kind.read(term, view.size() > 0 ? view.rows() : dim), term.number("weight"), kind.multiplies, view});
  }
  if (!projects() && !has_terms()) weights_ = units.cwiseInverse();
}

double AmbientForm::convert(const Units& units) {
  if (units.plain() || !has_terms()) return units.unit;
  const Matrix whole = units.origin.size() > 0 ? units.origin : RowVector::Zero(size_);
  const Matrix projected = in_view(whole, projection_);
  double largest = 0;
  for (auto& [term, weight, multiplies, view] : terms_) {
    const double taken_out =
        term->convert(term->input_kind() == Term::Input::point ? whole : in_view(projected, view), units.unit);
    if (!multiplies) largest = std::max(largest, weight *= taken_out);
  }
  if (!(largest > 0)) return units.unit;
  for (Weighted& each : terms_) each.weight /= each.multiplies ? 1 : largest;
  return units.unit * std::sqrt(largest);
}

AmbientForm AmbientForm::after_projection() && {
  size_ = std::exchange(projection_, {}).rows();
  noise = Noise::relaxed;
  return std::move(*this);
}

bool AmbientForm::sees_points() const {
  return std::ranges::any_of(terms_,
                             [](const Weighted& each) { return each.term->input_kind() == Term::Input::point; });
}

bool AmbientForm::has_narrow_terms() const { return std::ranges::any_of(terms_, &Weighted::narrow); }

Matrix AmbientForm::views() const {
  if (has_narrow_terms()) return {};
  Matrix all(0, projects() ? projection_.rows() : size_);
  for (const Weighted& each : terms_) {
    if (each.view.size() > 0) all = stack_rows(all, each.view);
    if (each.view.size() == 0 && each.term->input_kind() != Term::Input::nothing) return {};
  }
  return all;
}

Value AmbientForm::scale_along_views(const Value& coordinates) const {
  Index first = 0;
  const auto part = [&](const Weighted& each) {
    const Index count = each.view.rows();
    return each.term->at(
        {.projected = count > 0 ? net::slice(coordinates, 0, std::exchange(first, first + count), count) : nullptr});
  };
  return sum(part).scale;
}

double AmbientForm::plain_length(const RowVector& direction) const {
  return weights_.size() > 0 ? direction.cwiseProduct(weights_).norm() : in_view(direction, projection_).norm();
}

Value AmbientForm::project(const Value& x) const {
  if (weights_.size() > 0) return net::flatten(x) * net::as_values(weights_);
  return projects() ? net::dense(net::flatten(x), as_constant(projection_), true) : net::flatten(x);
}

LocalTensor Segment::mean(LocalTensor tensor) const {
  if (tensor.scale && !tensor.scale->constant) tensor.scale = middle(tensor.scale);
  if (tensor.diagonal) tensor.diagonal = middle(tensor.diagonal);
  for (LocalTensor::Blend& blend : tensor.blends) blend.weights = middle(blend.weights);
  for (auto& map : tensor.maps) map.weight = map.weight->constant ? map.weight : middle(map.weight);
  return tensor;
}

Place AmbientForm::Weighted::seen(Place place) const {
  if (view.size() > 0) place.projected = net::dense(place.projected, as_constant(view), true);
  return place;
}

LocalTensor AmbientForm::at(const Place& place) const {
  return sum([&](const Weighted& each) { return each.term->at(each.seen(place)); });
}

LocalTensor AmbientForm::along(const Place& place, const Segment& segment) const {
  if (!has_narrow_terms()) return segment.mean(at(place));
  return sum([&](const Weighted& each) -> LocalTensor {
    if (each.narrow() == nullptr) return segment.mean(each.term->at(each.seen(place)));
    const Value x = each.narrow()->coordinates(each.seen(place));
    return {.scale = each.narrow()->across(segment.middle(x), segment.span(x))};
  });
}

LocalTensor AmbientForm::sum(const std::function<LocalTensor(const Weighted&)>& part_of) const {
  Value logs;
  std::vector<std::pair<LocalTensor, double>> added;
  for (const Weighted& each : terms_) {
    LocalTensor part = part_of(each);
    if (each.multiplies) {
      net::accumulate(logs, net::map(net::Function::log, part.scale) * net::scalar(each.weight));
    } else {
      added.emplace_back(std::move(part), each.weight);
    }
  }
  const Value factor = logs ? net::map(net::Function::exp, logs) : net::scalar(1);
  LocalTensor whole{.scale = added.empty() ? factor : nullptr};
  for (const auto& [part, share] : added) {
    const Value weight = factor * net::scalar(share);
    for (const LocalTensor::Map& map : part.maps) whole.maps.push_back({map.values, map.weight * weight});
    if (part.scale) net::accumulate(whole.scale, part.scale * weight);
    if (part.diagonal) net::accumulate(whole.diagonal, part.diagonal * weight);
    for (const auto& [weights, factors] : part.blends) whole.blends.push_back({weights * weight, factors});
  }
  return whole;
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
