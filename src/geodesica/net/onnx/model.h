#pragma once

// The part of an ONNX file that describes a computation. Field meanings follow onnx.proto.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "geodesica/net/onnx/element_type.h"

namespace geodesica::onnx {

/// The operators of classical machine learning, such as trees and scalers.
inline constexpr const char* ml_domain = "ai.onnx.ml";
inline constexpr int max_nesting = 16;
inline constexpr size_t max_nodes = 20'000;
inline constexpr Index max_weight_bytes = 2'000'000'000;

struct Tensor {
  std::string name;
  Type type = Type::float32;
  Shape shape;
  std::string bytes;               ///< Little-endian, wherever the file kept them.
  std::vector<std::string> texts;  ///< In their place, for a tensor of strings.
};

struct Graph;

struct Attribute {
  enum class Kind : std::uint8_t { real = 1, integer, text, tensor, graph, reals, integers, texts };
  std::string name;
  Kind kind{};
  std::vector<float> reals;  ///< A single value is a list of one.
  std::vector<Index> integers;
  std::string text;
  Tensor tensor;
  std::vector<Graph> graphs;
  std::vector<std::string> texts;
  std::string reference;  ///< In a function, the attribute of its caller that this one stands for.
};

struct Node {
  std::string op;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;
  std::string name;
  std::string domain;
  std::string overload;

  /// "node 'up3' (Resize)"
  [[nodiscard]] std::string title() const;
  /// The operator, after its domain if that is not the standard one.
  [[nodiscard]] std::string full_op() const { return domain.empty() ? op : domain + "." + op; }
  /// Null if there is no such attribute.
  [[nodiscard]] const Attribute* find(std::string_view attribute) const;
};

/// An input or output of a graph.
struct Port {
  std::string name;
  Type type = Type::float32;
  std::optional<Shape> shape;  ///< −1 for an extent that is not fixed.
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<Tensor> initializers;
  std::vector<Port> inputs;  ///< Without those that have an initializer.
  std::vector<Port> outputs;
};

struct Model {
  Graph graph;
  Index opset = 0;
  Index ir_version = 0;
};

/// Parses a model, with its own functions written out and its sparse weights filled in. Weights that it keeps in other
/// files are read from `folder`, and from nowhere else.
[[nodiscard]] Model parse_model(const std::string& bytes, const std::filesystem::path& folder = {});

/// The bytes of a file that holds the whole model.
[[nodiscard]] std::string serialize(const Model& model);

[[nodiscard]] std::vector<float> tensor_values(const Tensor& tensor);
[[nodiscard]] Tensor make_tensor(std::string name, Shape shape, const std::vector<float>& values);
[[nodiscard]] Tensor make_tensor(std::string name, const std::vector<Index>& values);

/// Removes the nodes, weights and inputs that no output needs.
void prune(Graph& graph);

/// Gives a value another name wherever it occurs.
void rename(Graph& graph, const std::string& from, const std::string& to);

}  // namespace geodesica::onnx
