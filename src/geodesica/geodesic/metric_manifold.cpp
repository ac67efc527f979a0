#include "geodesica/geodesic/metric_manifold.h"

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/batch.h"
#include "geodesica/geodesic/bulk/neighbors.h"
#include "geodesica/geodesic/bulk/rough_distances.h"
#include "geodesica/geodesic/bulk/shared_start.h"
#include "geodesica/geodesic/bulk/warm_fan.h"
#include "geodesica/geodesic/frames.h"
#include "geodesica/geodesic/maps/curvature.h"
#include "geodesica/geodesic/maps/exp_map.h"
#include "geodesica/geodesic/maps/transport.h"

namespace geodesica {
namespace {

Rows rows_of(const std::vector<Answer>& answers, Index columns) {
  Rows rows{Matrix(answers.size(), columns), Vector(answers.size())};
  for (Index i = 0; const Answer& answer : answers) {
    rows.values.row(i) = answer.value;
    rows.errors[i++] = answer.error;
    rows.status.push_back(answer.status);
  }
  return rows;
}

/// The answers of the Task `start(oracle, i)` for each row.
template <class Start>
Rows solve_rows(const Metric& metric, const SolverOptions& options, Index count, const Start& start) {
  const Watchdog watchdog(options.time_limit);
  std::vector<Answer> answers(count, undefined_answer(metric.dim(), Status::time_limit));
  Lockstep(metric, options.progress).solve(answers, start);
  return rows_of(answers, metric.dim());
}

/// Straight lines in the latent space.
class LinearChart final : public Chart {
 public:
  LinearChart(const MetricManifold& manifold, const RowVector& center, TangentSpace space)
      : manifold_(manifold), center_(center), space_(std::move(space)) {}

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

std::vector<Path> as_paths(const SolverContext& context, std::vector<Geodesic> found) {
  std::vector<Path> paths;
  for (Geodesic& geodesic : found) {
    Path& path = paths.emplace_back(std::exchange(geodesic, {}).path());
    if (context.region() != nullptr) path.reach = context.region()->reach(path.points);
  }
  return paths;
}

Task<Answer> exp_of(Oracle& oracle, const SolverCall& call, RowVector point, RowVector vector) {
  const TangentSpace start = co_await TangentSpace::at(oracle, point);
  const Shot shot = co_await exp_map(oracle, point, start, vector, call.options.tolerance);
  co_return shot.end;
}

}  // namespace

void validate_tether(double tether) {
  if (!(tether >= 0 && tether <= 1000)) throw InputError("the tether is {}; choose one from 0 to 1000", tether);
}

MetricManifold::MetricManifold(std::shared_ptr<const Metric> metric, Matrix codes, double tether, MetricHints hints)
    : context_(std::make_shared<SolverContext>(std::move(metric), std::move(codes), tether, std::move(hints))) {
  validate_tether(tether);
}

const Metric& MetricManifold::metric() const { return context_->bare(); }

double MetricManifold::tether() const { return context_->tether(); }

const MetricHints& MetricManifold::hints() const { return context_->hints(); }

Matrix MetricManifold::frames(std::span<const Path> paths, Index count) const {
  return even_frames(*context_, paths, count);
}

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
  require(point, "the point");
  return TangentSpace(context_->metric().tensors(point)).vectors(Matrix::Identity(dim(), dim()));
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
  const Watchdog watchdog(options.time_limit);
  return as_paths(*context_, guided_paths({*context_, options, from.rows()}, from, to));
}

std::vector<Path> MetricManifold::paths_beside(ConstMatrixView from, ConstMatrixView to,
                                               std::span<const Matrix> initial, const SolverOptions& options) const {
  require_pairs(from, to, options);
  require_curves(initial, from.rows());
  const Watchdog watchdog(options.time_limit);
  std::vector<std::vector<Matrix>> earlier;
  for (const Matrix& curve : initial) earlier.push_back({without_straight_nodes(curve, context_->scale())});
  return as_paths(*context_, shortest_paths({*context_, options, from.rows()}, from, to, earlier));
}

Scalars MetricManifold::distance(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options) const {
  require_pairs(from, to, options);
  const Watchdog watchdog(options.time_limit);
  Scalars result{Vector(from.rows()), Vector(from.rows())};
  for (Index i = 0; const Geodesic& geodesic : guided_paths({*context_, options, from.rows()}, from, to)) {
    const Path path = geodesic.path();
    result.values[i] = path.length;
    result.errors[i++] = path.error;
    result.status.push_back(path.status);
  }
  return result;
}

std::unique_ptr<Fan> MetricManifold::fan(Matrix points, const SolverOptions& options) const {
  require_pairs(points, points, options);
  return warm_fan(context_, std::move(points), options);
}

std::unique_ptr<Chart> MetricManifold::chart(const RowVector& center) const {
  require(center, "the centre");
  return std::make_unique<LinearChart>(*this, center, TangentSpace(context_->metric().tensors(center)));
}

Matrix MetricManifold::rough_distances(ConstMatrixView a, ConstMatrixView b) const {
  require(a, "the starts");
  require(b, "the ends");
  return estimate_distances(*context_, a, b);
}

// A grid's distances are as quick as chords, and see walls.
Matrix MetricManifold::least_distances(ConstMatrixView a, ConstMatrixView b) const {
  require(a, "the starts");
  require(b, "the ends");
  if (!context_->metric().chords_are_bounds()) return {};
  return chords_between(context_->metric(), a, b);
}

NeighborGraph MetricManifold::neighbors(ConstMatrixView points, Index count, const SolverOptions& options) const {
  require_neighbors(points, count, options);
  const Watchdog watchdog(options.time_limit);
  return find_neighbors({*context_, options}, points, count);
}

Rows MetricManifold::exp(ConstMatrixView points, ConstMatrixView vectors, const SolverOptions& options) const {
  require_vectors(points, vectors);
  validate(options);
  const SolverCall call{*context_, options};
  const auto start = [&](Oracle& oracle, Index i) { return exp_of(oracle, call, points.row(i), vectors.row(i)); };
  return solve_rows(context_->metric(), options, points.rows(), start);
}

Rows MetricManifold::log(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options) const {
  require_pairs(from, to, options);
  const SolverCall call{*context_, options, from.rows()};
  const auto start = [&](Oracle& oracle, Index i) { return log_map(oracle, call, from.row(i), to.row(i)); };
  return solve_rows(context_->metric(), options, from.rows(), start);
}

Rows MetricManifold::transport(ConstMatrixView from, ConstMatrixView to, ConstMatrixView vectors,
                               const SolverOptions& options) const {
  require_pairs(from, to, options);
  require_vectors(from, vectors);
  const SolverCall call{*context_, options, from.rows()};
  const auto start = [&](Oracle& oracle, Index i) {
    return parallel_transport(oracle, call, from.row(i), to.row(i), vectors.row(i));
  };
  return solve_rows(context_->metric(), options, from.rows(), start);
}

Scalars MetricManifold::curvature(ConstMatrixView points, const SolverOptions& options) const {
  require_surface();
  require(points, "the points");
  validate(options);
  const Rows rows = rows_of(gaussian_curvatures(metric(), points, context_->scale(), options), 1);
  return {rows.values, rows.errors, rows.status};
}

}  // namespace geodesica
