#include "geodesica/geodesic/search.h"

#include <algorithm>
#include <cmath>

#include "geodesica/geodesic/shorten.h"
#include "geodesica/geodesic/table_path.h"

namespace geodesica {
namespace {

/// A path this many times as long as its route has slipped into another valley.
constexpr double slip_margin = 1.05;
/// The same for a grid route, whose length is less exact.
constexpr double pinned_slip_margin = 1.3;
/// If a table misses a path's length by more than this share, it may have chosen the wrong route too.
constexpr double trusted_miss = 0.02;
/// Of the line's extent.
constexpr double nudge_share = 0.02;
constexpr Index scouting_segments = 8;
/// Past this relative rounding error, chords say nothing and lengths come from the tangent map.
constexpr double too_noisy = 1e-3;

/// Of the tolerance: a line is relaxed on the metric's draft if that errs by less.
constexpr double draft_share = 0.15;

/// Whether some part of a line is `height` times as steep as its ends.
bool crosses_wall(const Matrix& nodes, const Vector& lengths, double height) {
  const Eigen::ArrayXd speeds = lengths.array() / differences(nodes).rowwise().norm().array().max(1e-300);
  return !speeds.allFinite() || speeds.maxCoeff() > height * std::max(speeds[0], speeds[speeds.size() - 1]);
}

/// A converged path is preferred unless the other is clearly shorter.
bool is_better(const Path& path, const Path& other) {
  if (path.status == Status::not_finite || other.status == Status::not_finite)
    return other.status == Status::not_finite;
  const auto rank = [](const Path& p) { return p.length + (p.status == Status::converged ? 0 : p.error); };
  return rank(path) < rank(other);
}

/// The search for one pair's path, over all its starts.
class Search {
 public:
  explicit Search(const Job& job) : atlas_(job.atlas), options_(job.options), deadline_(job.deadline) {}

  Task<Path> connect(Probe& probe, RowVector a, RowVector b) {
    if (a == b) {
      Polyline point{.nodes = straight_line(a, b, 1)};
      co_await probe.measure(point);
      co_return {point.nodes, point.energies, point.energies[0], point.energies[0],
                 point.energies.allFinite() ? Status::converged : Status::not_finite};
    }
    // Solving each pair in one fixed direction makes distances exactly symmetric.
    const bool reversed = std::ranges::lexicographical_compare(b, a);
    if (reversed) a.swap(b);
    Path path = co_await search(probe, a, b);
    if (reversed) path = reverse(std::move(path));
    co_return path;
  }

 private:
  [[nodiscard]] bool suits_draft(const Route& route) const {
    return draft_error_ < draft_share * options_.tolerance * route.lengths.sum();
  }

  Task<Path> search(Probe& probe, const RowVector& a, const RowVector& b) {
    Polyline line{.nodes = straight_line(a, b, scouting_segments), .rounding = 0};
    co_await probe.measure(line);
    if (line.rounding > too_noisy) co_return co_await follow_tangents(probe, line.nodes);
    const Route straight{line.nodes, line.energies.cwiseSqrt()};
    const std::shared_ptr<const MeanMetric> mean = co_await atlas_.mean_metric(probe, line.nodes);
    draft_error_ = co_await atlas_.draft_error(probe, *mean);

    Path best = undefined_path(line.nodes);
    const bool may_use_roadmap = options_.start != Start::straight && !deadline_.passed();
    const bool grid_first = may_use_roadmap && atlas_.has_grid();
    if (!grid_first) best = co_await descend(probe, straight, 4, line, *mean);
    if (!may_use_roadmap) co_return best;
    if (atlas_.has_tables() && atlas_.covers(a) && atlas_.covers(b)) {
      const double miss = co_await follow_table(probe, a, b, line, *mean, best);
      if (best.status == Status::converged && miss <= trusted_miss) co_return best;
    }
    if (grid_first || options_.start == Start::roadmap || a.size() <= 8 || best.status != Status::converged ||
        crosses_wall(straight.nodes, straight.lengths, 10) || crosses_wall(best.points, best.steps, 16)) {
      const std::vector<Route> routes = co_await atlas_.routes(probe, a, b);
      for (const Route& route : routes) {
        if (grid_first && route.lengths.sum() > Atlas::route_margin * best.length) break;
        const Index hops = route.lengths.size();
        const Index segments = std::clamp<Index>(static_cast<Index>(0.7 * hops), 4, 16);
        // Within a cell or two, the grid knows less than the straight line.
        Path path = co_await descend(probe, grid_first && hops <= 3 ? straight : route, segments, line, *mean);
        if (is_better(path, best)) best = std::move(path);
      }
    }
    // The straight line's chords may be too short, so this costs a needless search at worst.
    if (grid_first && !(best.length <= (1 + 3 * options_.tolerance) * straight.lengths.sum())) {
      Path path = co_await descend(probe, straight, scouting_segments, line, *mean);
      if (is_better(path, best)) best = std::move(path);
    }
    co_return best;
  }

  /// Compares routes on a table, and takes only the promising ones to the metric. Improves `best`, and gives the
  /// share by which the table missed the first length.
  Task<double> follow_table(Probe& probe, const RowVector& a, const RowVector& b, const Polyline& scout,
                            const MeanMetric& mean, Path& best) const {
    const MetricTable* table = nullptr;
    const std::function<void()> fetch = [&] { table = &atlas_.table(atlas_.is_rough() ? 1 : 0); };
    co_await probe.call(fetch);
    std::vector<Route> routes = co_await atlas_.routes(probe, a, b);
    for (Route& route : routes) route = straighten(*table, route);
    std::erase_if(routes, [](const Route& route) { return !route.lengths.allFinite(); });
    std::ranges::stable_sort(routes, {}, [](const Route& route) { return route.lengths.sum(); });
    double miss = std::nan("");
    for (const Route& route : routes) {
      if (route.lengths.sum() > (Atlas::route_margin + miss) * best.length) break;
      Polyline line{.nodes = route.nodes, .draft = suits_draft(route), .memo = scout.memo};
      line.weights = (route.lengths.array() + 1e-3 * route.lengths.mean() + 1e-30).inverse();
      Path path =
          co_await shorten(probe, std::move(line), mean, Motion::across, options_.tolerance, deadline_, Origin::near);
      if (std::isnan(miss)) miss = std::abs(path.length / route.lengths.sum() - 1);
      if (is_better(path, best)) best = std::move(path);
    }
    co_return miss;
  }

  /// Shortens a route. A coarse level can slip over a ridge into a worse valley; then it starts again, finer.
  Task<Path> descend(Probe& probe, const Route& route, Index segments, const Polyline& scout,
                     const MeanMetric& mean) const {
    Path best = undefined_path(scout.nodes);
    const bool is_straight = route.nodes.rows() == scout.nodes.rows() && route.nodes == scout.nodes;
    for (int attempt = 0; attempt < 2; ++attempt, segments *= 4) {
      Polyline line{.nodes = equal_steps(route.nodes, route.lengths, segments), .memo = scout.memo};
      line.draft = attempt == 0 && suits_draft(route);
      const bool pinned = atlas_.has_grid() && !is_straight;
      if (is_straight && !deadline_.passed()) nudge(line.nodes, mean);
      Path path = co_await shorten(probe, std::move(line), mean, pinned ? Motion::across : Motion::free,
                                   options_.tolerance, deadline_);
      if (is_better(path, best)) best = std::move(path);
      if (best.length <= (pinned ? pinned_slip_margin : slip_margin) * route.lengths.sum() || deadline_.passed()) break;
    }
    co_return best;
  }

  /// A straight line can be a saddle, from which no gradient leads away.
  static void nudge(Matrix& nodes, const MeanMetric& mean) {
    const Index last = nodes.rows() - 1;
    if (nodes.cols() == 1) return;
    const double size = nudge_share * std::sqrt(mean.squared_norms(nodes.row(last) - nodes.row(0))[0]);
    for (Index i = 1; i < last; ++i) {
      nodes.row(i) +=
          4 * size * static_cast<double>(i * (last - i)) / static_cast<double>(last * last) * mean.sideways();
    }
  }

  /// For points too close for float32 differences. The line is a geodesic as far as M·v is constant along it.
  Task<Path> follow_tangents(Probe& probe, const Matrix& nodes) const {
    const Matrix steps = differences(nodes);
    const Matrix middles = nodes.topRows(steps.rows()) + steps / 2;
    const double extent = steps.row(0).norm();
    Matrix lowered;
    const std::function<void()> apply = [&] { lowered = extent * atlas_.metric().apply(middles, steps / extent); };
    co_await probe.call(apply);
    Path path{nodes, lowered.cwiseProduct(steps).rowwise().sum().cwiseAbs().cwiseSqrt()};
    path.length = path.steps.sum();
    const double change = (lowered.rowwise() - lowered.colwise().mean()).squaredNorm();
    path.error = change == 0 ? 0 : path.length * change / lowered.squaredNorm();
    if (path.error > options_.tolerance * path.length) path.status = Status::iteration_limit;
    if (!std::isfinite(path.length)) path.status = Status::not_finite;
    co_return path;
  }

  const Atlas& atlas_;
  const SolverOptions& options_;
  const Deadline& deadline_;
  double draft_error_ = HUGE_VAL;
};

}  // namespace

Task<Path> connect(Probe& probe, const Job& job, RowVector a, RowVector b) {
  Search search(job);
  co_return co_await search.connect(probe, std::move(a), std::move(b));
}

}  // namespace geodesica
