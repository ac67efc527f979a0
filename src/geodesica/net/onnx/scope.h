#pragma once

#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {

/// What a name in a model stands for: a tensor, or else a sequence of them.
struct Known {
  net::Value value;
  Type type = Type::float32;
  net::Values sequence;
};

/// Reads a nested graph with these inputs, where it sees the values of the graphs around it.
using ReadGraph = std::function<std::vector<Known>(const Graph&, const std::vector<Known>&)>;

/// A node that runs a nested graph or handles a sequence. `inputs` are those of `site`, sequences too.
using ControlRule = std::vector<Known> (*)(const Site& site, const std::vector<Known>& inputs, const ReadGraph& read);

/// Null for any other operator.
[[nodiscard]] ControlRule find_control_rule(const std::string& op);

}  // namespace geodesica::onnx
