#pragma once

#include <string>

#include "geodesica/io/file.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::ambient {

/// An ONNX model with any external weights taken in from `folder`, and one output: the value named, or its first.
[[nodiscard]] std::string take_network(const std::string& bytes, const io::Path& folder, const std::string& output);
/// The same for a file, with its first output.
[[nodiscard]] std::string read_classifier(const io::Path& path);

/// The model's flat output at `x`, a point in data space. An image is resized to what the model takes, and grey is
/// repeated for colour.
[[nodiscard]] net::Value features(const std::string& model, const net::Value& x);

/// The same as class probabilities. Outputs that are no probabilities count as logits; a single output p gives (1 − p,
/// p).
[[nodiscard]] net::Value classify(const std::string& model, const net::Value& x);

}  // namespace geodesica::ambient
