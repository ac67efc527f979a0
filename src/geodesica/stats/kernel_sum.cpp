#include "geodesica/stats/kernel_sum.h"

#include <algorithm>
#include <numbers>

#include "geodesica/core/points.h"

namespace geodesica {
namespace {

/// A point whose guess puts its kernel under exp(−kernel_reach) of the largest is left out. Even if that guess is half
/// as long again as the true distance, the kernel is under 1e-4 of the largest.
constexpr double kernel_reach = 21;
/// The fewest draws that show their own spread to about a tenth.
constexpr Index first_sample = 64;
/// Chances follow this power of the guessed kernels. A far point whose distance is guessed 15% too long is then still
/// drawn as often as it deserves.
constexpr double tempering = 0.75;

}  // namespace

void KernelSum::guess(const RowVector& guesses) {
  guesses_ = guesses;
  sample_size_ = first_sample;
  certain_.clear();
  pool_.clear();
  const Eigen::ArrayXd exponents = guesses.transpose().array().square() / 2;
  const double least = nan_to(HUGE_VAL, exponents.matrix()).minCoeff();
  // Far from all points, the guesses share most of their error.
  const double limit = least + std::min(1.25 * least, kernel_reach + 0.1 * least) + kernel_reach;
  std::vector<std::pair<double, Index>> near;
  for (Index j = 0; j < exponents.size(); ++j) {
    if (exponents[j] > limit) continue;
    if (std::isfinite(exponents[j])) {
      near.emplace_back(exponents[j], j);
    } else {
      certain_.push_back(j);
    }
  }
  std::ranges::sort(near);
  for (const auto& [exponent, j] : near) pool_.push_back(j);
  const Vector weights = (tempering * (least - exponents(pool_))).exp();
  // A point that the first sample would draw anyway is not left to chance, unless it is too slight to matter.
  Index head = 0;
  const double whole = weights.sum();
  for (double rest = whole; head < weights.size() && first_sample * weights[head] > std::max(rest, 1e-2 * whole);)
    rest -= weights[head++];
  if (weights.size() - head <= 2 * first_sample) head = weights.size();
  certain_.insert(certain_.end(), pool_.begin(), pool_.begin() + head);
  pool_.erase(pool_.begin(), pool_.begin() + head);
  chances_ = weights.tail(std::ssize(pool_)) / weights.tail(std::ssize(pool_)).sum();
}

// With an offset of a third, each sample holds the one before.
std::vector<Index> KernelSum::draws() const {
  std::vector<Index> places;
  const double stride = 1 / static_cast<double>(sample_size_);
  double ahead = std::fmod(1.0 / 3, stride);
  for (Index k = 0; k < chances_.size(); ahead -= chances_[k++]) {
    for (; ahead < chances_[k]; ahead += stride) places.push_back(k);
  }
  return places;
}

std::vector<Index> KernelSum::wanted() const {
  std::vector<Index> points = certain_;
  for (const Index k : draws()) points.push_back(pool_[k]);
  points.erase(std::ranges::unique(points).begin(), points.end());
  std::erase_if(points, [&](Index j) { return solved_.contains(j); });
  return points;
}

void KernelSum::record(Index point, double distance, double own_error, Status outcome) {
  solved_[point] = {distance, own_error};
  status = std::max(status, outcome);
}

bool KernelSum::conclude(double tolerance) {
  const std::vector<Index> places = draws();
  const Index count = std::ssize(places);
  std::vector<Index> points = certain_;
  for (const Index k : places) points.push_back(pool_[k]);
  Eigen::ArrayXd distances(points.size());
  Eigen::ArrayXd errors(points.size());
  for (Index i = 0; const Index j : points) {
    distances[i] = solved_.at(j).distance;
    errors[i++] = solved_.at(j).error;
  }
  if (!distances.allFinite()) return true;
  // Kernels are summed as multiples of the largest, exp(−shift).
  const double shift = distances.square().minCoeff() / 2;
  Eigen::ArrayXd kernels = (shift - distances.square() / 2).exp();
  double deviation = 0;
  if (count > 0) {
    const Eigen::ArrayXd odds = static_cast<double>(count) * chances_(places);
    auto sampled = kernels.tail(count);
    sampled /= odds;
    // Guesses err mostly by a common factor.
    const Eigen::ArrayXd guesses = guesses_(pool_).transpose();
    const double factor = (sampled * distances.tail(count)).sum() / (sampled * guesses(places)).sum();
    const Eigen::ArrayXd exponents = (guesses * (std::isfinite(factor) ? factor : 1)).square() / 2;
    const Eigen::ArrayXd guessed = (exponents[0] - exponents).exp();
    const Eigen::ArrayXd expected = guessed(places) / odds;
    const Eigen::ArrayXd misses = sampled - sampled.sum() / expected.sum() * expected;
    // Neighbouring draws are alike, so their differences show the error that even spacing leaves.
    deviation = (misses.tail(count - 1) - misses.head(count - 1)).matrix().norm() / std::numbers::sqrt2;
    sampled *= guessed.sum() / expected.sum();
  }
  const double sum = kernels.sum();
  log_sum = std::log(sum) - shift;
  error = ((kernels * distances * errors).sum() + 2 * deviation) / sum;
  // Lengths that err by the tolerance move a kernel by tolerance·distance². The sample may add half of that.
  if (2 * deviation <= tolerance * std::max(sum, (kernels * distances.square()).sum() / 2)) return true;
  sample_size_ *= 2;
  if (2 * sample_size_ >= std::ssize(pool_)) {
    certain_.insert(certain_.end(), pool_.begin(), pool_.end());
    pool_.clear();
    chances_.resize(0);
  }
  return count == 0;
}

}  // namespace geodesica
