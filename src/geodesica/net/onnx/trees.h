#pragma once

#include "geodesica/net/graph/forest.h"
#include "geodesica/net/onnx/model.h"

namespace geodesica::onnx {

/// An attribute's numbers, whether they are floats, integers or a tensor; none if it is missing.
[[nodiscard]] std::vector<float> numbers_of(const Node& node, const std::string& attribute);

/// The trees of a TreeEnsembleClassifier with that many classes. If there are two and the leaves score only one, the
/// forest has a width of 1.
[[nodiscard]] net::Forest read_trees(const Node& node, Index classes);

}  // namespace geodesica::onnx
