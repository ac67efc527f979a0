#include "geodesica/geodesic/context/solver_context.h"

#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/context/draft_error.h"

namespace geodesica {

SolverContext::SolverContext(std::shared_ptr<const Metric> metric, Matrix codes, double tether)
    : bare_(std::move(metric)), codes_(std::move(codes)), tether_(tether) {
  if (codes_.rows() > 0) require_points(codes_, dim(), "the codes");
}

const CodeRegion* SolverContext::region() const {
  const auto make = [&] {
    const Watchdog::Scope unwatched;  // It decodes nothing, and results that the time limit cuts short need it too.
    return std::make_unique<std::unique_ptr<const CodeRegion>>(CodeRegion::of(codes_));
  };
  return region_.get(make).get();
}

double SolverContext::variance() const {
  return variance_.get([&] { return std::make_unique<double>(decoded_variance(*bare_, *region())); });
}

const TetheredMetric* SolverContext::tethered() const {
  if (region() == nullptr || tether_ == 0) return nullptr;
  return &tethered_.get([&] {
    return std::make_unique<TetheredMetric>(*bare_, region()->precision,
                                            [this] { return tether_ * variance() / static_cast<double>(dim()); });
  });
}

const Metric& SolverContext::metric() const { return tethered() != nullptr ? *tethered() : *bare_; }

Vector SolverContext::bare_steps(const Matrix& nodes, const Vector& steps) const {
  if (tethered() == nullptr) return steps;
  return (steps.cwiseAbs2() - tethered()->tether_energies(nodes)).cwiseMax(0).cwiseSqrt();
}

RowVector SolverContext::scale() const { return region() != nullptr ? region()->deviations : RowVector::Ones(dim()); }

Task<SolverContext::Aids> SolverContext::aids(Probe& probe, const Matrix& nodes) const {
  const Index count = MeanMetric::tensor_count(dim());
  Aids found;
  if (region() == nullptr) {
    Matrix tensors = spread_rows(nodes, std::min<Index>(count, 3));
    if (count > 0) co_await probe.to_tensors(tensors);
    found.mean = std::make_shared<const MeanMetric>(MeanMetric::of(dim(), tensors, {}));
    co_return found;
  }
  const std::function<void()> fetch = [&] {
    found = aids_.get([&] {
      const Matrix& codes = region()->sample;
      const RowVector& units = region()->deviations;
      const auto mean = std::make_shared<const MeanMetric>(
          count > 0 ? MeanMetric::of(dim(), metric().tensors(codes.topRows(std::min(count, codes.rows()))), units)
                    : MeanMetric::sketch(metric(), codes, units));
      return std::make_unique<Aids>(Aids{mean, measure_draft_error(metric(), mean->form, codes)});
    });
  };
  co_await probe.call(fetch);
  co_return found;
}

Box SolverContext::grid_box() const { return region()->box.padded(0.25); }

Box SolverContext::table_box() const { return region()->box.padded(0.1); }

bool SolverContext::covers(ConstRowView point) const {
  return has_grid() && region() != nullptr && grid_box().padded(-1e-6).holds(point);
}

const MetricGrid& SolverContext::grid() const {
  return grid_.get([&] {
    return std::make_unique<MetricGrid>(
        adaptive_grid(metric(), grid_box(), region()->sample, std::sqrt(2 * variance()), GridUse::shared));
  });
}

const Roadmap* SolverContext::roadmap() const {
  if (region() == nullptr || dim() == 1) return nullptr;
  return &roadmap_.get([&] {
    auto map =
        std::make_unique<Roadmap>(has_grid() ? grid_roadmap(grid(), metric()) : code_roadmap(metric(), *region()));
    map->add_landmarks();
    return map;
  });
}

const MetricTable& SolverContext::grid_table() const {
  return grid_table_.get([&] { return std::make_unique<MetricTable>(grid()); });
}

SharedTrees& SolverContext::shared_trees() const {
  return shared_trees_.get([&] { return std::make_unique<SharedTrees>(*roadmap()); });
}

const MetricTable& SolverContext::table(int level) const {
  return tables_.at(level).get(
      [&] { return std::make_unique<MetricTable>(MetricGrid(metric(), table_box(), table_side(level))); });
}

}  // namespace geodesica
