#include "geodesica/latent/scaled_metric.h"

#include <algorithm>
#include <utility>

namespace geodesica {
namespace {

class ScaledMetric final : public Metric {
 public:
  ScaledMetric(std::shared_ptr<const Metric> metric, Factors factors)
      : metric_(std::move(metric)), factors_(std::move(factors)) {}

  [[nodiscard]] Index dim() const override { return metric_->dim(); }

  // Balanced weights follow from the scaled energies, so the gradient takes a second pass.
  void measure(std::span<Polyline* const> lines) const override {
    std::vector<Polyline> plain;
    Index rows = 0;
    for (const Polyline* line : lines) {
      plain.push_back({.nodes = line->nodes, .free_ends = line->free_ends, .rounding = line->rounding});
      rows += line->nodes.rows();
    }
    Matrix points(rows, dim());
    for (Index row = 0; const Polyline* line : lines)
      points.middleRows(std::exchange(row, row + line->nodes.rows()), line->nodes.rows()) = line->nodes;
    measure_all(*metric_, plain);
    const auto is_weighted = [](const Polyline* line) { return line->weights.size() > 0; };
    const auto [factors, slopes] = factors_(points, std::ranges::any_of(lines, is_weighted));

    std::vector<Polyline*> weighted;
    for (Index i = 0, row = 0; i < std::ssize(lines); row += lines[i++]->nodes.rows()) {
      Polyline& line = *lines[i];
      const Vector means = (factors.segment(row, line.segments()) + factors.segment(row + 1, line.segments())) / 2;
      line.rounding = plain[i].rounding;
      line.energies.resize(line.segments());
      for (Index k = 0; k < line.segments(); ++k) line.record(k, means[k] * plain[i].energies[k]);
      if (!is_weighted(&line)) continue;
      line.gradient.setZero(line.nodes.rows(), dim());
      for (Index k = 0; k < line.segments(); ++k)
        line.gradient.middleRows(k, 2) += line.weights[k] * plain[i].energies[k] / 2 * slopes.middleRows(row + k, 2);
      plain[i].weights = line.weights.cwiseProduct(means);
      weighted.push_back(&plain[i]);
    }
    if (!weighted.empty()) metric_->measure(weighted);
    for (size_t i = 0; i < lines.size(); ++i) {
      if (is_weighted(lines[i])) lines[i]->gradient += plain[i].gradient;
    }
  }

  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override {
    return factors_(points, false).first.asDiagonal() * metric_->tensors(points);
  }
  [[nodiscard]] Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const override {
    return factors_(points, false).first.asDiagonal() * metric_->apply(points, vectors);
  }
  [[nodiscard]] Vector link_energies(ConstMatrixView points, std::span<const Link> links) const override {
    const Vector factors = factors_(points, false).first;
    Vector energies = metric_->link_energies(points, links);
    for (Index i = 0; const Link& link : links) energies[i++] *= (factors[link.from] + factors[link.to]) / 2;
    return energies;
  }

 private:
  std::shared_ptr<const Metric> metric_;
  Factors factors_;
};

}  // namespace

std::shared_ptr<const Metric> scaled_metric(std::shared_ptr<const Metric> metric, Factors factors) {
  return std::make_shared<ScaledMetric>(std::move(metric), std::move(factors));
}

}  // namespace geodesica
