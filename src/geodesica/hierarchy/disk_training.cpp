// The loss has two terms, with d the distance in the disk.
//
// The first is t-SNE's (van der Maaten and Hinton, 2008): the divergence of the shares q ∝ 1 / (γ² + d²) from those
// that the data gives to each row's nearest rows. It keeps neighbours. The second is the mean of (d − t)², where t is
// the distance along the graph of nearest rows, shifted and scaled. It keeps the large distances, which t-SNE gives up.

#include "geodesica/hierarchy/disk_training.h"

#include <numbers>

#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/quantile.h"
#include "geodesica/hierarchy/points.h"
#include "geodesica/kernels/disk.h"
#include "geodesica/kernels/processor.h"

namespace geodesica::hierarchy {
namespace {

using kernels::DiskPoints;
using kernels::DiskSums;
using kernels::DiskTerm;

// These trade the two scores of `DiskFit` against each other (bench/disk.py).
constexpr double usual_distance = 5;  ///< What the median distance becomes.
constexpr float squared_gamma = 0.15F * 0.15F;
constexpr float far_weight = 1;  ///< Of the second term.
constexpr Index disk_steps = 400;
constexpr double disk_rate = 0.3;
/// The second term is taken over so many partners of each row. Each step replaces one.
constexpr Index far_partners = 64;
/// The rows whose terms are summed together.
constexpr Index disk_block = 256;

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

DiskPoints points_from(const FloatMatrix& places, Index first) { return {&places(0, first), places.cols()}; }

class DiskTraining {
 public:
  DiskTraining(const Dissimilarity& data, const fitting::Neighbors& nearest, std::uint64_t seed)
      : count_(data.size()),
        shares_(neighbor_shares(nearest)),
        data_(data, shares_, seed),
        random_(seed),
        ahead_(stretch_starts(count_ / 2)),
        behind_(stretch_starts((count_ - 1) / 2)),
        by_row_(FloatMatrix::Ones(DiskPoints::size, 2 * count_ + kernels::disk_lanes)),
        by_angle_(by_row_),
        angles_(count_),
        kernel_sums_(count_),
        offsets_(far_partners),
        targets_(FloatMatrix::Zero(far_partners, count_ + kernels::disk_lanes)) {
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
    for (Index k = 0; k < far_partners; ++k) draw_partners(k);
  }

  void step(Index number) {
    const double done = static_cast<double>(number) / disk_steps;
    draw_partners(number % far_partners);
    lay_out();
    const Random random = random_.fork(number);
    for_blocks([&](Index first, Index size) { repel(first, size, random.fork(first)); });
    usual_sum_ = kernel_sums_.mean();
    // At first neighbours pull harder, so that groups gather before they take their room.
    const float eagerness = done < 0.25 ? 12 : 1;
    const double rate = disk_rate * (0.505 + 0.495 * std::cos(std::numbers::pi * done));
    for_blocks([&](Index first, Index size) {
      FloatMatrix sums = FloatMatrix::Zero(DiskSums::size, disk_block);
      add_stress(first, size, sums);
      add_attraction(first, size, eagerness, sums);
      for (Index i = 0; i < size; ++i) {
        const auto row = static_cast<std::int32_t>(first + i);
        Eigen::Vector4d::Map(points_->gradient(row)) += sums.col(i).head<4>().cast<double>();
        points_->move(row, rate);
      }
    });
  }

  [[nodiscard]] Matrix vectors() const {
    HierarchyModel model;
    points_->write(model);
    return model.vectors;
  }

 private:
  void for_blocks(const std::function<void(Index first, Index size)>& work) const {
    parallel_for(ceil_div(count_, disk_block), [&](Index block) {
      const kernels::FlushSubnormals flush;
      work(block * disk_block, std::min(disk_block, count_ - block * disk_block));
    });
  }

  /// The partner of each row is the one that follows it by the same offset, so that a block's partners lie together.
  void draw_partners(Index k) {
    offsets_[k] = 1 + random_.below(count_ - 1);
    for_blocks([&](Index first, Index size) {
      for (Index i = first; i < first + size; ++i)
        targets_(k, i) = static_cast<float>(scale_ * std::max(data_(i, (i + offsets_[k]) % count_) - floor_, 0.0));
    });
  }

  void lay_out() {
    for_blocks([&](Index first, Index size) {
      for (Index i = first; i < first + size; ++i) {
        const double* const place = points_->place(static_cast<std::int32_t>(i));
        const Eigen::Vector2d direction(place[0], place[1]);
        const Eigen::Vector2f rounded = direction.cast<float>();
        const auto growth = static_cast<float>(std::sqrt(place[2]));
        by_row_.col(i) << rounded, (direction - rounded.cast<double>()).cast<float>(), growth, 1 / growth;
        // This grows with the angle, and is cheaper.
        angles_[i] = {std::copysign(1 - place[0] / direction.lpNorm<1>(), place[1]), i};
      }
    });
    std::ranges::sort(angles_);
    for (Index place = 0; place < count_; ++place) by_angle_.col(place) = by_row_.col(angles_[place].second);
    for (FloatMatrix* places : {&by_row_, &by_angle_}) places->middleCols(count_, count_) = places->leftCols(count_);
  }

  /// For a block of the order by direction.
  void repel(Index first, Index size, Random draws) {
    FloatMatrix sums = FloatMatrix::Zero(DiskSums::size, disk_block);
    for (const Index sense : {1, -1}) {
      const std::vector<Index>& starts = sense > 0 ? ahead_ : behind_;
      for (size_t k = 1; k < starts.size(); ++k) {
        const Index length = starts[k] - starts[k - 1];
        const Index offset = sense * (starts[k - 1] + draws.below(length));
        kernels::add_disk_term(
            {DiskTerm::Kind::repulsion, static_cast<float>(length), squared_gamma}, points_from(by_angle_, first),
            points_from(by_angle_, (first + count_ + offset) % count_), {sums.data(), disk_block}, size);
      }
    }
    for (Index i = 0; i < size; ++i) {
      const auto row = static_cast<std::int32_t>(angles_[first + i].second);
      Eigen::Vector4d::Map(points_->gradient(row)) = sums.col(i).head<4>().cast<double>() / usual_sum_;
      kernel_sums_[row] = sums(4, i);
    }
  }

  void add_stress(Index first, Index size, FloatMatrix& sums) const {
    for (Index k = 0; k < far_partners; ++k) {
      kernels::add_disk_term(
          {.kind = DiskTerm::Kind::stress, .weight = far_weight / far_partners, .values = &targets_(k, first)},
          points_from(by_row_, first), points_from(by_row_, (first + offsets_[k]) % count_), {sums.data(), disk_block},
          size);
    }
  }

  void add_attraction(Index first, Index size, float eagerness, FloatMatrix& sums) const {
    Index ties = 0;
    for (Index i = first; i < first + size; ++i) ties += std::ssize(shares_[i]);
    // For each tie: its two points, its weight, and its sums.
    FloatMatrix pairs(2 * DiskPoints::size + 1 + DiskSums::size, ties + kernels::disk_lanes);
    pairs.rightCols(kernels::disk_lanes).setOnes();
    pairs.bottomRows(DiskSums::size).setZero();
    for (Index i = first, at = 0; i < first + size; at += std::ssize(shares_[i++])) {
      const std::vector<Tie>& own = shares_[i];
      for (Index k = 0; k < DiskPoints::size; ++k) {
        std::fill_n(&pairs(k, at), own.size(), by_row_(k, i));
        std::ranges::transform(own, &pairs(DiskPoints::size + k, at),
                               [values = &by_row_(k, 0)](const Tie& tie) { return values[tie.node]; });
      }
      std::ranges::transform(own, &pairs(2 * DiskPoints::size, at), &Tie::weight);
    }
    const Index first_sum = pairs.rows() - DiskSums::size;
    kernels::add_disk_term({DiskTerm::Kind::attraction, eagerness, squared_gamma, &pairs(first_sum - 1, 0)},
                           points_from(pairs, 0), {&pairs(DiskPoints::size, 0), pairs.cols()},
                           {&pairs(first_sum, 0), pairs.cols()}, ties);
    for (Index i = 0, at = 0; i < size; at += std::ssize(shares_[first + i++])) {
      for (Index k = 0; k < 4; ++k)
        sums(k, i) += pairs.row(first_sum + k).segment(at, std::ssize(shares_[first + i])).sum();
    }
  }

  Index count_;
  Relation shares_;
  GraphDistances data_;
  Random random_;
  std::vector<Index> ahead_;  ///< The stretches on either side of a row.
  std::vector<Index> behind_;
  FloatMatrix by_row_;    ///< The points for the kernel, twice over, so that any offset stays within.
  FloatMatrix by_angle_;  ///< The same in the order of `angles_`.
  std::vector<std::pair<double, Index>> angles_;
  Vector kernel_sums_;
  double usual_sum_ = HUGE_VAL;  ///< Their mean in the last step. Before the first, no row pushes.
  std::vector<Index> offsets_;   ///< Of the partners,
  FloatMatrix targets_;          ///< and the distance that each row should have from each of them.
  double floor_;
  double scale_;
  std::unique_ptr<PolarPoints> points_;
};

}  // namespace

Matrix train_in_disk(const Dissimilarity& data, const fitting::Neighbors& nearest, std::uint64_t seed,
                     const Progress& progress) {
  DiskTraining training(data, nearest, seed);
  for (Index step = 0; step < disk_steps; ++step) {
    training.step(step);
    if (progress) progress(step + 1, disk_steps);
  }
  return training.vectors();
}

}  // namespace geodesica::hierarchy
