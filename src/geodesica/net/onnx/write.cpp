#include <protozero/pbf_writer.hpp>

#include "geodesica/core/error.h"
#include "geodesica/net/onnx/model.h"

namespace geodesica::onnx {
namespace {

using protozero::pbf_writer;

void write_graph(pbf_writer out, const Graph& graph);

void write_tensor(pbf_writer out, const Tensor& tensor) {
  for (const Index extent : tensor.shape) out.add_int64(1, extent);
  out.add_int32(2, static_cast<int>(tensor.type));
  out.add_string(8, tensor.name);
  out.add_bytes(9, tensor.bytes);
}

void write_attribute(pbf_writer out, const Attribute& attribute) {
  using enum Attribute::Kind;
  out.add_string(1, attribute.name);
  for (const float value : attribute.reals) out.add_float(attribute.kind == real ? 2 : 7, value);
  for (const Index value : attribute.integers) out.add_int64(attribute.kind == integer ? 3 : 8, value);
  if (attribute.kind == text) out.add_bytes(4, attribute.text);
  for (const std::string& line : attribute.texts) out.add_bytes(9, line);
  if (attribute.kind == tensor) write_tensor({out, 5}, attribute.tensor);
  for (const Graph& branch : attribute.graphs) write_graph({out, 6}, branch);
  out.add_int32(20, static_cast<int>(attribute.kind));
}

void write_node(pbf_writer out, const Node& node) {
  for (const std::string& name : node.inputs) out.add_string(1, name);
  for (const std::string& name : node.outputs) out.add_string(2, name);
  out.add_string(3, node.name);
  out.add_string(4, node.op);
  for (const Attribute& attribute : node.attributes) write_attribute({out, 5}, attribute);
  if (!node.domain.empty()) out.add_string(7, node.domain);
}

void write_port(pbf_writer out, const Port& port) {
  out.add_string(1, port.name);
  pbf_writer type(out, 2);
  pbf_writer tensor(type, 1);
  tensor.add_int32(1, static_cast<int>(port.type));
  if (!port.shape) return;
  std::string shape;  // Built apart, since protozero drops a nested message that stays empty.
  for (pbf_writer extents(shape); const Index extent : *port.shape) {
    std::string dimension;
    if (extent > 0) pbf_writer(dimension).add_int64(1, extent);
    extents.add_message(1, dimension);
  }
  tensor.add_message(2, shape);
}

void write_graph(pbf_writer out, const Graph& graph) {
  for (const Node& node : graph.nodes) write_node({out, 1}, node);
  out.add_string(2, "graph");
  for (const Tensor& tensor : graph.initializers) write_tensor({out, 5}, tensor);
  for (const Port& port : graph.inputs) write_port({out, 11}, port);
  for (const Port& port : graph.outputs) write_port({out, 12}, port);
}

}  // namespace

std::string serialize(const Model& model) {
  size_t weights = 0;
  for (const Tensor& tensor : model.graph.initializers) weights += tensor.bytes.size();
  if (weights > max_weight_bytes) throw InputError("the weights are past the limit of 2 GB; export them as float16");
  std::string bytes;
  pbf_writer out(bytes);
  out.add_int64(1, std::max<Index>(model.ir_version, 4));  // From 4 on, weights need not be listed as inputs.
  out.add_string(2, "geodesica");
  write_graph({out, 7}, model.graph);
  pbf_writer(out, 8).add_int64(2, model.opset);
  return bytes;
}

}  // namespace geodesica::onnx
