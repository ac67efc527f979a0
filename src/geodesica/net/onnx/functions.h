#pragma once

#include <map>

#include "geodesica/net/onnx/model.h"

namespace geodesica::onnx {

/// An operator that a model defines for itself.
struct LocalFunction {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Attribute> defaults;
  std::vector<Node> nodes;
};

/// By `function_key`.
using LocalFunctions = std::map<std::string, LocalFunction>;
[[nodiscard]] std::string function_key(const std::string& domain, const std::string& name, const std::string& overload);

/// Replaces each call by the function's nodes.
void inline_functions(Graph& graph, const LocalFunctions& functions);

}  // namespace geodesica::onnx
