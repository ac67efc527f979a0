// The loss has two terms, with d the distance in the disk.
//
// The first is t-SNE's (van der Maaten and Hinton, 2008): the divergence of the shares q ∝ 1 / (γ² + d²) from those
// that the data gives to each row's nearest rows. It keeps neighbours. The second is the mean of (d − t)², where t is
// the distance along the graph of nearest rows, shifted and scaled. It keeps the large distances, which t-SNE gives up.

#include "geodesica/hierarchy/embed.h"

#include <complex>
#include <numbers>
#include <set>

#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/quantile.h"
#include "geodesica/hierarchy/dissimilarity.h"
#include "geodesica/hierarchy/points.h"
#include "geodesica/io/cells.h"
#include "geodesica/kernels/distances.h"

namespace geodesica {
namespace {

using namespace hierarchy;

// These were chosen on simulated branches, scikit-learn's digits and the cells of bench/disk.py, for the two scores of
// `DiskFit`.
constexpr double usual_distance = 5;    ///< What the median distance becomes.
constexpr double near_distance = 0.15;  ///< γ
constexpr double far_weight = 1;        ///< Of the second term.
constexpr Index disk_steps = 400;
constexpr double disk_rate = 0.3;

/// Each row's nearest rows, and those whose nearest it is. The weights of a row sum to about 1.
Relation neighbor_shares(const fitting::Neighbors& nearest) {
  Relation shares(nearest.indices.rows());
  const auto each = static_cast<float>(0.5 / static_cast<double>(nearest.indices.cols()));
  for (std::int32_t i = 0; i < std::ssize(shares); ++i) {
    for (const Index j : nearest.indices.row(i)) {
      shares[i].push_back({static_cast<std::int32_t>(j), each});
      shares[j].push_back({i, each});
    }
  }
  return shares;
}

/// The sums over all other rows are estimated from one row in each of some stretches of the order by direction. These
/// grow with their offset, so that the nearest rows, which push most, are all met. Gives where each stretch begins.
std::vector<Index> stretch_starts(Index others) {
  std::vector<Index> starts{1};
  while (starts.back() <= others) starts.push_back(std::min(starts.back() + 1 + starts.back() / 16, others + 1));
  return starts;
}

class DiskTraining {
 public:
  DiskTraining(const Dissimilarity& data, const fitting::Neighbors& nearest, std::uint64_t seed)
      : shares_(neighbor_shares(nearest)),
        data_(data, shares_, seed),
        random_(seed),
        sums_(Vector::Constant(data.size(), HUGE_VAL)),
        ahead_(stretch_starts(data.size() / 2)),
        behind_(stretch_starts((data.size() - 1) / 2)) {
    // In many dimensions noise puts a floor under all distances, which is taken off.
    Vector usual(4096);
    for (double& distance : usual) {
      const Index i = random_.below(data.size());
      distance = data_(i, (i + 1 + random_.below(data.size() - 1)) % data.size());
    }
    const double middle = median(usual) > 0 ? median(usual) : usual.mean();
    if (!(middle > 0)) throw InputError("nearly all rows are the same; give different ones");
    floor_ = std::min(median(nearest.distances.col(0)), 0.9 * middle);
    scale_ = usual_distance / (middle - floor_);
    // Some noise parts rows that are the same.
    Matrix picture = data_.flat_picture();
    picture =
        picture / std::sqrt(picture.rowwise().squaredNorm().mean() + 1e-300) + 1e-3 * random_.normals(data.size(), 2);
    points_ = hyperbolic_points({picture.rowwise().normalized(), picture.rowwise().norm()}, HierarchyOptimizer::polar);
  }

  /// `done` is the share of the steps that have passed.
  void step(double done, const Random& random) {
    constexpr Index block = 64;
    const Matrix places = vectors();
    const Vector angles = places.col(1).binaryExpr(places.col(0), [](double y, double x) { return std::atan2(y, x); });
    std::vector<Index> order = index_range(0, sums_.size());
    std::ranges::sort(order, {}, [&](Index i) { return std::pair(angles[i], i); });
    const double usual_sum = sums_.mean();
    // At first neighbours pull harder, so that groups gather before they take their room.
    const double eagerness = done < 0.25 ? 12 : 1;
    parallel_for(ceil_div(sums_.size(), block), [&](Index part) {
      Random draws = random.fork(part);
      for (Index place = part * block; place < std::min((part + 1) * block, sums_.size()); ++place)
        weigh(order, place, eagerness, usual_sum, draws);
    });
    const double rate = disk_rate * (0.505 + 0.495 * std::cos(std::numbers::pi * done));
    for (std::int32_t node = 0; node < sums_.size(); ++node) points_->move(node, rate);
  }

  [[nodiscard]] Matrix vectors() const {
    HierarchyModel model;
    points_->write(model);
    return model.vectors;
  }

 private:
  void weigh(const std::vector<Index>& order, Index place, double eagerness, double usual_sum, Random& draws) {
    const Index count = sums_.size();
    const auto node = static_cast<std::int32_t>(order[place]);
    std::vector<std::int32_t> others;
    std::vector<double> weights;
    for (const Tie& tie : shares_[node]) others.push_back(tie.node);
    for (const Index sense : {1, -1}) {
      const std::vector<Index>& starts = sense > 0 ? ahead_ : behind_;
      for (size_t k = 1; k < starts.size(); ++k) {
        const Index offset = starts[k - 1] + draws.below(starts[k] - starts[k - 1]);
        others.push_back(static_cast<std::int32_t>(order[(place + count + sense * offset) % count]));
        weights.push_back(static_cast<double>(starts[k] - starts[k - 1]));
      }
    }
    const Index room = std::ssize(others) + kernels::double_lanes;
    Comparison comparison{std::vector<std::int64_t>(room), Eigen::ArrayXd(room), Eigen::ArrayXd(room)};
    points_->compare(node, others, comparison);
    const Eigen::ArrayXd distances = -0.5 * comparison.likeness.head(std::ssize(others)).log();
    const Index near = std::ssize(shares_[node]);
    double sum = 0;
    for (Index k = 0; k < distances.size(); ++k) {
      const double d = distances[k];
      const double kernel = 1 / (near_distance * near_distance + d * d);
      if (k < near) {
        points_->pull(node, others[k], eagerness * shares_[node][k].weight * 2 * d * kernel, true);
        continue;
      }
      const double wanted = scale_ * std::max(data_(node, others[k]) - floor_, 0.0);
      const double stress = far_weight * (d - wanted) / static_cast<double>(count);
      points_->pull(node, others[k], weights[k - near] * (stress - 2 * d * kernel * kernel / usual_sum), true);
      sum += weights[k - near] * kernel;
    }
    sums_[node] = sum;
  }

  Relation shares_;
  GraphDistances data_;
  Random random_;
  Vector sums_;               ///< Of each row's kernels, in the last step. Before the first, no row pushes.
  std::vector<Index> ahead_;  ///< The stretches on either side of a row.
  std::vector<Index> behind_;
  double floor_;
  double scale_;
  std::unique_ptr<Points> points_;
};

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

void link_inwards(HierarchyModel& model, const IndexMatrix& nearest) {
  const Vector norms = model.vectors.rowwise().squaredNorm();
  const std::vector<std::string> names = model.hierarchy.names();
  for (std::int32_t node = 0; node < norms.size(); ++node) {
    const auto is_above = [&](Index other) {
      return std::pair(norms[other], other) < std::pair<double, Index>(norms[node], node);
    };
    std::vector<Index> choices(nearest.row(node).begin(), nearest.row(node).end());
    if (std::ranges::none_of(choices, is_above)) choices = index_range(0, norms.size());
    std::erase_if(choices, std::not_fn(is_above));
    if (choices.empty()) continue;
    const auto distance = [&](Index other) { return model.distance(node, static_cast<std::int32_t>(other)); };
    model.hierarchy.link(names[node], names[std::ranges::min(choices, {}, distance)]);
  }
}

/// Centred, and equal for equal values.
Vector centered_ranks(const Vector& values) {
  Vector sorted = values;
  std::sort(sorted.begin(), sorted.end());
  const Vector ranks = values.unaryExpr([&](double value) {
    const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), value);
    return static_cast<double>((first - sorted.begin()) + (end - sorted.begin()));
  });
  return ranks.array() - ranks.mean();
}

void judge(DiskFit& fit, const Dissimilarity& data, const IndexMatrix& nearest) {
  const std::vector<Index> some = Random(0).choose(1000, data.size());
  const Index count = std::ssize(some);
  Vector kept(count);
  Matrix pairs(count * (count - 1) / 2, 2);
  parallel_for(count, [&](Index i) {
    const auto node = static_cast<std::int32_t>(some[i]);
    const auto is_neighbor = [&](const Match& match) { return (nearest.row(node).array() == match.node).any(); };
    kept[i] = static_cast<double>(std::ranges::count_if(fit.model.nearest(node, nearest.cols()), is_neighbor));
    for (Index j = 0; j < i; ++j)
      pairs.row(i * (i - 1) / 2 + j) << data(node, some[j]),
          fit.model.distance(node, static_cast<std::int32_t>(some[j]));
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
  DiskTraining training(distances, nearest, options.seed);
  for (Index step = 0; step < disk_steps; ++step) {
    training.step(static_cast<double>(step) / disk_steps, Random(options.seed).fork(step));
    if (options.progress) options.progress(step + 1, disk_steps);
  }
  model.vectors = training.vectors();
  root < 0 ? center(model.vectors) : recenter(model.vectors, RowVector(model.vectors.row(root)));
  link_inwards(model, nearest.indices);
  judge(fit, distances, nearest.indices);
  return fit;
}

}  // namespace geodesica
