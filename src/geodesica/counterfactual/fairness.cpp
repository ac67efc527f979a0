#include "geodesica/counterfactual/fairness.h"

#include <algorithm>
#include <set>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/counterfactual/ask.h"
#include "geodesica/counterfactual/row_measures.h"

namespace geodesica {
namespace {

/// The `count` rows nearest to one, with their distances, where only the `counted` columns differ.
std::vector<std::pair<double, Index>> nearest_rows(const counterfactual::Profile& profile, const Matrix& rows,
                                                   Index row, const std::vector<Index>& counted, size_t count) {
  std::vector<std::pair<double, Index>> nearest;
  for (Index other = 0; other < rows.rows(); ++other) {
    const double limit = nearest.size() < count ? HUGE_VAL : nearest.back().first;
    double sum = 0;
    for (const Index j : counted) {
      sum += profile.columns[j].distance(rows(row, j), rows(other, j));
      if (sum >= limit) break;
    }
    if (other == row || sum >= limit) continue;
    nearest.insert(std::ranges::upper_bound(nearest, std::pair(sum, other)), {sum, other});
    if (nearest.size() > count) nearest.pop_back();
  }
  return nearest;
}

NeighborGraph table_neighbors(const counterfactual::Profile& profile, const counterfactual::Stretch& stretch,
                              const Matrix& rows, const std::vector<Index>& free, Index count) {
  std::vector<Index> counted = index_range(0, rows.cols());
  std::erase_if(counted, [&](Index j) { return std::ranges::count(free, j) > 0; });
  NeighborGraph graph{IndexMatrix::Zero(rows.rows(), count), Matrix::Constant(rows.rows(), count, std::nan(""))};
  constexpr Index block = 256;
  const bool ended = in_time([&] {
    for (Index first = 0; first < rows.rows(); first += block) {
      Watchdog::current()->report(first, rows.rows());
      std::vector<std::vector<std::pair<double, Index>>> lists(std::min(block, rows.rows() - first));
      parallel_for(std::ssize(lists), [&](Index i) {
        lists[i] = nearest_rows(profile, rows, first + i, counted, count * (stretch.steers() ? 8 : 1));
      });
      for (Index row = first; auto& list : lists) {
        const Matrix own = rows.row(row).replicate(std::ssize(list), 1);
        Matrix others = own;
        for (Index k = 0; k < own.rows(); ++k) others(k, counted) = rows(list[k].second, counted);
        const Vector factors = stretch(own, others);
        for (Index k = 0; k < own.rows(); ++k) list[k].first *= factors[k];
        std::ranges::sort(list);
        for (Index k = 0; k < count; ++k) std::tie(graph.distances(row, k), graph.indices(row, k)) = list[k];
        ++row;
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
    for (Index row = 0; row < rows.rows(); ++row) {
      if (const std::string fault = fault_of(space, decision, rows, row); !fault.empty())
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
  std::set<std::pair<Index, Index>> listed;
  for (Index k = 0; k < graph.indices.size(); ++k) {
    Index first = k / options.neighbors;
    Index second = graph.indices.data()[k];
    if (!(graph.distances.data()[k] <= radius) || !listed.emplace(std::minmax(first, second)).second) continue;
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
