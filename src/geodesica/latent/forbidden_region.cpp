#include "geodesica/latent/forbidden_region.h"

#include <algorithm>

#include "geodesica/core/watchdog.h"

namespace geodesica::latent {
namespace {

/// These two are in units of the scale. A corner between two trials is at most half a step from one, and so cannot
/// reach the link through the margin unseen.
constexpr double trial_step = 0.005;
constexpr double region_margin = 0.015;
constexpr Index most_trials = 4096;
constexpr Index block_trials = Index{1} << 16;
constexpr int bisections = 10;
/// The factor on a link that enters, whose length then counts 10,000 times.
constexpr double entering = 1e8;

/// A point on a link.
struct Trial {
  Index link;
  double share;
};

/// Calls `visit(trials, their points)` for blocks of the trials of all links.
template <class Visit>
void for_trials(const Matrix& points, std::span<const Link> links, const RowVector& scale, const Visit& visit) {
  for (Index k = 0; k < std::ssize(links);) {
    Watchdog::check();
    std::vector<Trial> trials;
    for (; k < std::ssize(links) && std::ssize(trials) * points.cols() < block_trials; ++k) {
      const double extent = (points.row(links[k].to) - points.row(links[k].from)).cwiseQuotient(scale).norm();
      const auto parts = static_cast<Index>(std::fmin(std::floor(extent / trial_step) + 1, most_trials));
      for (Index i = 0; i <= parts; ++i) trials.push_back({k, static_cast<double>(i) / static_cast<double>(parts)});
    }
    Matrix places(trials.size(), points.cols());
    for (Index i = 0; const auto& [link, share] : trials)
      places.row(i++) = (1 - share) * points.row(links[link].from) + share * points.row(links[link].to);
    visit(trials, places);
  }
}

/// For each place and axis, the margin over the distance to the region along that axis, with the sign of its direction;
/// or 0 if that is over the margin. Beside a flat wall, a row is the wall's normal over its distance.
Matrix closeness(const ForbiddenRegion& region, const Matrix& places) {
  Matrix found = Matrix::Zero(places.rows(), places.cols());
  for (Index ray = 0; ray < 2 * places.cols(); ++ray) {
    const Index axis = ray / 2;
    const double reach = (ray % 2 == 0 ? 1 : -1) * region_margin * region.scale[axis];
    const auto holds_at = [&](Matrix starts, const Vector& shares) {
      starts.col(axis) += reach * shares;
      return region.holds(starts);
    };
    const Vector hits = holds_at(places, Vector::Ones(places.rows()));
    std::vector<Index> rows;
    for (Index i = 0; i < hits.size(); ++i) {
      if (hits[i] > 0) rows.push_back(i);
    }
    Vector shares = Vector::Constant(std::ssize(rows), 0.5);
    for (int round = 1; round <= bisections && !rows.empty(); ++round)
      shares.array() += std::ldexp(1, -round) * (0.5 - holds_at(places(rows, Eigen::all), shares).array());
    found(rows, axis) = std::copysign(1, reach) * shares.cwiseInverse();
  }
  return found;
}

}  // namespace

LinkScaling ForbiddenRegion::test() const {
  return [region = *this](const Matrix& points, std::span<const Link> links, bool /*with_gradients*/) {
    const Matrix flat = Matrix::Zero(std::ssize(links), points.cols());
    LinkFactors factors{Vector::Ones(std::ssize(links)), {flat, flat}};
    for_trials(points, links, region.scale, [&](const std::vector<Trial>& trials, const Matrix& places) {
      for (Index i = 0; const double inside : region.holds(places))
        factors.values[trials[i++].link] += inside > 0 ? std::nan("") : 0;
    });
    return factors;
  };
}

// The factor is 1 + u², where u = 1 − distance / margin at the link's nearest trial.
LinkScaling ForbiddenRegion::barrier() const {
  return [region = *this](const Matrix& points, std::span<const Link> links, bool with_gradients) {
    LinkFactors factors = region.test()(points, links, with_gradients);
    factors.values = factors.values.array().isNaN().select(entering, factors.values);
    for_trials(points, links, region.scale, [&](const std::vector<Trial>& trials, const Matrix& places) {
      const Matrix normals = closeness(region, places);
      for (Index i = 0; i < places.rows(); ++i) {
        const auto [link, share] = trials[i];
        const double u = std::max(1 - 1 / normals.row(i).norm(), 0.0);
        if (1 + u * u <= factors.values[link]) continue;
        factors.values[link] = 1 + u * u;
        const RowVector slope = 2 * u / region_margin * normals.row(i).normalized().cwiseQuotient(region.scale);
        factors.slopes[0].row(link) = (1 - share) * slope;
        factors.slopes[1].row(link) = share * slope;
      }
    });
    return factors;
  };
}

}  // namespace geodesica::latent
