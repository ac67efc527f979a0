#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "geodesica/core/array.h"

namespace geodesica::net {

class Operator;
struct Node;

/// An immutable expression. A graph describes what happens to one row of a batch, so shapes are fixed and have no
/// batch axis; the executor runs many rows at once. In derivative rules a null value stands for zero.
using Value = std::shared_ptr<const Node>;
using Values = std::vector<Value>;

/// No value in a graph may hold more floats for one row than this.
inline constexpr Index max_row_size = Index{1} << 28;

struct Node {
  Shape shape;
  Index size = 0;
  std::shared_ptr<const Operator> op;  ///< Null for inputs and constants.
  Values inputs;
  std::shared_ptr<const std::vector<float>> constant;

  [[nodiscard]] Index rank() const { return std::ssize(shape); }
};

struct Graph {
  Values inputs;
  Values outputs;
};

/// The element count of a value's shape. Throws InputError past `max_row_size`.
[[nodiscard]] Index row_size(const Shape& shape);

[[nodiscard]] Value input(Shape shape);
[[nodiscard]] Value constant(Shape shape, std::vector<float> values);
[[nodiscard]] Value filled(const Shape& shape, float value);
[[nodiscard]] inline Value scalar(double value) { return filled({}, static_cast<float>(value)); }

/// A new node; if all inputs are constants, the constant that it computes.
[[nodiscard]] Value make_node(std::shared_ptr<const Operator> op, Values inputs, Shape shape);

/// Everything that `outputs` depend on, each value after its inputs.
[[nodiscard]] Values topological_order(const Values& outputs);

/// Rebuilds `outputs` from the leaves up. `rule(old, rebuilt)` gives what takes each value's place.
[[nodiscard]] Values rewrite(const Values& outputs, const std::function<Value(const Value&, const Value&)>& rule);

/// The graph's outputs with `arguments` in place of its inputs.
[[nodiscard]] Values call(const Graph& graph, const Values& arguments);

}  // namespace geodesica::net
