#include "geodesica/net/onnx/site.h"

#include <algorithm>
#include <cmath>

#include "geodesica/net/graph/budget.h"

namespace geodesica::onnx {

const net::Value& Site::x(size_t i) const {
  if (i >= inputs.size() || !inputs[i]) throw InputError("input {} is missing; export the model again", i);
  return inputs[i];
}

const net::Value& Site::fixed(size_t i) const {
  if (!x(i)->constant) {
    throw InputError("input '{}' depends on the model's input, which is not supported; make it a constant",
                     node.inputs[i]);
  }
  return x(i);
}

void Site::require_last_digits() const {
  const auto inexact = [](float value) { return !(std::abs(value) <= net::max_exact_integer); };
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] && inputs[i]->constant && is_integer(type(i)) && std::ranges::any_of(*inputs[i]->constant, inexact))
      throw InputError("an integer is past the limit of {}; export with constant folding", net::max_exact_integer);
  }
}

Index Site::integer(std::string_view name, Index otherwise) const {
  const Shape values = integers(name);
  return values.empty() ? otherwise : values[0];
}

float Site::real(std::string_view name, float otherwise) const {
  const Attribute* attribute = find(name);
  return attribute != nullptr && !attribute->reals.empty() ? attribute->reals[0] : otherwise;
}

std::string Site::text(std::string_view name, std::string_view otherwise) const {
  const Attribute* attribute = find(name);
  return attribute != nullptr ? attribute->text : std::string(otherwise);
}

Shape Site::integers(std::string_view name, size_t i, Shape otherwise) const {
  // Exporters write "to the end" as 2⁶³ − 1. Clamping also keeps products of two of these from overflowing.
  constexpr Index limit = net::max_row_size * 2;
  Shape values = std::move(otherwise);
  if (const Attribute* attribute = find(name)) {
    if (!attribute->integers.empty() || i == no_input) values = attribute->integers;
  } else if (optional(i)) {
    net::Budget::spend(fixed(i)->size, net::Budget::index_cost);
    if (x(i)->size == 0 && !values.empty()) return values;
    values.clear();
    for (const float value : *fixed(i)->constant) {
      values.push_back(std::isnan(value) ? 0 : static_cast<Index>(std::clamp<float>(value, -limit, limit)));
    }
  }
  for (Index& value : values) value = std::clamp(value, -limit, limit);
  return values;
}

Shape Site::integers_each(std::string_view name, Index count, Index otherwise) const {
  Shape values = integers(name, no_input, Shape(count, otherwise));
  if (std::ssize(values) != count) throw InputError("'{}' has {} entries, not {}", name, values.size(), count);
  return values;
}

Index Site::axis(Index value, Index rank) const {
  if (rank < 0) rank = x()->rank();
  if (value < -rank || value >= rank) throw InputError("there is no axis {} among {}", value, rank);
  return value < 0 ? value + rank : value;
}

net::Axes Site::axes(net::Axes values, Index rank) const {
  if (std::ssize(values) > max_axes) throw InputError("{} axes are past the limit of {}", values.size(), max_axes);
  for (Index& value : values) value = axis(value, rank);
  return values;
}

net::Value entry(const net::Value& x, Index axis, Index index) {
  Shape shape = x->shape;
  shape.erase(shape.begin() + axis);
  return net::reshape(net::slice(x, axis, index, 1), shape);
}

net::Value integer_constant(const Shape& values) {
  return net::constant({std::ssize(values)}, std::vector<float>(values.begin(), values.end()));
}

}  // namespace geodesica::onnx
