// Constants, and operators that only rearrange axes.

#include <algorithm>
#include <cmath>

#include "geodesica/core/indices.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using namespace net;

Value constant_node(const Site& s) {
  if (s.node.attributes.size() == 1) {
    const Attribute& a = s.node.attributes[0];
    if (a.name == "value") {
      Budget::spend(element_count(a.tensor.shape));
      return constant(a.tensor.shape, tensor_values(a.tensor));
    }
    if (a.name == "value_float") return constant({}, a.reals);
    if (a.name == "value_floats") return constant({std::ssize(a.reals)}, a.reals);
    if (a.name == "value_int") return reshape(integer_constant(a.integers), {});
    if (a.name == "value_ints") return integer_constant(a.integers);
  }
  throw InputError("only numeric constants are supported");
}

Value constant_of_shape(const Site& s) {
  const Attribute* value = s.find("value");
  return broadcast(value != nullptr ? constant({}, tensor_values(value->tensor)) : scalar(0), s.integers("", 0));
}

Value range(const Site& s) {
  const auto number = [&](size_t i) { return static_cast<double>(reshape(s.fixed(i), {})->constant->front()); };
  const double count = std::max(std::ceil((number(1) - number(0)) / number(2)), 0.0);
  if (!(count <= max_row_size)) throw InputError("the range is past the limit of {} values", max_row_size);
  Budget::spend(static_cast<Index>(count), Budget::index_cost);
  return integer_constant(index_range(0, static_cast<Index>(count))) * s.x(2) + s.x();
}

Value shape_of(const Site& s) {
  const Index rank = s.x()->rank();
  const auto bound = [&](Index at) { return std::clamp<Index>(at < 0 ? at + rank : at, 0, rank); };
  const Index start = bound(s.integer("start", 0));
  const Index end = std::max(start, bound(s.integer("end", rank)));
  return integer_constant(Shape(s.x()->shape.begin() + start, s.x()->shape.begin() + end));
}

Value reshape_to(const Site& s) {
  const Value& x = s.x();
  Shape shape = s.integers("shape", 1);
  for (size_t i = 0; i < std::min(shape.size(), x->shape.size()); ++i) {
    if (shape[i] == 0 && s.integer("allowzero", 0) == 0) shape[i] = x->shape[i];
  }
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    *free = x->size / std::max<Index>(element_count(shape), 1);
  }
  return reshape(x, shape);
}

Value flatten_at(const Site& s) {
  const Index given = s.integer("axis", 1);
  const Index axis = given == s.x()->rank() ? given : s.axis(given);
  const std::span<const Index> shape = s.x()->shape;
  return reshape(s.x(), {element_count(shape.first(axis)), element_count(shape.subspan(axis))});
}

Value squeeze(const Site& s) {
  const Axes axes = s.axes(s.integers("axes", 1));
  Shape shape;
  for (Index axis = 0; axis < s.x()->rank(); ++axis) {
    const bool dropped = axes.empty() ? s.x()->shape[axis] == 1 : std::ranges::count(axes, axis) > 0;
    if (!dropped) shape.push_back(s.x()->shape[axis]);
  }
  return reshape(s.x(), shape);
}

Value unsqueeze(const Site& s) {
  Axes axes = s.integers("axes", 1);
  axes = s.axes(axes, s.x()->rank() + std::ssize(axes));
  std::ranges::sort(axes);
  Shape shape = s.x()->shape;
  for (const Index axis : axes) shape.insert(shape.begin() + std::min(axis, std::ssize(shape)), 1);
  return reshape(s.x(), shape);
}

Value permute(const Site& s) {
  Axes reversed = index_range(0, s.x()->rank());
  std::ranges::reverse(reversed);
  return transpose(s.x(), s.axes(s.integers("perm", Site::no_input, reversed)));
}

Value expand(const Site& s) { return broadcast(s.x(), broadcast_shapes(s.x()->shape, s.integers("", 1))); }

Value identity_matrix(const Site& s) {
  const Value above = counting(s.x()->shape[s.axis(1)], 1, 2) - counting(s.x()->shape[0], 0, 2);
  return equal(above, scalar(static_cast<double>(s.integer("k", 0))));
}

Value move_blocks(const Site& s, bool to_space) {
  const Index b = s.integer("blocksize", 0);
  if (s.x()->rank() != 4 || b < 1) throw InputError("it needs four axes and a positive block size");
  const Shape& in = s.x()->shape;
  const Index channels = to_space ? in[1] / b / b : in[1];
  const Index height = to_space ? in[2] : in[2] / b;
  const Index width = to_space ? in[3] : in[3] / b;
  const bool channel_major = s.text("mode", "DCR") == "CRD";
  const Shape deep =
      channel_major ? Shape{in[0], channels, b, b, height, width} : Shape{in[0], b, b, channels, height, width};
  const Axes order = channel_major ? Axes{0, 1, 4, 2, 5, 3} : Axes{0, 3, 4, 1, 5, 2};
  if (to_space) return reshape(transpose(reshape(s.x(), deep), order), {in[0], channels, height * b, width * b});
  const Value blocks = reshape(s.x(), {in[0], channels, height, b, width, b});
  return reshape(transpose(blocks, inverse_order(order)), {in[0], channels * b * b, height, width});
}

}  // namespace

void add_shape_rules(Rules& rules) {
  rules.add("Constant", constant_node);
  rules.add("ConstantOfShape", constant_of_shape);
  rules.add("EyeLike", identity_matrix);
  rules.add("Range", range);
  rules.add("Shape", shape_of);
  rules.add("Size", [](const Site& s) { return scalar(static_cast<double>(s.x()->size)); });
  rules.add("Reshape", reshape_to);
  rules.add("Flatten", flatten_at);
  rules.add("Squeeze", squeeze);
  rules.add("Unsqueeze", unsqueeze);
  rules.add("Transpose", permute);
  rules.add("Expand", expand);
  rules.add("DepthToSpace", [](const Site& s) { return move_blocks(s, true); });
  rules.add("SpaceToDepth", [](const Site& s) { return move_blocks(s, false); });
}

}  // namespace geodesica::onnx
