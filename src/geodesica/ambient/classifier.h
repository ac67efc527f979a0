#pragma once

#include <string>

#include "geodesica/core/diagnostic.h"
#include "geodesica/io/file.h"
#include "geodesica/io/schema.h"
#include "geodesica/io/settings.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::ambient {

/// An ONNX classifier, made to take the decoder's values and to give only its scores.
struct OnnxClassifier {
  std::string model;                 ///< With any external weights taken in.
  std::vector<std::string> classes;  ///< Their numbers from 0, if the model has no names.
  bool jumps = false;                ///< Whether it has trees or looks up categories, and so has no gradient.
  Diagnostics notes;
};
[[nodiscard]] OnnxClassifier read_classifier(const io::Path& path, const io::Schema& schema);
/// The same for a term's key, which names a file or holds a model.
[[nodiscard]] OnnxClassifier classifier_of(const io::Settings& term, std::string_view key);

/// Any network under such a key, with only its first output, or with the value that `output` names.
[[nodiscard]] std::string network_of(const io::Settings& term, std::string_view key, const std::string& output);

/// The model's flat output at `x`, a point in data space. An image is resized to what the model takes, and grey is
/// repeated for colour.
[[nodiscard]] net::Value features(const std::string& model, const net::Value& x);

/// The same as class probabilities. Outputs that are no probabilities count as logits; a single output p gives (1 − p,
/// p).
[[nodiscard]] net::Value classify(const std::string& model, const net::Value& x);

}  // namespace geodesica::ambient
