// Operators that read or write single entries by their indices, and those that give indices.

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using namespace net;

Index checked_index(Index index, Index extent) {
  if (index < -extent || index >= extent) throw InputError("index {} is outside an axis of {}", index, extent);
  return index < 0 ? index + extent : index;
}

/// For each of input 1's indices, its place in the flattened input 0. It replaces its own coordinate along the axis.
Shape element_places(const Site& s) {
  const Index axis = s.axis(s.integer("axis", 0));
  const Shape& shape = s.fixed(1)->shape;
  for (Index other = 0; other < s.x()->rank(); ++other) {
    if (s.x(1)->rank() != s.x()->rank() || (other != axis && shape[other] > s.x()->shape[other]))
      throw InputError("indices {} do not fit {}", to_string(shape), to_string(s.x()->shape));
  }
  const Shape indices = s.integers("", 1);
  Shape strides = row_major_strides(s.x()->shape);
  const Index stride = std::exchange(strides[axis], 0);
  Shape places = strided_offsets(shape, strides);
  for (size_t i = 0; i < places.size(); ++i) places[i] += stride * checked_index(indices[i], s.x()->shape[axis]);
  return places;
}

Value gather_elements(const Site& s) {
  if (s.x(1)->constant) return reshape(take(flatten(s.x()), 0, element_places(s)), s.x(1)->shape);
  const Index axis = s.axis(s.integer("axis", 0));
  const Index last = s.x()->rank() - 1;
  Value x = s.x();
  if (s.x(1)->rank() != x->rank()) throw InputError("the indices need as many axes as the input");
  for (Index other = 0; other <= last; ++other) x = other == axis ? x : slice(x, other, 0, s.x(1)->shape[other]);
  const Index extent = x->shape[axis];
  const Value indices = move_axis(s.x(1) + gate(scalar(static_cast<double>(extent)), -s.x(1)), axis, last);
  const Index lines = indices->size / indices->shape.back();
  const Value picked =
      pick(reshape(move_axis(x, axis, last), {lines, extent, 1}), reshape(indices, {lines, indices->shape.back()}));
  return move_axis(reshape(picked, indices->shape), last, axis);
}

/// Input 1 holds tuples of indices into the leading axes of input 0, after its first `batch_dims`.
struct Tuples {
  explicit Tuples(const Site& s) : shape(with_rank(s.fixed(1), 1)->shape) {
    const Shape& data = s.x()->shape;
    const Index shared = s.integer("batch_dims", 0);
    const Index length = shape.back();
    shape.pop_back();
    if (shared < 0 || length < 1 || shared + length > std::ssize(data) || shared > std::ssize(shape) ||
        !std::equal(data.begin(), data.begin() + shared, shape.begin()))
      throw InputError("indices {} do not fit {}", to_string(s.x(1)->shape), to_string(data));
    const Shape indices = s.integers("", 1);
    const Index each = element_count(std::span(shape).subspan(shared));
    for (Index i = 0; i < element_count(shape); ++i) {
      Index place = i / each;
      for (Index k = 0; k < length; ++k)
        place = place * data[shared + k] + checked_index(indices[i * length + k], data[shared + k]);
      places.push_back(place);
    }
    const Shape slice_shape(data.begin() + shared + length, data.end());
    shape.insert(shape.end(), slice_shape.begin(), slice_shape.end());
    slices = reshape(s.x(), {element_count(std::span(data).first(shared + length)), element_count(slice_shape)});
  }

  Shape shape;   ///< Of the slices that the tuples name.
  Shape places;  ///< Their rows in `slices`.
  Value slices;
};

Value gather_tuples(const Site& s) {
  const Tuples tuples(s);
  return reshape(take(tuples.slices, 0, tuples.places), tuples.shape);
}

/// Row i of the updates goes to row `places[i]`. Updates of the same row take turns.
Value scatter(const Site& s, Value x, const Shape& places) {
  const std::string how = s.text("reduction", "none");
  const Value updates = reshape(s.x(2), {std::ssize(places), x->shape[1]});
  Budget::spend(x->shape[0], Budget::index_cost);
  Shape counts(x->shape[0], 0);
  std::vector<std::vector<Tap>> turns;
  for (Index i = 0; i < std::ssize(places); ++i) {
    const size_t turn = how == "add" ? 0 : counts[places[i]]++;
    if (turn == turns.size()) turns.emplace_back();
    turns[turn].push_back({places[i], i});
  }
  const std::map<std::string, Arithmetic> reductions{{"add", Arithmetic::add},
                                                     {"mul", Arithmetic::multiply},
                                                     {"max", Arithmetic::maximum},
                                                     {"min", Arithmetic::minimum}};
  if (how != "none" && !reductions.contains(how)) throw InputError("the reduction '{}' is not supported", how);
  for (const std::vector<Tap>& taps : turns) {
    const Value placed = resample(updates, 0, x->shape[0], taps);
    const Value result = how == "none" ? placed : combine(reductions.at(how), x, placed);
    x = how == "add" ? result : where(resample(filled({updates->shape[0], 1}, 1), 0, x->shape[0], taps), result, x);
  }
  return reshape(x, s.x()->shape);
}

Value scatter_tuples(const Site& s) {
  const Tuples tuples(s);
  return scatter(s, tuples.slices, tuples.places);
}

Value scatter_elements(const Site& s) { return scatter(s, reshape(s.x(), {s.x()->size, 1}), element_places(s)); }

/// Of the largest value along an axis: the first, or the last.
Value index_of_largest(const Value& x, Index axis, bool last) {
  const Value places = counting(x->shape[axis], axis, x->rank());
  const Value end = scalar(static_cast<double>(x->shape[axis]));
  const Value wins = equal(x, max(x, {axis}));
  return detach(last ? max(wins * places, {axis}) : end - max(wins * (end - places), {axis}));
}

Value arg_extreme(const Site& s, const Value& x) {
  const Index axis = s.axis(s.integer("axis", 0));
  const Value index = index_of_largest(x, axis, s.integer("select_last_index", 0) != 0);
  return s.integer("keepdims", 1) != 0 ? index : entry(index, axis, 0);
}

Values top(const Site& s) {
  const Index axis = s.axis(s.integer("axis", -1));
  const Index count = s.integers("k", 1, {0}).at(0);
  if (count < 1 || count > s.x()->shape[axis]) throw InputError("there are no {} values to take", count);
  Value left = s.integer("largest", 1) != 0 ? s.x() : -s.x();
  Values values;
  Values indices;
  for (Index k = 0; k < count; ++k) {
    const Value taken = equal(counting(left->shape[axis], axis, left->rank()),
                              indices.emplace_back(index_of_largest(left, axis, false)));
    values.push_back(sum(gate(s.x(), taken), {axis}));
    left = where(taken, scalar(-HUGE_VAL), left);
  }
  return {concatenate(values, axis), concatenate(indices, axis)};
}

Value nonzero(const Site& s) {
  const Value& x = s.fixed(0);
  Budget::spend(x->size * x->rank(), Budget::index_cost);
  const Shape strides = row_major_strides(x->shape);
  Shape indices;
  for (Index axis = 0; axis < x->rank(); ++axis) {
    for (Index i = 0; i < x->size; ++i) {
      if (x->fixed()[i] != 0) indices.push_back(i / strides[axis] % x->shape[axis]);
    }
  }
  return reshape(integer_constant(indices), {x->rank(), x->size - std::ranges::count(*x->constant, 0.0F)});
}

/// Running sums or products, in log₂(extent) rounds that each double the span.
auto cumulative(Arithmetic arithmetic, float neutral) {
  return [=](const Site& s) {
    const Index axis = s.axis(s.integers("", 1, {0}).at(0));
    const Index extent = s.x()->shape[axis];
    const bool backwards = s.integer("reverse", 0) != 0;
    const auto earlier = [&](const Value& x, Index by) {
      Budget::spend(extent, Budget::index_cost);
      std::vector<Tap> taps;
      for (Index i = by; i < extent; ++i) taps.push_back(backwards ? Tap{i - by, i} : Tap{i, i - by});
      const Value reached = resample(filled(counting(extent, axis, x->rank())->shape, 1), axis, extent, taps);
      return resample(x, axis, extent, taps) + (scalar(1) - reached) * scalar(neutral);
    };
    Value x = s.integer("exclusive", 0) != 0 ? earlier(s.x(), 1) : s.x();
    for (Index span = 1; span < extent; span *= 2) x = combine(arithmetic, x, earlier(x, span));
    return x;
  };
}

}  // namespace

void add_scatter_rules(Rules& rules) {
  rules.add("GatherElements", gather_elements);
  rules.add("GatherND", gather_tuples);
  rules.add("ScatterElements", scatter_elements);
  rules.add("ScatterND", scatter_tuples);
  rules.add("ArgMax", [](const Site& s) { return arg_extreme(s, s.x()); });
  rules.add("ArgMin", [](const Site& s) { return arg_extreme(s, -s.x()); });
  rules.add("TopK", top);
  rules.add("NonZero", nonzero);
  rules.add("CumSum", cumulative(Arithmetic::add, 0));
  rules.add("CumProd", cumulative(Arithmetic::multiply, 1));
}

}  // namespace geodesica::onnx
