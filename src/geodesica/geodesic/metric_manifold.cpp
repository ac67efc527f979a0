#include "geodesica/geodesic/metric_manifold.h"

#include "geodesica/core/algebra.h"
#include "geodesica/geodesic/batch.h"
#include "geodesica/geodesic/curvature.h"
#include "geodesica/geodesic/fan.h"
#include "geodesica/geodesic/neighbors.h"
#include "geodesica/geodesic/rough_distances.h"
#include "geodesica/geodesic/shoot.h"
#include "geodesica/geodesic/transport.h"

namespace geodesica {
namespace {

Rows collect(const std::vector<Answer>& answers, Index columns) {
  Rows rows{Matrix(answers.size(), columns), Vector(answers.size())};
  for (Index i = 0; const Answer& answer : answers) {
    rows.values.row(i) = answer.value;
    rows.errors[i++] = answer.error;
    rows.status.push_back(answer.status);
  }
  return rows;
}

/// Straight lines in the latent space.
class LinearChart final : public Chart {
 public:
  LinearChart(const MetricManifold& manifold, const RowVector& center)
      : manifold_(manifold), center_(center), space_(manifold.tensors(center)) {}

  [[nodiscard]] Matrix points(ConstMatrixView coordinates) const override {
    return space_.vectors(coordinates).rowwise() + center_;
  }
  [[nodiscard]] Matrix coordinates(ConstMatrixView points) const override {
    return space_.components(points.rowwise() - center_);
  }
  [[nodiscard]] Vector log_volumes(ConstMatrixView coordinates) const override {
    const Matrix frame = space_.vectors(Matrix::Identity(center_.size(), center_.size()));
    return manifold_.log_volume(points(coordinates)).array() + frame.diagonal().array().log().sum();
  }

 private:
  const MetricManifold& manifold_;
  RowVector center_;
  TangentSpace space_;
};

Task<Answer> exp_of(Probe& probe, const Job& job, RowVector point, RowVector vector) {
  const TangentSpace start = co_await TangentSpace::at(probe, point);
  const Shot shot = co_await shoot(probe, point, start, vector, job.options.tolerance, job.deadline);
  co_return shot.end;
}

}  // namespace

MetricManifold::MetricManifold(std::shared_ptr<const Metric> metric, Matrix codes)
    : atlas_(std::make_shared<Atlas>(std::move(metric), std::move(codes))) {}

const Metric& MetricManifold::metric() const { return atlas_->metric(); }

Matrix MetricManifold::tensors(ConstMatrixView points) const {
  require(points, "the points");
  return metric().tensors(points);
}

Vector MetricManifold::inner(ConstMatrixView points, ConstMatrixView u, ConstMatrixView v) const {
  require_vectors(points, u);
  require_vectors(points, v);
  return metric().apply(points, u).cwiseProduct(v).rowwise().sum();
}

Matrix MetricManifold::frame(const RowVector& point) const {
  return TangentSpace(tensors(point)).vectors(Matrix::Identity(dim(), dim()));
}

Vector MetricManifold::log_volume(ConstMatrixView points) const {
  require(points, "the points");
  Vector volumes(points.rows());
  const Index block = std::max<Index>(1, (Index{1} << 20) / (dim() * dim()));
  for (Index first = 0; first < points.rows(); first += block) {
    const Matrix all = metric().tensors(points.middleRows(first, std::min(block, points.rows() - first)));
    parallel_for(all.rows(), [&](Index i) {
      const double volume = cholesky(tensor_at(all, i)).diagonal().array().log().sum();
      volumes[first + i] = std::isnan(volume) && all.row(i).allFinite() ? -HUGE_VAL : volume;
    });
  }
  return volumes;
}

std::vector<Path> MetricManifold::paths(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options) const {
  require_pairs(from, to, options);
  const Job job{*atlas_, options};
  return connect_all(job, from, to);
}

std::unique_ptr<Fan> MetricManifold::fan(Matrix points, const SolverOptions& options) const {
  require_pairs(points, points, options);
  return warm_fan(atlas_, std::move(points), options);
}

std::unique_ptr<Chart> MetricManifold::chart(const RowVector& center) const {
  return std::make_unique<LinearChart>(*this, center);
}

Matrix MetricManifold::rough_distances(ConstMatrixView a, ConstMatrixView b) const {
  require(a, "the starts");
  require(b, "the ends");
  return estimate_distances(*atlas_, a, b);
}

NeighborGraph MetricManifold::neighbors(ConstMatrixView points, Index count, const SolverOptions& options) const {
  require_neighbors(points, count, options);
  return find_neighbors({*atlas_, options}, points, count);
}

Rows MetricManifold::exp(ConstMatrixView points, ConstMatrixView vectors, const SolverOptions& options) const {
  require_vectors(points, vectors);
  validate(options);
  const Job job{*atlas_, options};
  const auto start = [&](Probe& probe, Index i) { return exp_of(probe, job, points.row(i), vectors.row(i)); };
  return collect(Lockstep(metric(), options.progress).solve(points.rows(), start), dim());
}

Rows MetricManifold::log(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options) const {
  require_pairs(from, to, options);
  const Job job{*atlas_, options};
  const auto start = [&](Probe& probe, Index i) { return aim(probe, job, from.row(i), to.row(i)); };
  return collect(Lockstep(metric(), options.progress).solve(from.rows(), start), dim());
}

Rows MetricManifold::transport(ConstMatrixView from, ConstMatrixView to, ConstMatrixView vectors,
                               const SolverOptions& options) const {
  require_pairs(from, to, options);
  require_vectors(from, vectors);
  const Job job{*atlas_, options};
  const auto start = [&](Probe& probe, Index i) { return carry(probe, job, from.row(i), to.row(i), vectors.row(i)); };
  return collect(Lockstep(metric(), options.progress).solve(from.rows(), start), dim());
}

Scalars MetricManifold::curvature(ConstMatrixView points, const SolverOptions& options) const {
  require_surface();
  require(points, "the points");
  validate(options);
  const auto start = [&](Probe& probe, Index i) {
    return gaussian_curvature(probe, points.row(i), atlas_->scale(), options.tolerance);
  };
  const Rows rows = collect(Lockstep(metric(), options.progress).solve(points.rows(), start), 1);
  return {rows.values, rows.errors, rows.status};
}

}  // namespace geodesica
