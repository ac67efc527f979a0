#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "geodesica/core/array.h"

namespace geodesica::net {

struct Operator;
struct Node;

/// An immutable expression. A graph describes what happens to one row of a batch, so shapes are fixed and have no
/// batch axis; the executor runs many rows at once. In derivative rules a null value stands for zero.
using Value = std::shared_ptr<const Node>;
using Values = std::vector<Value>;

/// No value in a graph may hold more floats for one row than this.
inline constexpr Index max_row_size = Index{1} << 28;

/// Integers are held as floats, which are exact up to this.
inline constexpr Index max_exact_integer = Index{1} << 24;

/// Weights that training changes. They serve all rows, as a constant does.
struct Parameter {
  std::vector<float> values;
  Index version = 0;  ///< Raised at each change, so that programs know when to pack them again.
};

struct Node {
  Shape shape;
  Index size = 0;
  std::shared_ptr<const Operator> op;  ///< Null for inputs, constants and parameters.
  Values inputs;
  std::shared_ptr<const std::vector<float>> constant;

  std::shared_ptr<Parameter> parameter;
  Index depth = 0;  ///< The operators on the longest way from an input.

  /// The values of a constant or a parameter, else null.
  [[nodiscard]] const float* fixed() const {
    return constant ? constant->data() : parameter ? parameter->values.data() : nullptr;
  }
  [[nodiscard]] Index rank() const { return std::ssize(shape); }
};

struct Graph {
  Values inputs;
  Values outputs;
};

/// The element count of a value's shape. Throws InputError past `max_row_size` for each row.
[[nodiscard]] Index row_size(const Shape& shape);

[[nodiscard]] Value input(Shape shape);
[[nodiscard]] Value constant(Shape shape, std::vector<float> values);
/// It may serve only as the weights or the bias of a layer.
[[nodiscard]] Value parameter(Shape shape, std::vector<float> values);
[[nodiscard]] Value filled(const Shape& shape, float value);
[[nodiscard]] inline Value scalar(double value) { return filled({}, static_cast<float>(value)); }

/// A new node; if all inputs are constants, the constant that it computes.
[[nodiscard]] Value make_node(std::shared_ptr<const Operator> op, Values inputs, Shape shape);

/// Everything that `outputs` depend on, each value after its inputs.
[[nodiscard]] Values topological_order(const Values& outputs);

/// Rebuilds `outputs` from the leaves up. `rule(old, rebuilt)` gives what takes each value's place.
[[nodiscard]] Values rewrite(const Values& outputs, const std::function<Value(const Value&, const Value&)>& rule);

/// The parameters that `outputs` depend on, in the order of their first use.
[[nodiscard]] Values parameters_of(const Values& outputs);

/// The graph with each parameter's present values as a constant.
[[nodiscard]] Graph freeze(const Graph& graph);

/// The graph's outputs with `arguments` in place of its inputs.
[[nodiscard]] Values call(const Graph& graph, const Values& arguments);

}  // namespace geodesica::net
