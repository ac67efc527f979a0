#include "geodesica/latent/rescaled_metric.h"

#include <utility>

namespace geodesica::latent {
namespace {

class RescaledMetric final : public Metric {
 public:
  RescaledMetric(std::shared_ptr<const Metric> inner, const ambient::Units& latent, double length)
      : inner_(std::move(inner)),
        origin_(latent.origin.size() > 0 ? latent.origin : RowVector::Zero(inner_->dim())),
        unit_(latent.unit),
        length_(length) {}

  [[nodiscard]] Index dim() const override { return inner_->dim(); }
  [[nodiscard]] bool has_draft() const override { return inner_->has_draft(); }
  [[nodiscard]] bool chords_are_bounds() const override { return inner_->chords_are_bounds(); }

  void measure(std::span<Polyline* const> lines) const override {
    std::vector<Matrix> nodes;
    for (Polyline* line : lines) {
      nodes.push_back(std::exchange(line->nodes, convert(line->nodes)));
      line->tether /= length_ * length_;
    }
    inner_->measure(lines);
    for (size_t i = 0; Polyline * line : lines) {
      line->nodes = std::move(nodes[i++]);
      line->tether *= length_ * length_;
      line->energies *= length_ * length_;
      if (line->balances) line->weights /= length_;
      line->gradient *= (line->balances ? length_ : length_ * length_) / unit_;
    }
  }

  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override {
    return inner_->tensors(convert(points)) * std::pow(length_ / unit_, 2);
  }
  [[nodiscard]] Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const override {
    const Vector sizes = vectors.rowwise().lpNorm<Eigen::Infinity>().cwiseMax(std::numeric_limits<double>::min());
    return std::pow(length_ / unit_, 2) * sizes.asDiagonal() *
           inner_->apply(convert(points), sizes.cwiseInverse().asDiagonal() * vectors);
  }
  [[nodiscard]] Vector curvatures(ConstMatrixView points) const override {
    return inner_->curvatures(convert(points)) / (length_ * length_);
  }
  [[nodiscard]] Vector link_energies(ConstMatrixView points, std::span<const Link> links) const override {
    return inner_->link_energies(convert(points), links) * (length_ * length_);
  }

 private:
  [[nodiscard]] Matrix convert(ConstMatrixView points) const { return (points.rowwise() - origin_) / unit_; }

  std::shared_ptr<const Metric> inner_;
  RowVector origin_;
  double unit_;
  double length_;
};

}  // namespace

std::shared_ptr<const Metric> rescaled(std::shared_ptr<const Metric> inner, const ambient::Units& latent,
                                       double length) {
  return latent.plain() && length == 1 ? inner : std::make_shared<RescaledMetric>(std::move(inner), latent, length);
}

}  // namespace geodesica::latent
