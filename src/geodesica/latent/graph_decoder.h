#pragma once

#include "geodesica/core/parallel.h"
#include "geodesica/latent/backends/backend.h"
#include "geodesica/latent/decoder.h"

namespace geodesica::latent {

/// One graph, or an ensemble with the mean of their outputs and of their metrics. Only `decode` has any final rounding.
class GraphDecoder final : public Decoder {
 public:
  /// From ONNX models. Throws InputError if one cannot run, or they do not fit each other.
  explicit GraphDecoder(const std::vector<std::string>& models);
  /// The graphs share their input.
  explicit GraphDecoder(std::vector<net::Graph> members, std::shared_ptr<const Backend> backend = cpu_backend());

  [[nodiscard]] std::shared_ptr<const GraphDecoder> on(std::shared_ptr<const Backend> backend) const;
  [[nodiscard]] bool rounds() const { return rounds_; }
  [[nodiscard]] bool is_identity() const;
  /// The mean, without final rounding.
  [[nodiscard]] net::Graph smooth_mean() const;

  [[nodiscard]] Index dim() const override { return smooth_[0].inputs[0]->size; }
  [[nodiscard]] const Shape& shape() const override { return smooth_[0].outputs[0]->shape; }
  [[nodiscard]] bool has_std() const override { return smooth_[0].outputs.size() > 1; }
  [[nodiscard]] bool may_jump() const override;
  void decode(ConstMatrixView points, float* means) const override;
  [[nodiscard]] FloatMatrix deviations(ConstMatrixView points) const override;
  [[nodiscard]] Matrix pull(const Matrix& points, const FloatMatrix& cotangents) const override;
  [[nodiscard]] Misfit misfit(double white, const RowVector& factors) const override;
  [[nodiscard]] std::shared_ptr<const Metric> pull_back(const SpaceParts& parts, const AmbientMetric& metric,
                                                        bool mean_only) const override;
  [[nodiscard]] std::shared_ptr<const Decoder> pooled(const Pooling& pooling) const override { return shrunk(pooling); }
  [[nodiscard]] std::shared_ptr<const GraphDecoder> shrunk(const Pooling& pooling) const;

 private:
  std::vector<net::Graph> members_;
  std::vector<net::Graph> smooth_;
  std::shared_ptr<const Backend> backend_;
  bool rounds_ = false;
  Lazy<Backend::Function> decode_;
  Lazy<Backend::Function> pull_;
};

}  // namespace geodesica::latent
