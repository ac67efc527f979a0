#pragma once

#include <string>

#include "geodesica/io/file.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::ambient {

/// The bytes of an ONNX classifier, with any external weights taken in and only its first output.
[[nodiscard]] std::string read_classifier(const io::Path& path);

/// The class probabilities of `x`, a point in data space. An image is resized to what the model takes, and grey is
/// repeated for colour. Outputs that are no probabilities count as logits; a single output p gives (1 − p, p).
[[nodiscard]] net::Value classify(const std::string& model, const net::Value& x);

}  // namespace geodesica::ambient
