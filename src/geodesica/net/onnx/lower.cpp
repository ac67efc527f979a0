#include "geodesica/net/onnx/lower.h"

#include <algorithm>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/core/random.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/graph/fold_layers.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/batch_axis.h"

namespace geodesica::onnx {
namespace {

using net::Value;

/// Two readings may differ by these shares of how the outputs differ between codes, and of the outputs themselves. They
/// round differently, by about 10⁻⁶ of the outputs.
constexpr double share_of_changes = 1e-3;
constexpr double share_of_values = 1e-4;

Index stored_values(const Graph& graph) {
  Index count = 0;
  for (const Tensor& tensor : graph.initializers) count += element_count(tensor.shape);
  for (const Node& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) {
      count += element_count(attribute.tensor.shape) + std::ssize(attribute.reals) + std::ssize(attribute.integers);
      for (const Graph& inner : attribute.graphs) count += stored_values(inner);
    }
  }
  return count;
}

Shape input_shape(const Model& model) {
  if (model.graph.inputs.size() != 1) throw InputError("the model has {} inputs, not one", model.graph.inputs.size());
  const Port& port = model.graph.inputs[0];
  Shape shape = port.shape.value_or(Shape());
  if (shape.size() < 2 || std::count(shape.begin() + 1, shape.end(), -1) > 0)
    throw InputError("input '{}' needs a batch axis and fixed extents after it; export it so", port.name);
  return shape;
}

/// A model at one batch size, and for one row of that.
struct Reading {
  net::Graph batch;
  net::Value row;
  std::vector<RowValue> outputs;
  std::string meeting;  ///< If the batch could not be followed, the message that says where.
};

/// Where the batch cannot be followed, it is filled with copies of the row. That is right if the rows are independent.
std::vector<RowValue> first_of_copies(const Reading& reading) {
  const Shape& shape = reading.batch.inputs[0]->shape;
  std::vector<RowValue> outputs;
  for (const Value& output : net::call(reading.batch, {net::broadcast(reading.row, shape)})) {
    if (!output->constant && (output->rank() == 0 || output->shape[0] % shape[0] != 0))
      throw InputError("{}", reading.meeting);
    outputs.push_back(output->constant
                          ? RowValue{output}
                          : RowValue{net::slice(output, 0, 0, output->shape[0] / shape[0]), output->size / shape[0]});
  }
  return outputs;
}

/// With `copies`, the outputs are set even if the batch cannot be followed.
Reading read_at(const Model& model, Shape shape, Index rows, bool copies) {
  const net::Budget budget(stored_values(model.graph), rows);
  shape[0] = rows;
  const Literal literal = read_literally(model, shape);
  Reading reading{literal.graph, net::input({shape.begin() + 1, shape.end()})};
  const Value row = net::with_rank(reading.row, std::ssize(shape));
  if (rows == 1) {
    for (const Value& output : net::call(literal.graph, {row}))
      reading.outputs.push_back({output, output->constant ? 0 : output->size});
    return reading;
  }
  try {
    reading.outputs = follow_batch(literal, row);
  } catch (const InputError& error) {
    reading.meeting = error.what();
    if (copies) reading.outputs = first_of_copies(reading);
  }
  for (auto& [output, stride] : reading.outputs) {
    if (stride > 0 || output->rank() == 0 || output->shape[0] != rows) continue;
    if (const Value shared = shared_row(output, rows, 0, 1)) output = shared;
  }
  return reading;
}

/// A free batch is read with two rows, so that no axis of the model can be taken for it.
Reading read_model(const Model& model) {
  const Shape shape = input_shape(model);
  if (shape[0] > 0) return read_at(model, shape, shape[0], true);
  Reading reading;
  try {
    reading = read_at(model, shape, 2, false);
  } catch (const InputError&) {
    // Exporters often call a batch free and write its size, 1, into the model.
    return read_at(model, shape, 1, false);
  }
  if (reading.meeting.empty()) return reading;
  Reading single = read_at(model, shape, 1, false);
  return {reading.batch, single.row, single.outputs, reading.meeting};
}

net::Graph row_graph(const Reading& reading) {
  net::Graph graph{{reading.row}};
  for (const auto& [output, stride] : reading.outputs) {
    const bool batched = output->rank() > 0 && output->shape[0] == 1;
    graph.outputs.push_back(batched ? net::reshape(output, {output->shape.begin() + 1, output->shape.end()}) : output);
  }
  return net::fold_layers(graph);
}

/// `rows` is (rows, values), and `batch` has them in runs of `stride`. If the rows are `suspect`, some must be finite.
bool agree(const FloatArray& rows, const FloatArray& batch, Index stride, bool suspect) {
  if (rows.values.size() != batch.values.size()) return false;
  const Index count = rows.shape[0];
  const Index size = std::ssize(rows.values) / count;
  double misses = 0;
  double changes = 0;
  double values = 0;
  for (Index i = 0; i < count * size; ++i) {
    const double own = rows.values[i];
    const double literal = batch.values[(i % size / stride * count + i / size) * stride + i % size % stride];
    if (std::isfinite(own) != std::isfinite(literal)) return false;
    if (!std::isfinite(own)) continue;
    misses += (own - literal) * (own - literal);
    values += own * own;
    if (const double change = own - rows.values[i % size]; std::isfinite(change)) changes += change * change;
  }
  // Rows that are known to meet get no allowance for an offset, which could hide all that they differ by.
  if (suspect) return changes > 0 && std::sqrt(misses) <= share_of_changes * std::sqrt(changes);
  return std::sqrt(misses) <= share_of_changes * std::sqrt(changes) + share_of_values * std::sqrt(values);
}

/// The check holds the input and the outputs of a whole batch, and a few bytes of a file can fix any size for that.
void require_bounded_batch(const Model& model, const net::Graph& batch) {
  const Index rows = batch.inputs[0]->shape[0];
  if (rows <= 2) return;
  Index held = batch.inputs[0]->size;
  for (const Value& output : batch.outputs) held += output->size;
  if (const double limit = net::Budget::limit(stored_values(model.graph)); static_cast<double>(held) > limit) {
    throw InputError(
        "its fixed batch of {} rows holds {} values, past the limit of {:.0f}; export it with a batch of 1", rows, held,
        limit);
  }
}

}  // namespace

net::Graph lower(const Model& model) { return row_graph(read_model(model)); }

void require_independent_rows(const Model& model) {
  const Reading reading = read_model(model);
  require_bounded_batch(model, reading.batch);
  const Index count = reading.batch.inputs[0]->shape[0];
  const FloatMatrix codes = Random(0).normals(count, reading.row->size).cast<float>();
  const std::vector<FloatArray> batch = net::evaluate(reading.batch, {codes.data()}, 1);
  const std::vector<FloatArray> rows = net::evaluate(row_graph(reading), {codes.data()}, count);
  const bool suspect = !reading.meeting.empty();
  for (size_t i = 0; i < rows.size(); ++i) {
    if (reading.batch.outputs[i]->constant) continue;
    const auto& [output, stride] = reading.outputs[i];
    if (stride > 0 && agree(rows[i], batch[i], stride, suspect)) continue;
    if (suspect) throw InputError("{}", reading.meeting);
    throw InputError(
        "output '{}' differs between two readings of the model, so it may be too sensitive for float32; "
        "use it through Space.from_torch with route='callback'",
        model.graph.outputs[i].name);
  }
}

}  // namespace geodesica::onnx
