#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {
namespace {

/// A sum over more values than this is taken in up to so many pieces, which threads can share and which round less.
constexpr Index longest_sum = Index{1} << 16;
constexpr Index most_pieces = 64;

/// The adjacent axes first, …, end − 1, with the product of their extents.
struct AxisRun {
  Index first;
  Index end;
  Index extent;
};

/// The runs on which `narrow` has extent 1 and `wide` has not, from the shortest to the longest.
std::vector<AxisRun> differing_runs(const Shape& wide, const Shape& narrow) {
  std::vector<AxisRun> runs;
  for (Index axis = 0, end = -1; axis < std::ssize(wide); ++axis) {
    if (wide[axis] == narrow[axis]) {
      if (wide[axis] == 1 && end == axis) ++end;
      continue;
    }
    if (end != axis) runs.push_back({axis, axis, 1});
    runs.back().end = end = axis + 1;
    runs.back().extent *= wide[axis];
  }
  std::ranges::stable_sort(runs, {}, &AxisRun::extent);
  return runs;
}

template <class Op>
Value change_run(const Value& x, const AxisRun& run, const Shape& shape) {
  if constexpr (std::is_same_v<Op, op::Sum>) {
    const Index outer = element_count(std::span(x->shape).first(run.first));
    Index pieces = x->size > longest_sum * outer && outer < most_pieces ? most_pieces : 1;
    while (pieces > 1 && (run.extent % pieces != 0 || run.extent < 4 * pieces)) --pieces;
    if (pieces > 1) {
      const Index inner = x->size / outer / run.extent;
      const Value cut = reshape(x, {outer, pieces, run.extent / pieces, inner});
      const Value parts = make_node(op::Sum{2, 3}, {cut}, {outer, pieces, 1, inner});
      return reshape(make_node(op::Sum{1, 2}, {parts}, {outer, 1, 1, inner}), shape);
    }
  }
  return make_node(Op{run.first, run.end}, {x}, shape);
}

/// Applies Op to each run of axes in which x's shape differs from `target`. What lies between them is kept small.
template <class Op>
Value change_extents(Value x, const Shape& target) {
  if (const Axes* order = transpose_order(x))
    return transpose(change_extents<Op>(x->inputs[0], reordered(target, inverse_order(*order))), *order);
  constexpr bool grows = std::is_same_v<Op, op::Broadcast>;
  std::vector<AxisRun> runs = grows ? differing_runs(target, x->shape) : differing_runs(x->shape, target);
  if (!grows) std::ranges::reverse(runs);
  for (const AxisRun& run : runs) {
    Shape shape = x->shape;
    std::copy(target.begin() + run.first, target.begin() + run.end, shape.begin() + run.first);
    x = change_run<Op>(x, run, shape);
  }
  return x;
}

/// Ties share the derivative of a maximum equally.
Value shares_of(const Value& largest, const Axes& axes) {
  const Value winners = combine(Arithmetic::equal, largest->inputs[0], largest);
  return winners / sum(winners, axes);
}

}  // namespace

Value op::Sum::vjp(const Value& self, size_t /*i*/, const Value& cotangent) {
  return broadcast(cotangent, self->inputs[0]->shape);
}

Value op::Broadcast::vjp(const Value& /*self*/, size_t /*i*/, const Value& cotangent) const {
  return sum(cotangent, index_range(first, end));
}

Value op::Max::jvp(const Value& self, size_t /*i*/, const Value& tangent) const {
  return sum(tangent * shares_of(self, index_range(first, end)), index_range(first, end));
}

Value op::Max::vjp(const Value& self, size_t /*i*/, const Value& cotangent) const {
  return cotangent * shares_of(self, index_range(first, end));
}

Shape reduced(Shape shape, const Axes& axes) {
  for (const Index axis : axes) shape.at(axis) = 1;
  return shape;
}

Value sum(const Value& x, const Axes& axes) { return change_extents<op::Sum>(x, reduced(x->shape, axes)); }

Value max(const Value& x, const Axes& axes) {
  const Shape shape = reduced(x->shape, axes);
  return x->size == 0 ? filled(shape, -HUGE_VALF) : change_extents<op::Max>(x, shape);
}

Value broadcast(const Value& x, const Shape& shape) {
  if (broadcast_shapes(x->shape, shape) != shape) {
    throw InputError("cannot broadcast {} to {}", to_string(x->shape), to_string(shape));
  }
  return change_extents<op::Broadcast>(with_rank(x, std::ssize(shape)), shape);
}

}  // namespace geodesica::net
