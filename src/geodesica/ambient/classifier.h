#pragma once

#include <string>

#include "geodesica/io/file.h"
#include "geodesica/io/settings.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::ambient {

/// The ONNX model in a file, with any external weights taken in, and only its first output.
[[nodiscard]] std::string read_classifier(const io::Path& path);
/// The same for a term's key, which names a file or holds a model. `output` may name another of its values.
[[nodiscard]] std::string network_of(const io::Settings& term, std::string_view key, const std::string& output = "");

/// The model's flat output at `x`, a point in data space. An image is resized to what the model takes, and grey is
/// repeated for colour.
[[nodiscard]] net::Value features(const std::string& model, const net::Value& x);

/// The same as class probabilities. Outputs that are no probabilities count as logits; a single output p gives (1 − p,
/// p).
[[nodiscard]] net::Value classify(const std::string& model, const net::Value& x);

}  // namespace geodesica::ambient
