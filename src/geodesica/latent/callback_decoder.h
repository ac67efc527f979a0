#pragma once

#include "geodesica/latent/decoder.h"
#include "geodesica/latent/external.h"

namespace geodesica::latent {

/// Makes the decoder that follows a plan, after it has pooled its outputs if there is a pooling.
using Connect = std::function<ExternalDecoder(const ExternalPlan&, const std::optional<Pooling>&)>;

/// A user's function, which runs in its own framework.
class CallbackDecoder final : public Decoder {
 public:
  CallbackDecoder(Index dim, Shape shape, bool has_std, Connect connect)
      : dim_(dim), shape_(std::move(shape)), has_own_std_(has_std), connect_(std::move(connect)) {}

  /// With σ from a graph, whose inputs are the code and the mean after any pooling of the space.
  [[nodiscard]] std::shared_ptr<const CallbackDecoder> with_std(net::Graph std, std::optional<Pooling> pooling) const;

  [[nodiscard]] const std::optional<net::Graph>& std_graph() const { return std_; }

  [[nodiscard]] Index dim() const override { return dim_; }
  [[nodiscard]] const Shape& shape() const override { return pooling_ ? pooling_->to() : shape_; }
  [[nodiscard]] bool has_std() const override { return has_own_std_ || std_; }
  void decode(ConstMatrixView points, float* means) const override;
  [[nodiscard]] FloatMatrix deviations(ConstMatrixView points) const override;
  [[nodiscard]] Matrix pull(const Matrix& points, const FloatMatrix& cotangents) const override;
  [[nodiscard]] Misfit misfit(double white, const RowVector& factors) const override;
  [[nodiscard]] std::shared_ptr<const Metric> pull_back(const SpaceParts& parts, const AmbientMetric& metric,
                                                        bool mean_only) const override;
  [[nodiscard]] bool runs(const OwnCost& cost) const override;
  [[nodiscard]] std::shared_ptr<const Decoder> pooled(const Pooling& pooling) const override;

 private:
  /// Its features are the first `count` outputs.
  [[nodiscard]] ExternalDecoder outputs(Index count) const;
  /// Writes the last of those.
  void fetch(Index count, ConstMatrixView points, float* rows) const;
  /// From the code and the mean in this decoder's shape.
  [[nodiscard]] std::optional<net::Graph> fitted_std() const;

  Index dim_;
  Shape shape_;
  bool has_own_std_;
  Connect connect_;
  std::optional<Pooling> pooling_;
  std::optional<net::Graph> std_;
  std::optional<Pooling> std_pooling_;
};

}  // namespace geodesica::latent
