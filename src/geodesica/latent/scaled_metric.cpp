#include "geodesica/latent/scaled_metric.h"

#include <algorithm>
#include <utility>

namespace geodesica {
namespace {

class ScaledMetric final : public Metric {
 public:
  ScaledMetric(std::shared_ptr<const Metric> metric, LinkScaling scaling)
      : metric_(std::move(metric)), scaling_(std::move(scaling)) {}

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
    std::vector<Link> links;
    for (Index row = 0; const Polyline* line : lines) {
      for (Index k = row; k < row + line->segments(); ++k) links.push_back({k, k + 1});
      points.middleRows(std::exchange(row, row + line->nodes.rows()), line->nodes.rows()) = line->nodes;
    }
    measure_all(*metric_, plain);
    const auto is_weighted = [](const Polyline* line) { return line->weights.size() > 0; };
    const auto [factors, slopes] = scaling_(points, links, std::ranges::any_of(lines, is_weighted));

    std::vector<Polyline*> weighted;
    for (Index i = 0, row = 0; i < std::ssize(lines); row += lines[i++]->segments()) {
      Polyline& line = *lines[i];
      const Vector means = factors.segment(row, line.segments());
      line.rounding = plain[i].rounding;
      line.energies.resize(line.segments());
      for (Index k = 0; k < line.segments(); ++k) line.record(k, means[k] * plain[i].energies[k]);
      if (!is_weighted(&line)) continue;
      line.gradient.setZero(line.nodes.rows(), dim());
      for (const Index side : {0, 1}) {
        line.gradient.middleRows(side, line.segments()) += line.weights.cwiseProduct(plain[i].energies).asDiagonal() *
                                                           slopes.at(side).middleRows(row, line.segments());
      }
      plain[i].weights = line.weights.cwiseProduct(means);
      weighted.push_back(&plain[i]);
    }
    if (!weighted.empty()) metric_->measure(weighted);
    for (size_t i = 0; i < lines.size(); ++i) {
      if (is_weighted(lines[i])) lines[i]->gradient += plain[i].gradient;
    }
  }

  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override {
    return factors_at(points).asDiagonal() * metric_->tensors(points);
  }
  [[nodiscard]] Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const override {
    return factors_at(points).asDiagonal() * metric_->apply(points, vectors);
  }
  [[nodiscard]] Vector link_energies(ConstMatrixView points, std::span<const Link> links) const override {
    return metric_->link_energies(points, links).cwiseProduct(scaling_(points, links, false).values);
  }

 private:
  [[nodiscard]] Vector factors_at(const Matrix& points) const {
    std::vector<Link> links;
    for (Index i = 0; i < points.rows(); ++i) links.push_back({i, i});
    return scaling_(points, links, false).values;
  }

  std::shared_ptr<const Metric> metric_;
  LinkScaling scaling_;
};

}  // namespace

std::shared_ptr<const Metric> scaled_metric(std::shared_ptr<const Metric> metric, LinkScaling scaling) {
  return std::make_shared<ScaledMetric>(std::move(metric), std::move(scaling));
}

LinkScaling mean_of_ends(Factors factors) {
  return [factors = std::move(factors)](const Matrix& points, std::span<const Link> links, bool with_gradients) {
    const auto [values, slopes] = factors(points, with_gradients);
    std::array<std::vector<Index>, 2> ends;
    for (const Link& link : links) {
      ends[0].push_back(link.from);
      ends[1].push_back(link.to);
    }
    LinkFactors means{(values(ends[0]) + values(ends[1])) / 2};
    if (with_gradients) means.slopes = {slopes(ends[0], Eigen::all) / 2, slopes(ends[1], Eigen::all) / 2};
    return means;
  };
}

}  // namespace geodesica
