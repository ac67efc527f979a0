#include "geodesica/trajectory/gaps.h"

#include <fmt/format.h>

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

// Every plain path is checked, so these keep the check to a few hundredths of a path's time.
constexpr Index sampled_codes = 2048;
constexpr Index sampled_steps = 10;

constexpr Index spacing_rank = 15;

}  // namespace

Gaps::Gaps(const Matrix& codes) {
  if (codes.rows() <= 2 * spacing_rank) return;
  const Matrix some = spread_rows(codes, sampled_codes);
  origin_ = some.colwise().mean();
  unit_ = std::max((some.rowwise() - origin_).cwiseAbs().maxCoeff(), 1e-300);
  sample_ = ((some.rowwise() - origin_) / unit_).cast<float>();
  spacings_.assign(some.rows(), -1);
}

Eigen::ArrayXf Gaps::squares(const Eigen::RowVectorXf& point) const {
  Eigen::ArrayXf sums = Eigen::ArrayXf::Zero(sample_.rows());
  for (Index axis = 0; axis < point.size(); ++axis) sums += (sample_.col(axis).array() - point[axis]).square();
  return sums;
}

float Gaps::spacing(Index code) const {
  if (spacings_[code] >= 0) return spacings_[code];
  Eigen::ArrayXf all = squares(sample_.row(code));
  std::partial_sort(all.begin(), all.begin() + spacing_rank + 1, all.end());
  return spacings_[code] = std::sqrt(all[spacing_rank]);
}

double Gaps::of(const Path& path) const {
  if (sample_.size() == 0 || !std::isfinite(path.length)) return 0;
  const Matrix points = equal_steps(path.points, path.steps, sampled_steps);
  double widest = 0;
  for (Index k = 1; k < sampled_steps; ++k) {
    const Eigen::ArrayXf all = squares(((points.row(k) - origin_) / unit_).cast<float>());
    const float least = all.minCoeff();
    const Index nearest = std::find(all.begin(), all.end() - 1, least) - all.begin();
    if (spacing(nearest) > 0) widest = std::max<double>(widest, std::sqrt(least) / spacing(nearest));
  }
  return widest;
}

std::string Gaps::note(std::span<const Path> paths) const {
  const std::vector<Index> checked = thin_out(index_range(0, std::ssize(paths)), checked_paths);
  std::vector<Index> crossing = checked;
  std::erase_if(crossing, [&](Index i) { return of(paths[i]) <= empty; });
  if (crossing.empty()) return {};
  return fmt::format("{} of {} {}path(s) cross a region without codes, first pair {}", crossing.size(), checked.size(),
                     checked.size() < paths.size() ? "sampled " : "", crossing[0]);
}

}  // namespace geodesica
