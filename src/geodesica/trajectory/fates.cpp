#include "geodesica/trajectory/fates.h"

#include <algorithm>
#include <map>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/trajectory/progression.h"
#include "geodesica/trajectory/pseudotime.h"

namespace geodesica {
namespace {

/// A step's odds of going forward grow by e to this power for each spacing that it gains in pseudotime.
constexpr double drift = 2;
/// The share of the walks that is lost at each step. They then cannot circle for ever in a tip that is no end.
constexpr double loss_a_step = 1e-3;
constexpr Index most_sweeps = 20'000;
constexpr size_t most_ends = 256;
/// A proposed end lies at least this share of the greatest pseudotime from the routes to the others,
constexpr double least_branch = 0.3;
/// this share of what the second end does,
constexpr double least_of_second = 0.6;
/// and this many spacings, which is about the width of a noisy branch.
constexpr double least_spacings = 4;

/// The nodes that a route reaches, from the latest on.
std::vector<Index> latest_first(const Vector& times) {
  std::vector<Index> order = index_range(0, times.size());
  std::erase_if(order, [&](Index i) { return std::isnan(times[i]); });
  std::ranges::stable_sort(order, std::greater(), [&](Index i) { return times[i]; });
  return order;
}

/// A skeleton grows from the roots, each time by the route to the late node that is farthest from it (Sato et al.,
/// 2000).
std::vector<std::vector<Index>> proposed_ends(const Progression& progression, const Graph& graph) {
  const double latest = nan_to(0, progression.times).maxCoeff();
  std::vector<Graph::Edge> skeleton;
  for (const Index origin : progression.origins) skeleton.push_back(graph.edge_to(origin, 0));
  std::vector<bool> taken(graph.nodes());
  std::vector<std::vector<Index>> ends;
  for (double least = least_branch * latest; ends.size() < most_ends;) {
    const Graph::Tree tree = graph.search(skeleton);
    const Vector distances = nan_to(0, progression.smoothed_distances(graph, tree));
    Index tip = 0;
    const double distance = (progression.times.array() >= latest / 2).select(distances, -1).maxCoeff(&tip);
    const double spacing = progression.spacings(progression.nearest[tip]).mean();
    if (!ends.empty() && (taken[tip] || !(distance > std::max(least, least_spacings * spacing)))) break;
    if (ends.size() == 1) least = std::max(least, least_of_second * distance);
    ends.emplace_back();
    for (const Index node : progression.nearest[tip]) {
      if (!taken[node]) ends.back().push_back(progression.first_codes[node]);
      taken[node] = true;
    }
    for (Index node = tip; node != Graph::no_parent; node = tree.parents[node])
      skeleton.push_back(graph.edge_to(node, 0));
  }
  return ends;
}

/// The steps of a walk from each node, with their probabilities.
std::vector<std::vector<Graph::Edge>> steps_of(const Progression& progression, const Graph& graph) {
  const Vector& spacings = progression.spacings;
  std::vector<std::vector<Graph::Edge>> steps(graph.nodes());
  for (Index i = 0; i < graph.nodes(); ++i) {
    double sum = 0;
    for (const Graph::Edge& edge : graph.edges(i)) {
      // The floors keep a lone bridge, and the way back, open.
      const double nearness =
          std::exp(-std::pow(graph.unit() * edge.length, 2) / (spacings[i] * spacings[edge.to])) + 1e-6;
      const double gain = (progression.times[edge.to] - progression.times[i]) / spacings[i];
      sum += steps[i].emplace_back(edge.to, nearness / (1 + std::exp(std::min(-drift * gain, 8.0)))).length;
    }
    for (Graph::Edge& step : steps[i]) step.length *= static_cast<float>((1 - loss_a_step) / sum);
  }
  return steps;
}

/// Gauss-Seidel sweeps from the latest node on, so that one carries the ends nearly all the way. `arrivals` starts with
/// the rows of the ends. Gives the error that is left.
double absorb(const Progression& progression, const Graph& graph, double tolerance, Matrix& arrivals) {
  const auto steps = steps_of(progression, graph);
  std::vector<Index> order = latest_first(progression.times);
  std::erase_if(order, [&](Index i) { return arrivals.row(i).sum() > 0; });
  double error = HUGE_VAL;
  RowVector next(arrivals.cols());
  for (Index sweep = 0; sweep < most_sweeps && error > tolerance; ++sweep) {
    Watchdog::check();
    double change = 0;
    for (const Index i : order) {
      next.setZero();
      for (const Graph::Edge& step : steps[i]) next += static_cast<double>(step.length) * arrivals.row(step.to);
      const double before = arrivals.row(i).sum();
      const double now = next.sum();
      if (now > 0)
        change = std::max(change, before > 0 ? (next / now - arrivals.row(i) / before).cwiseAbs().maxCoeff() : 1);
      arrivals.row(i) = next;
    }
    // Each later sweep changes less than the one before, by at least the loss.
    error = change / loss_a_step;
  }
  return error;
}

}  // namespace

Fates fates(const Manifold& manifold, const Matrix& codes, const std::vector<Index>& roots,
            std::vector<std::vector<Index>> ends, const SolverOptions& options) {
  validate(options);
  require_rows(codes, roots);
  if (ends.size() > most_ends) throw InputError("{} ends are given; give up to {}", ends.size(), most_ends);
  std::vector<Index> owners(codes.rows(), -1);
  for (Index k = 0; k < std::ssize(ends); ++k) {
    require_rows(codes, ends[k]);
    for (const Index code : ends[k]) {
      if (owners[code] >= 0 && owners[code] != k) throw InputError("code {} belongs to two ends; give it to one", code);
      owners[code] = k;
    }
  }
  const Vector unknown = Vector::Constant(codes.rows(), std::nan(""));
  Fates found{{unknown.replicate(1, std::ssize(ends)), unknown, std::vector(codes.rows(), Status::time_limit)},
              unknown,
              std::move(ends)};
  const Watchdog watchdog(options.time_limit, options.progress);
  in_time([&] {
    const Progression progression(manifold, codes, roots);
    const Graph graph(progression.times.size(), progression.roads);
    found.times = progression.times(progression.nodes);
    const auto all = found.ends.empty() ? proposed_ends(progression, graph) : found.ends;
    Matrix arrivals = Matrix::Zero(graph.nodes(), std::ssize(all));
    for (Index k = 0; k < arrivals.cols(); ++k) {
      for (const Index code : all[k]) ++arrivals(progression.nodes[code], k);
    }
    const auto shares = [&] { return Matrix(arrivals.array().colwise() / arrivals.array().rowwise().sum()); };
    arrivals = nan_to(0, shares());
    const double error = absorb(progression, graph, options.tolerance, arrivals);
    Rows& rows = found.probabilities;
    rows.values = shares()(progression.nodes, Eigen::all);
    rows.errors.setConstant(error);
    for (Index i = 0; i < codes.rows(); ++i) {
      if (owners[i] >= 0) rows.values.row(i) = RowVector::Unit(arrivals.cols(), owners[i]);
      rows.status[i] = rows.values.row(i).hasNaN() ? Status::not_found
                       : error > options.tolerance ? Status::iteration_limit
                                                   : Status::converged;
    }
    found.ends = all;
  });
  return found;
}

std::vector<std::string> end_names(const std::vector<std::vector<Index>>& ends, const std::vector<std::string>& labels,
                                   const std::vector<std::string>& names) {
  std::vector<std::string> found;
  for (const std::vector<Index>& codes : ends) {
    const std::string own = names.empty() ? std::to_string(codes[0]) : names[codes[0]];
    std::map<std::string, Index> counts;
    for (size_t k = 0; k < codes.size() && !labels.empty(); ++k) ++counts[labels[codes[k]]];
    std::string name =
        counts.empty() ? own
                       : std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
    if (std::ranges::count(found, name) > 0) name += fmt::format(" ({})", codes[0]);
    found.push_back(name);
  }
  return found;
}

}  // namespace geodesica
