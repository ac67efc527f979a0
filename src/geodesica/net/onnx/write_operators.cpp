// The ONNX nodes that compute each operator of a graph for a batch.

#include <stdexcept>

#include "geodesica/core/indices.h"
#include "geodesica/net/graph/operators.h"
#include "geodesica/net/onnx/writer.h"

namespace geodesica::onnx {
namespace {

namespace op = net::op;

template <class Other>
std::string write_operator(const Other& /*op*/, const net::Node& /*node*/, Writer& /*writer*/) {
  throw std::logic_error("the graph holds an operator that cannot be written as ONNX");
}

/// Empty if ONNX has none.
const char* name_of(net::Function f) {
  constexpr std::array names{"Identity", "Relu",  "LeakyRelu", "Sigmoid", "Tanh",       "Softplus", "Erf",
                             "Exp",      "Exp",   "Log",       "Sqrt",    "Reciprocal", "Sqrt",     "Abs",
                             "Floor",    "Round", "",          "",        "Sin",        "Cos",      "Atan"};
  return names.at(static_cast<size_t>(f));
}

std::string write_operator(const op::Unary& op, const net::Node& node, Writer& writer) {
  const net::Function f = op.activation.function;
  const std::string name = name_of(f);
  if (name.empty()) return write_operator(f, node, writer);
  std::vector<Attribute> attributes;
  if (f == net::Function::leaky_relu) attributes = {{"alpha", Attribute::Kind::real, {op.activation.slope}}};
  const std::string y = writer.node(name, {writer.name(node.inputs[0])}, attributes);
  if (f == net::Function::expm1) return writer.node("Sub", {y, writer.name(net::scalar(1))});
  return f == net::Function::reciprocal_sqrt ? writer.node("Reciprocal", {y}) : y;
}

std::string write_operator(const op::Binary& op, const net::Node& node, Writer& writer) {
  const std::string a = writer.name(node.inputs[0]);
  const std::string b = writer.name(node.inputs[1]);
  const auto number = [&](double value) { return writer.name(net::scalar(value)); };
  using Arithmetic = net::Arithmetic;
  switch (op.arithmetic) {
    case Arithmetic::add: return writer.node("Add", {a, b});
    case Arithmetic::subtract: return writer.node("Sub", {a, b});
    case Arithmetic::divide: return writer.node("Div", {a, b});
    case Arithmetic::maximum: return writer.node("Max", {a, b});
    case Arithmetic::minimum: return writer.node("Min", {a, b});
    case Arithmetic::greater: return writer.cast(writer.node("Greater", {a, b}), Type::float32);
    case Arithmetic::equal: return writer.cast(writer.node("Equal", {a, b}), Type::float32);
    case Arithmetic::gate: return writer.node("Where", {writer.node("Greater", {b, number(0)}), a, number(0)});
    case Arithmetic::sigmoid_adjoint:
      return writer.node("Mul", {writer.node("Mul", {a, b}), writer.node("Sub", {number(1), b})});
    case Arithmetic::multiply:
    case Arithmetic::multiply_nonzero: break;
  }
  return writer.node("Mul", {a, b});
}

std::string write_operator(const op::Reshape& /*op*/, const net::Node& node, Writer& writer) {
  return writer.reshape(writer.name(node.inputs[0]), node.shape);
}

std::string write_operator(const op::Transpose& op, const net::Node& node, Writer& writer) {
  net::Axes order{0};
  for (const Index axis : op.order) order.push_back(axis + 1);
  return writer.node("Transpose", {writer.name(node.inputs[0])}, {attribute("perm", order)});
}

/// The axes became an input in opset `since`.
std::string write_reduction(const char* name, Index since, const net::Axes& axes, const net::Node& node,
                            Writer& writer) {
  const std::string x = writer.name(node.inputs[0]);
  return writer.opset() < since ? writer.node(name, {x}, {attribute("axes", axes)})
                                : writer.node(name, {x, writer.integers(axes)});
}

std::string write_operator(const op::Sum& op, const net::Node& node, Writer& writer) {
  return write_reduction("ReduceSum", 13, index_range(op.first + 1, op.end + 1), node, writer);
}

std::string write_operator(const op::Max& op, const net::Node& node, Writer& writer) {
  return write_reduction("ReduceMax", 18, index_range(op.first + 1, op.end + 1), node, writer);
}

std::string write_operator(const op::Broadcast& /*op*/, const net::Node& node, Writer& writer) {
  const std::string x = writer.name(node.inputs[0]);
  if (writer.opset() < 8) return writer.node("Add", {x, writer.name(net::filled(node.shape, 0))});
  return writer.node("Expand", {x, writer.integers(node.shape)});
}

/// As a sum of Gathers, each of which brings every entry one of its sources, times a weight.
std::string write_operator(const op::Resample& op, const net::Node& node, Writer& writer) {
  const Index extent = node.shape[op.axis];
  std::vector<std::pair<Shape, std::vector<float>>> layers{{Shape(extent, 0), std::vector<float>(extent, 0)}};
  std::vector<size_t> counts(extent, 0);
  for (const net::Tap& tap : op.taps) {
    const size_t k = counts[tap.to]++;
    if (k == layers.size()) layers.emplace_back(Shape(extent, 0), std::vector<float>(extent, 0));
    layers[k].first[tap.to] = tap.from;
    layers[k].second[tap.to] = tap.weight;
  }
  Shape shape(node.rank() - op.axis, 1);
  shape[0] = extent;
  std::string sum;
  for (const auto& [sources, weights] : layers) {
    std::string taken = writer.node("Gather", {writer.name(node.inputs[0]), writer.integers(sources)},
                                    {attribute("axis", op.axis + 1)});
    if (std::ranges::count(weights, 1.0F) < extent) taken = writer.node("Mul", {taken, writer.reals(shape, weights)});
    sum = sum.empty() ? taken : writer.node("Add", {sum, taken});
  }
  return sum;
}

std::string write_operator(const op::MatMul& op, const net::Node& node, Writer& writer) {
  const net::Value& factor = node.inputs[1];
  net::Axes order = index_range(0, factor->rank() + (factor->constant ? 0 : 1));
  std::swap(order.back(), order[order.size() - 2]);
  const std::string right =
      op.transposed ? writer.node("Transpose", {writer.name(factor)}, {attribute("perm", order)}) : writer.name(factor);
  return writer.node("MatMul", {writer.name(node.inputs[0]), right});
}

std::string write_operator(const op::Dense& op, const net::Node& node, Writer& writer) {
  const net::Value& weights = node.inputs[1];
  const std::string matrix = writer.name(op.transposed ? net::transpose(weights, {1, 0}) : weights);
  const std::string product = writer.node("MatMul", {writer.name(node.inputs[0]), matrix});
  return writer.node("Add", {product, writer.name(node.inputs[2])});
}

std::string write_operator(const op::Convolve& op, const net::Node& node, Writer& writer) {
  const kernels::Window& window = op.window;
  Shape pads = window.pads;
  Shape extra(window.taps.size(), 0);
  for (size_t i = 0; i < extra.size(); ++i) {
    const Index reach = (window.coarse[i] - 1) * window.strides[i] + (window.taps[i] - 1) * window.dilations[i] + 1;
    const Index after = reach - window.pads[i] - window.fine[i];
    pads.push_back(std::max<Index>(after, 0));
    extra[i] = pads.back() - after;
  }
  std::vector attributes{attribute("pads", pads), attribute("strides", window.strides),
                         attribute("dilations", window.dilations), attribute("group", window.groups)};
  if (op.transposed) attributes.push_back(attribute("output_padding", extra));
  net::Axes channels_first = index_range(0, node.rank());
  std::rotate(channels_first.begin() + 1, channels_first.end() - 1, channels_first.end());
  const Shape& in = node.inputs[0]->shape;
  std::string x = writer.reshape(writer.name(node.inputs[0]), Shape(in.begin() + 1, in.end()));
  x = writer.node("Transpose", {x}, {attribute("perm", channels_first)});
  x = writer.node(op.transposed ? "ConvTranspose" : "Conv",
                  {x, writer.name(node.inputs[1]), writer.name(node.inputs[2])}, attributes);
  return writer.reshape(writer.node("Transpose", {x}, {attribute("perm", net::inverse_order(channels_first))}),
                        node.shape);
}

}  // namespace

bool can_write(const net::Value& value) {
  const auto* const unary = net::operator_as<op::Unary>(value);
  return unary != nullptr ? *name_of(unary->activation.function) != 0 : !net::is<op::Pick, op::Trees>(value);
}

std::string Writer::write(const net::Node& value) {
  return std::visit([&](const auto& operation) { return write_operator(operation, value, *this); }, *value.op);
}

}  // namespace geodesica::onnx
