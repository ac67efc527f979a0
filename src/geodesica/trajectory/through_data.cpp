#include "geodesica/trajectory/through_data.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/graph/data_routes.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/manifold/legs.h"

namespace geodesica {
namespace {

/// A smoothed route has this many segments for each of its edges, and then turns by little at each node.
constexpr Index segments_an_edge = 8;
/// Each halving makes the error of a smooth metric four times smaller.
constexpr int most_halvings = 7;
constexpr Index block_pairs = 1024;

/// Under a Gaussian kernel of half an edge. Past each end the route goes on as its reflection, so that the end stays.
Matrix smoothed(const Route& route) {
  const Index segments = segments_an_edge * std::max<Index>((route.lengths.array() > 0).count(), 1);
  const Matrix even = equal_steps(route.nodes, route.lengths, segments);
  const double width = 0.5 * segments_an_edge;
  const Index reach = std::min<Index>(std::lround(3 * width), segments);
  Matrix points = even;
  for (Index i = 1; i < segments; ++i) {
    RowVector shift = RowVector::Zero(even.cols());
    double total = 0;
    for (Index j = i - reach; j <= i + reach; ++j) {
      const double weight = std::exp(-0.5 * std::pow(static_cast<double>(j - i) / width, 2));
      const Index end = std::clamp<Index>(j, 0, segments);
      shift += weight * (2 * even.row(end) - even.row(2 * end - j) - even.row(i));
      total += weight;
    }
    points.row(i) += shift / total;
  }
  return points;
}

/// A line that is yet to be measured.
Path unmeasured(const Matrix& points) { return undefined_path(points, Status::time_limit); }

/// The smoothest form of a chain that enters no keep-out.
Path along(const SolverContext& context, const DataRoutes& graph, const DataRoutes::Chain& chain) {
  const Matrix smooth = smoothed(graph.centered(chain));
  if (!context.is_blocked(smooth)) return unmeasured(smooth);
  const Matrix rough = smoothed({chain.nodes, Vector::Ones(chain.nodes.rows() - 1)});
  if (!context.is_blocked(rough)) return unmeasured(rough);
  if (!context.is_blocked(chain.nodes)) return unmeasured(chain.nodes);
  return undefined_path(straight_line(chain.nodes.topRows(1), chain.nodes.bottomRows(1), 1), Status::not_found);
}

/// Halves the segments of each line until that changes its length by no more than the tolerance.
void measure_lengths(const Metric& metric, std::span<Path> paths, double tolerance) {
  std::vector<Path*> open;
  for (Path& path : paths) {
    if (path.status == Status::time_limit) open.push_back(&path);
  }
  for (int halvings = 0; halvings <= most_halvings && !open.empty(); ++halvings) {
    std::vector<Polyline> lines;
    for (const Path* path : open)
      lines.push_back({.nodes = fill_up(path->points, ((path->points.rows() - 1) << halvings) + 1)});
    measure_all(metric, lines);
    for (size_t k = 0; k < open.size(); ++k) {
      Path& path = *open[k];
      const Vector steps = lines[k].energies.cwiseSqrt().reshaped(1 << halvings, path.steps.size()).colwise().sum();
      path.error = halvings == 0 ? steps.sum() : (steps - path.steps).cwiseAbs().sum();
      path.steps = steps;
      path.length = steps.sum();
      path.details.passes += ceil_div(lines[k].nodes.rows(), 2);
      if (halvings == most_halvings) path.status = Status::iteration_limit;
      if (path.error <= tolerance * path.length) path.status = Status::converged;
      if (!std::isfinite(path.length)) path = undefined_path(path.points);
    }
    std::erase_if(open, [](const Path* path) { return path->status != Status::time_limit; });
  }
}

}  // namespace

struct ThroughData::State {
  State(const MetricManifold& own, Matrix points)
      : manifold(own),
        codes(std::move(points)),
        context({std::shared_ptr<void>(), &own.metric()}, codes, own.tether(), own.hints()) {}

  const MetricManifold& manifold;
  Matrix codes;
  SolverContext context;
  Lazy<DataRoutes> graph;
};

ThroughData::ThroughData(const Manifold& manifold, Matrix codes) {
  const auto* const measured = dynamic_cast<const MetricManifold*>(&manifold);
  if (measured == nullptr || codes.rows() == 0)
    throw InputError("there are no codes for a path to follow; give a space with codes");
  state_ = std::make_shared<State>(*measured, std::move(codes));
}

std::vector<Path> ThroughData::paths(ConstMatrixView from, ConstMatrixView waypoints, ConstMatrixView to,
                                     const SolverOptions& options) const {
  validate(options);
  state_->manifold.require(from, "the starts");
  state_->manifold.require(to, "the ends");
  if (from.rows() != to.rows()) throw InputError("{} starts but {} ends; give as many of each", from.rows(), to.rows());
  return join_legs(state_->manifold, from, waypoints, to,
                   [&](ConstMatrixView a, ConstMatrixView b) { return legs(a, b, options); });
}

std::vector<Path> ThroughData::legs(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options) const {
  const SolverContext& context = state_->context;
  Watchdog watchdog(options.time_limit, options.progress);
  std::vector<Path> found;
  for (Index i = 0; i < from.rows(); ++i) found.push_back(unmeasured(straight_line(from.row(i), to.row(i), 1)));
  in_time([&] {
    for (Index first = 0; first < from.rows(); first += block_pairs) {
      const Index count = std::min(block_pairs, from.rows() - first);
      const DataRoutes& graph = state_->graph.get(
          [&] { return std::make_unique<DataRoutes>(context, state_->codes, context.hints().graph_folder); });
      for (Index i = first;
           const DataRoutes::Chain& chain : graph.chains(from.middleRows(first, count), to.middleRows(first, count))) {
        if (chain.codes.empty()) {
          found[i].status = context.keep_outs() != nullptr ? Status::not_found : Status::not_finite;
        } else if (from.row(i) != to.row(i)) {
          found[i] = along(context, graph, chain);
        }
        ++i;
      }
      measure_lengths(context.bare(), std::span(found).subspan(first, count), options.tolerance);
      watchdog.report(first + count, from.rows());
    }
  });
  const CodeRegion* const region = context.region();
  for (Path& path : found) {
    if (region != nullptr) path.reach = region->reach(path.points);
    path.details.route = PathDetails::Route::through_data;
    path.details.starts = path.details.passes > 0 ? 1 : 0;
    path.details.ending = ending_of(path.status);
  }
  return found;
}

}  // namespace geodesica
