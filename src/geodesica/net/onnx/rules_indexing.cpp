// Operators that pick, repeat or join entries along an axis.

#include <algorithm>
#include <cmath>

#include "geodesica/core/indices.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using namespace net;

Index modulo(Index a, Index b) { return (a % b + b) % b; }

Value slice_axes(const Site& s) {
  const Shape starts = s.integers("starts", 1);
  const Shape ends = s.integers("ends", 2);
  const Axes axes = s.axes(s.integers("axes", 3, index_range(0, std::ssize(starts))));
  const Shape steps = s.integers("steps", 4, Shape(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size() ||
      std::ranges::count(steps, 0) > 0) {
    throw InputError("starts, ends, axes and steps must be equally long, and no step may be 0");
  }
  Value x = s.x();
  for (size_t i = 0; i < axes.size(); ++i) {
    const Index extent = x->shape[axes[i]];
    const Index back = steps[i] < 0 ? 1 : 0;
    const auto bound = [&](Index at, Index least) {
      return std::min(std::max(at < 0 ? at + extent : at, least), extent - back);
    };
    const Index start = bound(starts[i], 0);
    const Index distance = (bound(ends[i], -back) - start) * (1 - 2 * back);
    x = slice(x, axes[i], start, ceil_div(std::max<Index>(distance, 0), std::abs(steps[i])), steps[i]);
  }
  return x;
}

Values split(const Site& s) {
  const Index axis = s.axis(s.integer("axis", 0));
  const Index extent = s.x()->shape[axis];
  const Index count = std::max<Index>(std::ssize(s.node.outputs), 1);
  Values parts;
  Index first = 0;
  for (const Index size : s.integers("split", 1, Shape(count, ceil_div(extent, count)))) {
    parts.push_back(slice(s.x(), axis, first, std::min(size, extent - first)));
    first += size;
  }
  return parts;
}

Value join(const Site& s) {
  Values parts;
  for (size_t i = 0; i < std::max<size_t>(s.inputs.size(), 1); ++i) parts.push_back(s.x(i));
  return concatenate(parts, s.axis(s.integer("axis", 0)));
}

Value tile(const Site& s) {
  const Shape repeats = s.integers("", 1);
  if (std::ssize(repeats) != s.x()->rank()) throw InputError("give one count for each axis");
  Value x = s.x();
  for (Index axis = 0; axis < x->rank(); ++axis) {
    Budget::spend(repeats[axis] * x->shape[axis], Budget::index_cost);
    x = take(x, axis, strided_offsets({repeats[axis], x->shape[axis]}, {0, 1}));
  }
  return x;
}

Value pad_axis(const Value& x, Index axis, Index before, Index after, const std::string& mode) {
  // What a negative pad cuts off is not there to be repeated.
  if (mode != "constant" && std::min(before, after) < 0) {
    const Index first = std::max<Index>(-before, 0);
    const Value kept = slice(x, axis, first, x->shape[axis] - first + std::min<Index>(after, 0));
    return pad_axis(kept, axis, std::max<Index>(before, 0), std::max<Index>(after, 0), mode);
  }
  const Index extent = x->shape[axis];
  const Index padded = row_size({before + extent + after});
  Budget::spend(padded, Budget::index_cost);
  std::vector<Tap> taps;
  taps.reserve(padded);
  for (Index i = 0; i < padded && extent > 0; ++i) {
    Index at = i - before;
    if (mode == "edge") at = std::clamp<Index>(at, 0, extent - 1);
    if (mode == "wrap") at = modulo(at, extent);
    if (mode == "reflect") at = extent - 1 - std::abs(extent - 1 - modulo(at, std::max<Index>(2 * extent - 2, 1)));
    if (at >= 0 && at < extent) taps.push_back({i, at});
  }
  return resample(x, axis, padded, std::move(taps));
}

Value pad(const Site& s) {
  const Axes axes = s.axes(s.integers("", 3, index_range(0, s.x()->rank())));
  const Shape pads = s.integers("pads", 1);
  if (pads.size() != 2 * axes.size()) throw InputError("give two pads for each axis");
  const std::string mode = s.text("mode", "constant");
  const auto padded = [&](Value x) {
    for (size_t i = 0; i < axes.size(); ++i) x = pad_axis(x, axes[i], pads[i], pads[i + axes.size()], mode);
    return x;
  };
  const Value fill = s.optional(2) && s.x(2)->size > 0 ? reshape(s.fixed(2), {}) : scalar(s.real("value", 0));
  if (fill->constant->front() == 0) return padded(s.x());
  return padded(s.x()) + gate(fill, scalar(1) - padded(filled(s.x()->shape, 1)));
}

Value one_hot(const Site& s) {
  const Index axis = s.axis(s.integer("axis", -1), s.x()->rank() + 1);
  const Value depth = map(Function::floor, reshape(s.fixed(1), {}));
  Shape index_shape = s.x()->shape;
  index_shape.insert(index_shape.begin() + axis, 1);
  Shape class_shape(index_shape.size(), 1);
  class_shape[axis] = row_size(s.integers("", 1));
  Budget::spend(class_shape[axis], Budget::index_cost);
  const Value whole = map(Function::to_integer, s.x());
  const Value indices = reshape(whole + gate(depth, -whole), index_shape);
  const Value hot =
      combine(Arithmetic::equal, indices, reshape(integer_constant(index_range(0, class_shape[axis])), class_shape));
  const Value choices = reshape(s.x(2), {2});
  return where(hot, slice(choices, 0, 1, 1), slice(choices, 0, 0, 1));
}

}  // namespace

Value gather_along(const Value& x, Index axis, const Value& indices) {
  if (axis >= x->rank()) throw InputError("there is no axis {} in {}", axis, to_string(x->shape));
  const Index extent = x->shape[axis];
  const Value places = indices + gate(scalar(static_cast<double>(extent)), -indices);
  Shape shape = x->shape;
  shape.insert(shape.erase(shape.begin() + axis), indices->shape.begin(), indices->shape.end());
  if (!indices->constant) {
    const Index outer = element_count(std::span(x->shape).first(axis));
    const Index inner = element_count(std::span(x->shape).subspan(axis + 1));
    return reshape(pick(reshape(x, {outer, extent, inner}), broadcast(flatten(places), {outer, places->size})), shape);
  }
  Budget::spend(places->size, Budget::index_cost);
  Shape taken;
  for (const float place : *places->constant) taken.push_back(std::abs(place) < 1e9F ? static_cast<Index>(place) : -1);
  return reshape(take(x, axis, taken), shape);
}

void add_indexing_rules(Rules& rules) {
  rules.add("Gather", [](const Site& s) { return gather_along(s.x(), s.axis(s.integer("axis", 0)), s.x(1)); });
  rules.add("Slice", slice_axes);
  rules.add("Split", split);
  rules.add("Concat", join);
  rules.add("Tile", tile);
  rules.add("Pad", pad);
  rules.add("OneHot", one_hot);
}

}  // namespace geodesica::onnx
