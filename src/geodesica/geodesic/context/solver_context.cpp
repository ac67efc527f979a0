#include "geodesica/geodesic/context/solver_context.h"

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/context/jumps.h"
#include "geodesica/geodesic/graph/code_graph.h"
#include "geodesica/geodesic/graph/data_routes.h"
#include "geodesica/geodesic/starts/line_marks.h"

namespace geodesica {
namespace {

/// Their graph takes about as many passes as five usual pairs.
constexpr Index roadmap_codes = 256;
/// The decoded curve leaves the chords of this many parts of a segment by 1/64 of what it leaves the segment's by.
constexpr Index checked_parts = 8;

}  // namespace

SolverContext::SolverContext(std::shared_ptr<const Metric> metric, Matrix codes, double tether, MetricHints hints,
                             const Tuning& tuning)
    : bare_(std::move(metric)), codes_(std::move(codes)), tether_(tether), hints_(std::move(hints)), tuning_(tuning) {
  if (codes_.rows() > 0) require_points(codes_, dim(), "the codes");
  if (hints_.is_large) tuning_ = tuning_.for_large_generator();
}

SolverContext::~SolverContext() = default;

const SolverContext& SolverContext::outputs() const {
  if (!hints_.outputs) return *this;
  return outputs_.get([&] { return std::make_unique<SolverContext>(hints_.outputs(), codes_, tether_); });
}

const SolverContext* SolverContext::stand_in() const {
  if (!hints_.stand_in) return nullptr;
  return &stand_in_.get([&] {
    return std::make_unique<SolverContext>(hints_.stand_in(), codes_, tether_, *hints_.stand_in_hints, tuning_);
  });
}

const Metric* SolverContext::keep_outs() const {
  if (!hints_.keep_outs) return nullptr;
  return keep_outs_.get([&] { return std::make_unique<std::shared_ptr<const Metric>>(hints_.keep_outs()); }).get();
}

std::vector<Index> SolverContext::blocked_segments(const Matrix& nodes) const {
  if (keep_outs() == nullptr) return {};
  Polyline line{.nodes = fill_up(nodes, checked_parts * (nodes.rows() - 1) + 1)};
  measure_all(*keep_outs(), {&line, 1});
  std::vector<Index> blocked = index_range(0, nodes.rows() - 1);
  std::erase_if(blocked, [&](Index i) { return line.energies.segment(i * checked_parts, checked_parts).allFinite(); });
  return blocked;
}

const CodeRegion* SolverContext::region() const {
  const auto make = [&] {
    const Watchdog::Scope unwatched;  // It decodes nothing, and results that the time limit cuts short need it too.
    return std::make_unique<std::unique_ptr<const CodeRegion>>(CodeRegion::of(codes_));
  };
  return region_.get(make).get();
}

double SolverContext::variance() const {
  if (stand_in() != nullptr) return stand_in()->variance();
  return variance_.get([&] {
    // A chord that crosses a narrow cost says nothing of the distance between its ends.
    return std::make_unique<double>(hints_.has_narrow_costs && hints_.outputs
                                        ? outputs().variance() * usual_factor(*bare_, outputs().bare(), *region())
                                        : decoded_variance(*bare_, *region()));
  });
}

const TetheredMetric* SolverContext::tethered() const {
  if (region() == nullptr || tether_ == 0) return nullptr;
  return &tethered_.get([&] {
    return std::make_unique<TetheredMetric>(*bare_, region()->precision,
                                            [this] { return tether_ * variance() / static_cast<double>(dim()); });
  });
}

const Metric& SolverContext::metric() const {
  const auto test = [&] {
    const Watchdog::Scope unwatched;
    require_no_jumps(outputs().bare(), region() != nullptr ? region()->sample : Random(0).normals(5, dim()));
    return std::make_unique<bool>(true);
  };
  if (hints_.may_jump) is_tested_.get(test);
  return tethered() != nullptr ? *tethered() : *bare_;
}

Vector SolverContext::bare_steps(const Matrix& nodes, const Vector& steps) const {
  if (tethered() == nullptr) return steps;
  return (steps.cwiseAbs2() - tethered()->tether_energies(nodes)).cwiseMax(0).cwiseSqrt();
}

RowVector SolverContext::scale() const { return region() != nullptr ? region()->deviations : RowVector::Ones(dim()); }

const std::shared_ptr<const MeanMetric>& SolverContext::shared_mean() const {
  if (stand_in() != nullptr) return stand_in()->shared_mean();
  return mean_.get([&] {
    const Matrix& codes = region()->sample;
    const RowVector& units = region()->deviations;
    const Index count = std::min(MeanMetric::tensor_count(dim()), codes.rows());
    return std::make_unique<std::shared_ptr<const MeanMetric>>(
        std::make_shared<MeanMetric>(count > 0 ? MeanMetric::of(dim(), metric().tensors(codes.topRows(count)), units)
                                               : MeanMetric::sketch(metric(), codes, units)));
  });
}

Task<std::shared_ptr<const MeanMetric>> SolverContext::mean_metric(Oracle& oracle, const Matrix& nodes) const {
  if (region() == nullptr) {
    const Index count = MeanMetric::tensor_count(dim());
    Matrix tensors = spread_rows(fill_up(nodes, 9), std::min<Index>(count, 3));
    if (count > 0) co_await oracle.to_tensors(tensors);
    co_return std::make_shared<const MeanMetric>(MeanMetric::of(dim(), tensors, {}));
  }
  std::shared_ptr<const MeanMetric> mean;
  const std::function<void()> fetch = [&] {
    mean = shared_mean();
    has_draft_ = metric().has_draft();
  };
  co_await oracle.run(fetch);
  co_return mean;
}

ConstantMetric SolverContext::flattening(ConstMatrixView points) const {
  const Index count = 4 * MeanMetric::tensor_count(dim());
  const Matrix tensors = count > 0 ? metric().tensors(spread_rows(points, count)) : Matrix();
  return MeanMetric::of(dim(), tensors, region() != nullptr ? scale() : RowVector()).form;
}

const std::vector<double>& SolverContext::line_marks() const {
  return line_marks_.get([&] {
    return std::make_unique<std::vector<double>>(
        dim() == 1 && region() != nullptr ? turning_points(metric(), region()->sample) : std::vector<double>());
  });
}

Box SolverContext::grid_box() const { return region()->box.padded(0.25); }

Box SolverContext::table_box() const { return region()->box.padded(0.1); }

bool SolverContext::covers(ConstRowView point) const {
  return has_grid() && region() != nullptr && grid_box().padded(-1e-6).holds(point);
}

const GridMap* SolverContext::grid(GridUse use) const {
  if (region() == nullptr) return nullptr;
  return &grids_.at(static_cast<size_t>(use)).get([&] {
    MetricGrid cells = adaptive_grid(metric(), grid_box(), region()->sample, std::sqrt(2 * variance()), use);
    return std::make_unique<GridMap>(metric(), std::move(cells), use);
  });
}

std::unique_ptr<GridMap> SolverContext::grid_around(const Matrix& ends) const {
  const RowVector padding = 0.75 * differences(ends).cwiseQuotient(scale()).norm() * scale();
  const Box box{ends.colwise().minCoeff() - padding, ends.colwise().maxCoeff() + padding};
  Polyline straight{.nodes = fill_up(ends, 9)};
  measure_all(metric(), {&straight, 1});
  const double typical = straight.energies.allFinite() ? chord_sum(straight) : HUGE_VAL;
  return std::make_unique<GridMap>(metric(), adaptive_grid(metric(), box, ends, typical, GridUse::single),
                                   GridUse::single);
}

const Roadmap* SolverContext::roadmap() const {
  if (region() == nullptr || dim() == 1) return nullptr;
  if (has_grid()) return &grid(GridUse::fine)->roadmap;
  return &code_roadmap_.get([&] {
    const Matrix codes = region()->sample.topRows(std::min<Index>(region()->sample.rows(), roadmap_codes));
    const Matrix flat = shared_mean()->form.whiten(codes.rowwise() - region()->mean);
    auto map = std::make_unique<Roadmap>(code_roadmap(metric(), codes, flat, scale()));
    map->add_landmarks();
    return map;
  });
}

const DataRoutes* SolverContext::data_routes() const {
  if (region() == nullptr || hints_.route_codes == 0) return nullptr;
  return &data_routes_.get(
      [&] { return std::make_unique<DataRoutes>(*this, spread_rows(codes_, hints_.route_codes)); });
}

SharedTrees& SolverContext::shared_trees() const {
  return shared_trees_.get([&] { return std::make_unique<SharedTrees>(*roadmap()); });
}

const MetricTable& SolverContext::table(int level) const {
  return tables_.at(level).get(
      [&] { return std::make_unique<MetricTable>(MetricGrid(metric(), table_box(), table_side(level))); });
}

}  // namespace geodesica
