#include "geodesica/net/network.h"

#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/lower.h"
#include "geodesica/net/onnx/writer.h"

namespace geodesica::net {
namespace {

Graph with_one_input(Graph graph) {
  std::erase(graph.inputs, nullptr);
  Index size = 0;
  for (const Value& part : graph.inputs) size += part->size;
  const Value whole = input({size});
  Values parts;
  for (Index first = 0; const Value& part : graph.inputs) {
    parts.push_back(reshape(slice(whole, 0, first, part->size), part->shape));
    first += part->size;
  }
  return {{whole}, call(graph, parts)};
}

}  // namespace

Network::Network(const Graph& graph, const std::vector<std::string>& outputs)
    : Network(onnx::export_graph(with_one_input(graph), "input", outputs)) {}

Network::Network(std::string onnx)
    : onnx_(std::move(onnx)),
      graph_(onnx::lower(onnx::parse_model(onnx_))),
      program_(compile(graph_.inputs, {graph_.outputs})) {}

bool Network::maps(Index input, const Shape& outputs) const {
  return !empty() && program_->input_sizes() == Shape{input} && program_->output_sizes() == outputs;
}

std::vector<FloatMatrix> Network::operator()(const std::vector<const FloatMatrix*>& parts) const {
  const Index rows = parts[0]->rows();
  FloatMatrix whole(rows, graph_.inputs[0]->size);
  for (Index first = 0; const FloatMatrix* part : parts) {
    for (Index i = 0; i < rows && part->cols() > 0; ++i) {
      std::copy_n(part->row(part->rows() == 1 ? 0 : i).data(), part->cols(), &whole(i, first));
    }
    first += part->cols();
  }
  std::vector<FloatMatrix> outputs;
  std::vector<float*> targets;
  outputs.reserve(graph_.outputs.size());
  for (const Value& output : graph_.outputs) targets.push_back(outputs.emplace_back(rows, output->size).data());
  evaluate(*program_, {whole.data()}, targets, rows);
  return outputs;
}

}  // namespace geodesica::net
