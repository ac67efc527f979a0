#include "geodesica/stats/gaussians.h"

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/fitting/gmm.h"

namespace geodesica {
namespace {

void require_gaussian(const Land& component, Index dim) {
  require_points(component.center, dim, "the centre");
  if (component.covariance.rows() != dim || component.covariance.cols() != dim)
    throw InputError("the covariance does not fit the centre; give ({0}, {0}) values", dim);
}

}  // namespace

std::vector<Land> fit_gaussians(const Manifold& manifold, const Matrix& points, Index count, std::uint64_t seed) {
  if (manifold.dim() != manifold.coordinates())
    throw InputError("the points of this space fill no open set, so a GMM has no density; use LANDs");
  manifold.require(points, "the points");
  require_cluster_count(count, points.rows());
  const fitting::GaussianMixture gmm = fitting::fit_gmm(points, count, seed);
  std::vector<Land> mixture;
  for (Index k = 0; k < gmm.weights.size(); ++k)
    mixture.push_back({gmm.means.row(k), gmm.covariances[k], 0, 0, gmm.weights[k], gmm.status});
  return mixture;
}

Rows gaussian_log_joint(const Manifold& manifold, const std::vector<Land>& mixture, const Matrix& points) {
  fitting::GaussianMixture gmm{Vector(mixture.size()), Matrix(mixture.size(), manifold.coordinates())};
  for (Index k = 0; const Land& component : mixture) {
    require_gaussian(component, manifold.coordinates());
    gmm.weights[k] = component.weight;
    gmm.means.row(k++) = component.center;
    gmm.covariances.push_back(component.covariance);
  }
  const Vector volumes = manifold.log_volume(points);
  Rows logs{gmm.log_joint(points).colwise() - volumes, Vector::Zero(points.rows())};
  for (const double volume : volumes)
    logs.status.push_back(std::isfinite(volume) ? Status::converged : Status::not_finite);
  return logs;
}

Matrix sample_gaussian(const Land& component, Index count, std::uint64_t seed) {
  const Index dim = std::max<Index>(component.center.size(), 1);
  require_gaussian(component, dim);
  require_sample_count(count, dim);
  return product(Random(seed).normals(count, dim), cholesky(component.covariance).transpose()).rowwise() +
         component.center;
}

}  // namespace geodesica
