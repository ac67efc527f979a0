#include "geodesica/hierarchy/embed.h"

#include <complex>
#include <set>

#include "geodesica/core/error.h"
#include "geodesica/core/nearest_list.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/random.h"
#include "geodesica/hierarchy/disk_training.h"
#include "geodesica/hierarchy/layout.h"
#include "geodesica/io/cells.h"

namespace geodesica {
namespace {

using namespace hierarchy;

/// The isometry of the disk that takes `center` to the origin.
void recenter(Matrix& points, const RowVector& center) {
  const std::complex<double> c(center[0], center[1]);
  for (auto point : points.rowwise()) {
    const std::complex<double> z(point[0], point[1]);
    const std::complex<double> moved = (z - c) / (1.0 - std::conj(c) * z);
    point << moved.real(), moved.imag();
    point *= std::min(1.0, std::tanh(max_radius / 2) / point.norm());
  }
}

/// Brings the mean of the points to the origin, so that they lie all around it.
void center(Matrix& points) {
  for (int round = 0; round < 50; ++round) recenter(points, 0.5 * points.colwise().mean());
}

/// For each of the points `others`, a number that grows with its distance from the point `node`.
template <class Others>
Eigen::ArrayXd remoteness(const Matrix& points, Index node, const Others& others) {
  const Eigen::ArrayXd x = points(others, 0);
  const Eigen::ArrayXd y = points(others, 1);
  return ((x - points(node, 0)).square() + (y - points(node, 1)).square()) / (1 - x.square() - y.square());
}

void link_inwards(HierarchyModel& model, const IndexMatrix& nearest) {
  const Vector norms = model.vectors.rowwise().squaredNorm();
  const auto depth = [&](Index node) { return std::pair(norms[node], node); };
  std::vector<Index> order = index_range(0, norms.size());
  std::ranges::sort(order, {}, depth);
  std::vector<Index> parents(order.size(), -1);
  parallel_for(norms.size() - 1, [&](Index above) {
    const Index node = order[above + 1];
    std::vector<Index> near;
    std::ranges::copy_if(nearest.row(node), std::back_inserter(near), [&](Index j) { return depth(j) < depth(node); });
    const std::span<const Index> choices = near.empty() ? std::span(order).first(above + 1) : near;
    Index best = 0;
    remoteness(model.vectors, node, choices).minCoeff(&best);
    parents[node] = choices[best];
  });
  const std::vector<std::string> names = model.hierarchy.names();
  for (Index node = 0; node < norms.size(); ++node) {
    if (node != order[0]) model.hierarchy.link(names[node], names[parents[node]]);
  }
}

/// Centred, and equal for equal values.
Vector centered_ranks(const Vector& values) {
  std::vector<std::pair<double, Index>> sorted;
  for (const double value : values) sorted.emplace_back(value, sorted.size());
  std::ranges::sort(sorted);
  Vector ranks(values.size());
  for (Index first = 0, end = 0; first < values.size(); first = end) {
    while (end < values.size() && !(sorted[first].first < sorted[end].first)) ++end;
    for (Index k = first; k < end; ++k) ranks[sorted[k].second] = static_cast<double>(first + end - values.size());
  }
  return ranks;
}

void judge(DiskFit& fit, const Dissimilarity& data, const IndexMatrix& nearest) {
  // Each row is paired with so many others. More move the correlation by less than the choice of the rows does.
  constexpr Index most_partners = 100;
  const std::vector<Index> some = Random(0).choose(1000, data.size());
  const Index count = std::ssize(some);
  const Index partners = count <= 4 * most_partners ? count - 1 : most_partners;
  Vector kept(count);
  Matrix pairs(count * partners, 2);
  parallel_for(count, [&](Index i) {
    const auto node = static_cast<std::int32_t>(some[i]);
    NearestList list(nearest.cols());
    for (Index j = 0; const double remote : remoteness(fit.model.vectors, node, Eigen::all)) {
      if (j != node) list.offer(remote, j);
      ++j;
    }
    const auto is_neighbor = [&](const auto& other) { return (nearest.row(node).array() == other.index).any(); };
    kept[i] = static_cast<double>(std::ranges::count_if(list.sorted(), is_neighbor));
    for (Index k = 0; k < partners; ++k) {
      const auto other = static_cast<std::int32_t>(some[(i + 1 + k) % count]);
      pairs.row(i * partners + k) << data(node, other), fit.model.distance(node, other);
    }
  });
  fit.neighbors_kept = kept.mean() / static_cast<double>(nearest.cols());
  fit.distance_correlation = centered_ranks(pairs.col(0)).normalized().dot(centered_ranks(pairs.col(1)).normalized());
}

}  // namespace

DiskFit embed_in_disk(const io::Data& data, const DiskOptions& options) {
  if (options.neighbors < 1 || options.neighbors > 200)
    throw InputError("{} neighbours; choose from 1 to 200", options.neighbors);
  const Dissimilarity distances(data, options);
  const Index count = distances.size();
  DiskFit fit{{.closed = false, .translation = RowVector::Zero(2), .labels = data.labels}};
  HierarchyModel& model = fit.model;
  // Ids that repeat, as of the patient whom a row is from, name no rows. Numbers would pass for those of the rows.
  const bool has_ids =
      std::set(data.ids.begin(), data.ids.end()).size() == data.ids.size() &&
      std::ranges::none_of(data.ids, [](const std::string& id) { return id.empty() || io::is_number(id); });
  const std::vector<std::string>& names = data.names.empty() && has_ids ? data.ids : data.names;
  for (const std::string& name : names) model.hierarchy.add(name);
  for (Index i = 0; i < count && names.empty(); ++i) model.hierarchy.add(std::to_string(i));
  if (model.hierarchy.size() != count || std::ssize(data.names) > count ||
      (!data.labels.empty() && std::ssize(data.labels) != count)) {
    throw InputError("{} distinct names and {} labels for {} rows; give one for each", model.hierarchy.size(),
                     data.labels.size(), count);
  }
  const std::int32_t root = options.root.empty() ? -1 : model.node(options.root);

  const fitting::Neighbors nearest = distances.nearest(std::min(options.neighbors, count / 3));
  model.vectors = train_in_disk(distances, nearest, options.seed, options.progress);
  root < 0 ? center(model.vectors) : recenter(model.vectors, RowVector(model.vectors.row(root)));
  link_inwards(model, nearest.indices);
  judge(fit, distances, nearest.indices);
  return fit;
}

}  // namespace geodesica
