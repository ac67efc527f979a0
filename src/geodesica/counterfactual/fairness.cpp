#include "geodesica/counterfactual/fairness.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/nearest_list.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/counterfactual/ask.h"
#include "geodesica/counterfactual/row_faults.h"
#include "geodesica/counterfactual/row_measures.h"
#include "geodesica/fitting/neighbors.h"

namespace geodesica {
namespace {

/// Steering may bring a row nearer than this many times as many others.
constexpr Index steered_candidates = 8;

NeighborGraph table_neighbors(const counterfactual::Profile& profile, const counterfactual::Stretch& stretch,
                              const Matrix& rows, const std::vector<Index>& free, Index count) {
  std::vector<Index> counted = index_range(0, rows.cols());
  std::erase_if(counted, [&](Index j) { return std::ranges::count(free, j) > 0; });
  RowVector spreads(counted.size());
  for (Index k = 0; const Index j : counted)
    spreads[k++] = profile.columns[j].is_category ? 0 : profile.columns[j].spread;
  const fitting::Neighbors near = fitting::nearest_rows(rows(Eigen::all, counted), spreads,
                                                        1 + count * (stretch.steers() ? steered_candidates : 1));
  NeighborGraph graph{IndexMatrix::Zero(rows.rows(), count), Matrix::Constant(rows.rows(), count, std::nan(""))};
  const bool ended = in_time([&] {
    for (Index row = 0; row < rows.rows(); ++row) {
      Vector distances = near.distances.row(row);
      if (stretch.steers()) {
        Watchdog::current()->report(row, rows.rows());
        Watchdog::check();
        const Matrix own = rows.row(row).replicate(distances.size(), 1);
        Matrix others = own;
        others(Eigen::all, counted) = rows(near.indices.row(row), counted);
        distances.array() *= stretch(own, others).array();
      }
      NearestList list(count);
      for (Index k = 0; const Index other : near.indices.row(row)) {
        if (other != row) list.offer(distances[k], other);
        ++k;
      }
      for (Index k = 0; const auto& [distance, other] : list.sorted()) {
        graph.distances(row, k) = distance;
        graph.indices(row, k++) = other;
      }
    }
  });
  graph.status.assign(graph.indices.size(), ended ? Status::converged : Status::time_limit);
  return graph;
}

}  // namespace

std::vector<UnequalPair> unequal_pairs(const Space& space, const AmbientMetric& metric, const Matrix& rows,
                                       const Decision& decision, const FairnessOptions& options) {
  using namespace counterfactual;
  validate(options.solver);
  if (options.neighbors < 1 || options.neighbors >= rows.rows())
    throw InputError("{} neighbours among {} rows; choose from 1 to one less than those", options.neighbors,
                     rows.rows());
  if (options.top < 1) throw InputError("the top {} pairs are asked for; choose 1 or more", options.top);
  if (!holds_table(space) && !options.protected_columns.empty())
    throw InputError("only a table has protected columns; give a metric whose projection leaves the attribute out");
  const Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  std::vector<Index> free;
  NeighborGraph graph;
  Vector probabilities;
  if (holds_table(space)) {
    RowFaults faults(space, decision, rows);
    for (Index row = 0; row < rows.rows(); ++row) {
      if (const std::string fault = faults.of(row); !fault.empty())
        throw InputError("{}; correct it, or remove the row", fault);
    }
    const Profile profile(space, rows);
    for (const std::string& name : options.protected_columns) free.push_back(profile.find(name));
    probabilities = ask(decision, rows, index_range(0, rows.rows()));
    graph = table_neighbors(profile, Stretch(space, metric, profile), rows, free, options.neighbors);
  } else {
    const Matrix codes = space.encode(io::Dataset::of(rows.cast<float>())).values;
    probabilities = ask(decision, rows, index_range(0, rows.rows()));
    graph = space.manifold(metric)->neighbors(codes, options.neighbors, options.solver);
  }
  std::vector<double> lasts;
  std::ranges::copy_if(graph.distances.col(options.neighbors - 1), std::back_inserter(lasts),
                       [](double d) { return d >= 0; });
  if (lasts.empty()) throw TimeIsUp();
  const double radius = median(Eigen::Map<Vector>(lasts.data(), std::ssize(lasts)));

  std::vector<UnequalPair> pairs;
  for (Index k = 0; k < graph.indices.size(); ++k) {
    Index first = k / options.neighbors;
    Index second = graph.indices.data()[k];
    if (!(graph.distances.data()[k] <= radius)) continue;
    if (second < first &&
        (graph.indices.row(second).array() == first && graph.distances.row(second).array() <= radius).any())
      continue;
    if (probabilities[first] > probabilities[second]) std::swap(first, second);
    pairs.push_back({first, second, graph.distances.data()[k], probabilities[first], probabilities[second],
                     std::nan(""), graph.status[k]});
  }
  std::ranges::stable_sort(pairs, {},
                           [](const UnequalPair& pair) { return pair.first_probability - pair.second_probability; });
  pairs.resize(std::min<size_t>(pairs.size(), options.top));
  if (free.empty()) return pairs;

  std::vector<Index> firsts(pairs.size());
  std::ranges::transform(pairs, firsts.begin(), &UnequalPair::first);
  Matrix swapped = rows(firsts, Eigen::all);
  for (Index i = 0; i < swapped.rows(); ++i) swapped(i, free) = rows(pairs[i].second, free);
  const Watchdog::Scope unwatched;
  probabilities = ask(decision, swapped, firsts);
  for (Index i = 0; UnequalPair & pair : pairs) pair.swapped_probability = probabilities[i++];
  return pairs;
}

}  // namespace geodesica
