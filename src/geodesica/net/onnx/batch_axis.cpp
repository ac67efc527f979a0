#include "geodesica/net/onnx/batch_axis.h"

#include <algorithm>
#include <cstring>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::onnx {
namespace {

using namespace net;

[[noreturn]] void refuse_mixing() {
  throw InputError("it mixes the rows of a batch; export a model that treats each row alone, after model.eval()");
}

/// The place of the batch in a shape: index i of `axis` belongs to row (i / run) mod the number of rows.
struct BatchPlace {
  Index axis;
  Index run;

  bool operator==(const BatchPlace&) const = default;
};

/// Each overload of `follow` gives a value for one row, and the batch's place in the literal one.
class BatchTracker {
 public:
  BatchTracker(const Value& batch, const Value& row) : rows_(batch->shape[0]), known_{{batch, {row, row->size}}} {}

  void add(const Value& value) {
    const auto [row, place] = std::visit([&](const auto& op) { return follow(op, value); }, *value->op);
    known_[value] = {row, place.run * row_major_strides(value->shape)[place.axis]};
  }

  /// An output's rows must be where its reader looks for them: in front, or else along an axis that none could be taken
  /// for.
  [[nodiscard]] RowValue output(const Value& value) const {
    const RowValue& row = known_.at(value);
    const bool has_own_axis =
        value->shape[place_in(value->shape, row.stride).axis] == rows_ && value->shape[0] != rows_;
    if (row.stride * rows_ != value->size && !has_own_axis) refuse_mixing();
    return row;
  }

 private:
  using Followed = std::pair<Value, BatchPlace>;

  [[nodiscard]] BatchPlace place_in(const Shape& shape, Index stride) const {
    const Shape strides = row_major_strides(shape);
    for (Index axis = 0; axis < std::ssize(shape); ++axis) {
      if (stride % strides[axis] == 0 && shape[axis] * strides[axis] % (stride * rows_) == 0)
        return {axis, stride / strides[axis]};
    }
    refuse_mixing();
  }

  [[nodiscard]] Followed first_input(const Value& value) const {
    const RowValue& x = known_.at(value->inputs[0]);
    return {x.value, place_in(value->inputs[0]->shape, x.stride)};
  }

  /// The same for an operator that works along the axes first, …, end − 1.
  [[nodiscard]] Followed input_apart_from(const Value& value, Index first, Index end) const {
    Followed x = first_input(value);
    if (x.second.axis >= first && x.second.axis < end) refuse_mixing();
    return x;
  }

  [[nodiscard]] Shape row_shape(const Value& value, const BatchPlace& place) const {
    Shape shape = value->shape;
    shape[place.axis] /= rows_;
    return shape;
  }

  /// An operand that must have its batch at `place`. A constant may instead be the same for all rows.
  [[nodiscard]] Value aligned(const Value& x, const BatchPlace& place) const {
    if (!x->constant) {
      if (place_in(x->shape, known_.at(x).stride) != place) refuse_mixing();
      return known_.at(x).value;
    }
    Value row = x->shape[place.axis] == 1 ? x : shared_row(x, rows_, place.axis, place.run);
    if (!row)
      throw InputError("a constant differs between the rows of the batch; export with a batch size of 1 or a free one");
    return row;
  }

  /// That of the first input that is not constant.
  [[nodiscard]] BatchPlace place_among(const Values& inputs) const {
    const Value& x = inputs[inputs[0]->constant ? 1 : 0];
    return place_in(x->shape, known_.at(x).stride);
  }

  [[nodiscard]] Followed follow(const op::Unary& op, const Value& value) const {
    const auto [x, place] = first_input(value);
    return {map(op.activation.function, x, op.activation.slope), place};
  }

  [[nodiscard]] Followed follow(const op::Binary& op, const Value& value) const {
    const BatchPlace place = place_among(value->inputs);
    const auto operand = [&](size_t i) { return aligned(with_rank(value->inputs[i], value->rank()), place); };
    return {combine(op.arithmetic, operand(0), operand(1)), place};
  }

  [[nodiscard]] Followed follow(const op::Reshape& /*op*/, const Value& value) const {
    const RowValue& x = known_.at(value->inputs[0]);
    const BatchPlace place = place_in(value->shape, x.stride);
    return {reshape(x.value, row_shape(value, place)), place};
  }

  [[nodiscard]] Followed follow(const op::Transpose& op, const Value& value) const {
    const auto [x, place] = first_input(value);
    return {transpose(x, op.order), {inverse_order(op.order)[place.axis], place.run}};
  }

  [[nodiscard]] Followed follow(const op::Sum& op, const Value& value) const {
    const auto [x, place] = input_apart_from(value, op.first, op.end);
    return {sum(x, index_range(op.first, op.end)), place};
  }

  [[nodiscard]] Followed follow(const op::Max& op, const Value& value) const {
    const auto [x, place] = input_apart_from(value, op.first, op.end);
    return {max(x, index_range(op.first, op.end)), place};
  }

  [[nodiscard]] Followed follow(const op::Broadcast& /*op*/, const Value& value) const {
    const auto [x, place] = first_input(value);
    return {broadcast(x, row_shape(value, place)), place};
  }

  /// Along the batch's axis, each row must have the same taps, which lead from its own entries to its own.
  [[nodiscard]] Followed follow(const op::Resample& op, const Value& value) const {
    const auto [x, place] = first_input(value);
    const Index extent = value->shape[op.axis];
    if (place.axis != op.axis) return {resample(x, op.axis, extent, op.taps), place};
    std::vector<std::vector<Tap>> taps(rows_);
    for (const Tap& tap : op.taps) taps[tap.from / place.run % rows_].push_back(tap);
    const auto first_target = [&](Index row) {
      return taps[row].empty() ? 0 : std::ranges::min(taps[row], {}, &Tap::to).to;
    };
    const Index run = op.taps.empty() ? extent / rows_ : first_target(1) - first_target(0);
    if (run < 1 || extent % (run * rows_) != 0) refuse_mixing();
    const auto within_row = [&](Index i, Index length) { return i / length / rows_ * length + i % length; };
    const auto key = [](const Tap& tap) { return std::tuple(tap.to, tap.from, tap.weight); };
    for (Index row = 0; row < rows_; ++row) {
      for (Tap& tap : taps[row]) {
        if (tap.to / run % rows_ != row) refuse_mixing();
        tap = {within_row(tap.to, run), within_row(tap.from, place.run), tap.weight};
      }
      if (!std::ranges::equal(taps[row], taps[0], {}, key, key)) refuse_mixing();
    }
    return {resample(x, op.axis, extent / rows_, std::move(taps[0])), {op.axis, run}};
  }

  [[nodiscard]] Followed follow(const op::Pick& /*op*/, const Value& value) const {
    const Value& x = value->inputs[0];
    const BatchPlace place = place_among(value->inputs);
    if (place.axis > (x->constant ? 1 : 0)) refuse_mixing();
    return {pick(place.axis == 0 ? aligned(x, place) : x, aligned(value->inputs[1], place)), place};
  }

  [[nodiscard]] Followed follow(const op::Trees& op, const Value& value) const {
    const auto [x, place] = input_apart_from(value, 1, 2);
    return {sum_trees(x, op.forest), place};
  }

  [[nodiscard]] Followed follow(const op::Dense& op, const Value& value) const {
    const auto [x, place] = input_apart_from(value, value->rank() - 1, value->rank());
    return {dense(x, value->inputs[1], op.transposed, value->inputs[2]), place};
  }

  /// The batch may also lie along the channels, if each row has groups of its own.
  [[nodiscard]] Followed follow(const op::Convolve& op, const Value& value) const {
    const auto [x, place] = input_apart_from(value, 1, value->rank() - 1);
    const Value& weights = value->inputs[1];
    const Value& bias = value->inputs[2];
    if (place.axis == 0) return {convolve(x, op.window, op.transposed, weights, bias), place};
    kernels::Window window = op.window;
    if (window.groups % rows_ != 0 || place.run != x->shape.back()) refuse_mixing();
    for (Index* count : {&window.groups, &window.fine_channels, &window.coarse_channels}) *count /= rows_;
    return {convolve(x, window, op.transposed, aligned(weights, {0, window.coarse_channels}),
                     aligned(bias, {0, bias->size / rows_})),
            {place.axis, bias->size / rows_}};
  }

  /// The batch lies along the stack, or along the outer axis of one factor if the other is constant.
  [[nodiscard]] Followed follow(const op::MatMul& op, const Value& value) const {
    const Index rows_axis = value->rank() - 2;
    const size_t varying = value->inputs[0]->constant ? 1 : 0;
    BatchPlace place = place_among(value->inputs);
    Values factors = value->inputs;
    factors[varying] = aligned(factors[varying], place);
    if (place.axis < rows_axis) {
      factors[1 - varying] = aligned(factors[1 - varying], place);
    } else {
      const Index outer_axis = varying == 0 || op.transposed ? rows_axis : rows_axis + 1;
      if (!factors[1 - varying]->constant || place.axis != outer_axis) refuse_mixing();
      place.axis = rows_axis + static_cast<Index>(varying);
    }
    return {matmul(factors[0], op.transposed ? swap_last_axes(factors[1]) : factors[1]), place};
  }

  Index rows_;
  std::unordered_map<Value, RowValue> known_;
};

}  // namespace

std::vector<RowValue> follow_batch(const Literal& literal, const Value& row) {
  BatchTracker tracker(literal.graph.inputs[0], row);
  for (const Value& value : topological_order(literal.graph.outputs)) {
    if (value->op) with_place(literal.origins.at(value)->title(), [&] { tracker.add(value); });
  }
  std::vector<RowValue> outputs;
  for (const Value& output : literal.graph.outputs) {
    const std::string place = output->op ? literal.origins.at(output)->title() : "";
    outputs.push_back(output->constant ? RowValue{output} : with_place(place, [&] { return tracker.output(output); }));
  }
  return outputs;
}

Value shared_row(const Value& constant, Index rows, Index axis, Index run) {
  if (constant->shape[axis] % (rows * run) != 0) return nullptr;
  const Index stride = run * row_major_strides(constant->shape)[axis];
  std::vector<float> values;
  for (const float* at = constant->fixed(); at != constant->fixed() + constant->size; at += rows * stride) {
    if (std::memcmp(at, at + stride, (rows - 1) * stride * sizeof(float)) != 0) return nullptr;
    values.insert(values.end(), at, at + stride);
  }
  Shape shape = constant->shape;
  shape[axis] /= rows;
  return net::constant(shape, std::move(values));
}

}  // namespace geodesica::onnx
