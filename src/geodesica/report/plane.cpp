#include <fmt/format.h>

#include "geodesica/core/algebra.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/quantile.h"
#include "geodesica/fitting/pca.h"
#include "geodesica/report/map.h"

namespace geodesica::report {
namespace {

/// Rows of xx, xy and yy. In one dimension, yy is 1.
Matrix plane_tensors(const Manifold& manifold, const Plane& plane, const Matrix& points) {
  if (points.cols() == 2) return manifold.tensors(points)(Eigen::all, {0, 1, 3});
  const Matrix u = plane.axes.row(0).replicate(points.rows(), 1);
  const Matrix v = plane.axes.row(1).replicate(points.rows(), 1);
  Matrix tensors(points.rows(), 3);
  tensors << manifold.inner(points, u, u), manifold.inner(points, u, v), manifold.inner(points, v, v);
  if (points.cols() == 1) tensors.col(2).setOnes();
  return tensors;
}

}  // namespace

Plane::Plane(const Matrix& codes)
    : origin(RowVector::Zero(codes.cols())),
      axes(Matrix::Identity(2, codes.cols())),
      names{"z₁", codes.cols() > 1 ? "z₂" : ""} {
  if (codes.cols() > 2 && codes.rows() > 2) {
    const fitting::PrincipalComponents found =
        fitting::principal_components(io::Dataset::of(codes.cast<float>()), 2, 0);
    origin = found.mean;
    axes.topRows(found.axes.rows()) = found.axes;
    for (Index i = 0; i < found.axes.rows(); ++i) {
      names[i] = fmt::format("principal axis {} ({:.0f}% of the variance)", i + 1,
                             100 * found.variances[i] / found.total_variance);
    }
  }
  const Matrix places = project(codes);
  const RowVector least = places.colwise().minCoeff();
  const RowVector extent = places.colwise().maxCoeff() - least;
  const RowVector margin = (0.08 * extent).cwiseMax((extent.maxCoeff() > 0 ? 0.04 * extent.maxCoeff() : 1));
  low = least - margin;
  high = least + extent + margin;
}

Matrix Plane::project(ConstMatrixView points) const { return product(points.rowwise() - origin, axes.transpose()); }

Matrix Plane::grid(Index side) const {
  Matrix places(side * side, 2);
  for (Index i = 0; i < places.rows(); ++i) {
    const auto share = [&](Index cell) { return (static_cast<double>(cell) + 0.5) / static_cast<double>(side); };
    places.row(i) << std::lerp(low[0], high[0], share(i % side)), std::lerp(high[1], low[1], share(i / side));
  }
  return product(places, axes).rowwise() + origin;
}

Field::Field(const Manifold& manifold, const Plane& plane) {
  const Index side = manifold.dim() == 2 ? 112 : 40;
  const Matrix tensors = plane_tensors(manifold, plane, plane.grid(side));
  const Vector logs =
      (tensors.col(0).cwiseProduct(tensors.col(2)) - tensors.col(1).cwiseAbs2()).array().max(1e-300).log10() / 2;
  std::vector<Index> finite = index_range(0, logs.size());
  std::erase_if(finite, [&](Index i) { return !tensors.row(i).allFinite(); });
  if (!finite.empty()) range = {quantile(logs(finite), 0.02), quantile(logs(finite), 0.99)};
  range[1] = std::max(range[1], range[0] + 0.1);
  Vector levels = Vector::Constant(logs.size(), std::nan(""));
  levels(finite) = (logs(finite).array() - range[0]) / (range[1] - range[0]);
  volume = shade(levels.reshaped<Eigen::RowMajor>(side, side), 0xFCFCFC, 0x9A9A9A);

  if (manifold.dim() == 1) return;
  const Matrix centers = plane.grid(15);
  ellipses.resize(centers.rows(), 5);
  ellipses << plane.project(centers), plane_tensors(manifold, plane, centers);
}

Json Field::json() const { return {{"volume", data_url(volume)}, {"range", range}, {"ellipses", json_rows(ellipses)}}; }

}  // namespace geodesica::report
