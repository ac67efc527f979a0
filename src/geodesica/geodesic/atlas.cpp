#include "geodesica/geodesic/atlas.h"

#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/geodesic/draft.h"
#include "geodesica/geodesic/table_path.h"

namespace geodesica {
namespace {

/// The grid reaches this share of the codes' extent past them.
constexpr double padding_share = 0.1;
/// A metric is rough if the first table misses its lengths by more than this share, on average.
constexpr double rough_miss = 0.02;

}  // namespace

Atlas::Atlas(std::shared_ptr<const Metric> metric, Matrix codes)
    : metric_(std::move(metric)), codes_(std::move(codes)) {
  if (codes_.rows() == 0) return;
  require_points(codes_, metric_->dim(), "the codes");
  variances_ = (codes_.rowwise() - codes_.colwise().mean()).cwiseAbs2().colwise().mean();
  const RowVector low = codes_.colwise().minCoeff();
  const RowVector extent = codes_.colwise().maxCoeff() - low;
  if (has_grid() && extent.maxCoeff() > 0) {
    const RowVector padding = (extent.array() > 0).select(padding_share * extent, 0.5 * extent.maxCoeff());
    low_ = low - padding;
    high_ = low + extent + padding;
  }
}

RowVector Atlas::scale() const {
  if (variances_.size() == 0) return RowVector::Ones(metric_->dim());
  return (variances_.array() > 0).select(variances_.cwiseSqrt(), 1);
}

bool Atlas::covers(const RowVector& point) const {
  return low_.size() > 0 && (point.array() >= low_.array() && point.array() <= high_.array()).all();
}

Task<std::shared_ptr<const MeanMetric>> Atlas::mean_metric(Probe& probe, const Matrix& nodes) const {
  using Shared = std::shared_ptr<const MeanMetric>;
  const Index dim = metric_->dim();
  const bool has_tensors = dim <= MeanMetric::max_dim;
  if (codes_.rows() == 0) {
    Matrix tensors;
    if (has_tensors) {
      tensors = nodes({Index{0}, nodes.rows() / 2, nodes.rows() - 1}, Eigen::all);
      co_await probe.to_tensors(tensors);
    }
    co_return std::make_shared<const MeanMetric>(dim, tensors, variances_);
  }
  Shared mean;
  const std::function<void()> fetch = [&] {
    mean = mean_metric_.get([&] {
      const Matrix tensors = has_tensors ? metric_->tensors(spread_rows(codes_, 8)) : Matrix();
      return std::make_unique<Shared>(std::make_shared<const MeanMetric>(dim, tensors, variances_));
    });
  };
  co_await probe.call(fetch);
  co_return mean;
}

Task<double> Atlas::draft_error(Probe& probe, const MeanMetric& mean) const {
  double error = HUGE_VAL;
  const std::function<void()> fetch = [&] {
    error = draft_error_.get([&] { return std::make_unique<double>(measure_draft_error(*metric_, mean, codes_)); });
  };
  co_await probe.call(fetch);
  co_return error;
}

const Grid& Atlas::grid() const {
  return grid_.get([&] {
    return std::make_unique<Grid>(measure_grid(*metric_, low_, high_, metric_->dim() == 2 ? table_side(0) : 24));
  });
}

const Roadmap* Atlas::roadmap() const {
  if (has_grid() ? low_.size() == 0 : metric_->dim() == 1 || codes_.rows() < 2) return nullptr;
  return &roadmap_.get([&] {
    auto map = std::make_unique<Roadmap>(has_grid() ? grid_roadmap(grid()) : neighbor_roadmap(*metric_, codes_));
    map->add_landmarks();
    return map;
  });
}

const MetricTable& Atlas::table(int level) const {
  return tables_.at(level).get([&] {
    return std::make_unique<MetricTable>(level == 0 ? grid() : measure_grid(*metric_, low_, high_, table_side(level)));
  });
}

bool Atlas::is_rough() const {
  return rough_.get([&] {
    std::vector<Polyline> lines;
    std::vector<double> expected;
    Random random(0);
    for (int tries = 0; tries < 32 && lines.size() < 8; ++tries) {
      const Index from = random.below(codes_.rows());
      for (const Route& route : roadmap()->routes(codes_.row(from), codes_.row(random.below(codes_.rows())), 1, 0)) {
        const Route straight = straighten(table(0), route);
        if (!(straight.lengths.sum() > 0)) continue;
        lines.push_back({.nodes = fill_up(straight.nodes, 2 * straight.nodes.rows() - 1)});
        expected.push_back(straight.lengths.sum());
      }
    }
    measure_all(*metric_, lines);
    double miss = 0;
    for (size_t i = 0; i < lines.size(); ++i) miss += std::abs(lines[i].energies.cwiseSqrt().sum() / expected[i] - 1);

    return std::make_unique<bool>(miss > rough_miss * static_cast<double>(lines.size()));
  });
}

Task<std::vector<Route>> Atlas::routes(Probe& probe, RowVector a, RowVector b) const {
  std::unique_ptr<Roadmap> own;
  const Roadmap* map = nullptr;
  const std::function<void()> fetch = [&] {
    if (has_grid() && !(covers(a) && covers(b))) {
      const RowVector padding = RowVector::Constant(a.size(), 0.75 * (b - a).norm());
      own = std::make_unique<Roadmap>(grid_roadmap(
          measure_grid(*metric_, a.cwiseMin(b) - padding, a.cwiseMax(b) + padding, a.size() == 2 ? 37 : 17)));
    }
    map = own ? own.get() : roadmap();
  };
  co_await probe.call(fetch);
  if (map == nullptr) co_return {};
  co_return map->routes(a, b, has_grid() ? grid_routes : 1, has_grid() ? route_slack : 0);
}

}  // namespace geodesica
