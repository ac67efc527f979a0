#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "geodesica/geodesic/metric.h"
#include "geodesica/io/dataset.h"
#include "geodesica/latent/import.h"
#include "geodesica/net/graph.h"

namespace geodesica {

/// What a space is made of. Everything but the decoder may be empty.
struct SpaceParts {
  std::string decoder;              ///< An ONNX model as `import_decoder` gives it.
  Matrix codes;                     ///< (n, dim): the latent points of the data.
  std::vector<std::string> labels;  ///< One for each code.
  io::Dataset data;                 ///< (n, …): what the codes stand for.
};

/// A latent space: a decoder, with the codes that show which part of it matters.
class Space {
 public:
  /// Throws InputError if the decoder cannot run or the parts do not fit each other.
  explicit Space(SpaceParts parts);

  /// Opens a folder in the format of docs/formats.md.
  [[nodiscard]] static Space load(const std::filesystem::path& folder);
  /// Writes the folder as a whole, or not at all. It replaces an older space, and nothing else.
  void save(const std::filesystem::path& folder) const;

  [[nodiscard]] Index dim() const { return decoder_.inputs[0]->size; }
  [[nodiscard]] const Shape& output_shape() const { return decoder_.outputs[0]->shape; }
  [[nodiscard]] bool has_std() const { return decoder_.outputs.size() > 1; }
  [[nodiscard]] const SpaceParts& parts() const { return *parts_; }
  [[nodiscard]] const Matrix& codes() const { return parts_->codes; }

  /// The decoder's mean, (n, output shape…).
  [[nodiscard]] FloatArray decode(ConstMatrixView points) const;

  /// M = J_μᵀJ_μ + J_σᵀJ_σ
  [[nodiscard]] std::shared_ptr<const Metric> metric() const;

 private:
  std::shared_ptr<const SpaceParts> parts_;
  net::Graph decoder_;
};

}  // namespace geodesica
