#include "geodesica/geodesic/frames.h"

#include "geodesica/geodesic/refine/estimate.h"
#include "geodesica/geodesic/starts/starts.h"

namespace geodesica {
namespace {

/// After so many halvings, a corner of the path is an eighth of what it was.
constexpr int smoothing_rounds = 3;
constexpr Index marks_a_frame = 3;
constexpr Index fewest_marks = 32;
/// The first round's marks are even in the latent space, and the second's in the output.
constexpr int marking_rounds = 2;

LineShape shape_of(const Matrix& nodes, const RowVector& scale) {
  const Matrix steps = differences(nodes) * scale.cwiseInverse().asDiagonal();
  LineShape shape{steps.rowwise().norm(), Eigen::ArrayXd::Zero(nodes.rows())};
  for (Index i = 1; i < steps.rows(); ++i) {
    if (shape.extents[i - 1] > 0 && shape.extents[i] > 0)
      shape.turns[i] = (steps.row(i) / shape.extents[i] - steps.row(i - 1) / shape.extents[i - 1]).norm();
  }
  return shape;
}

/// The smooth curve through a path's nodes, on which the solver has checked its length. Beside a narrow cost, only the
/// path itself is known to be safe.
Matrix smooth_curve(const SolverContext& context, const Path& path) {
  if (context.hints().has_narrow_costs) return path.points;
  Matrix curve = without_straight_nodes(path.points, context.scale());
  for (int round = 0; round < smoothing_rounds; ++round)
    curve = subdivide(curve, shape_of(curve, context.scale()), context.tuning());
  return curve;
}

/// The points of a curve at some places, which count its nodes.
Matrix points_at(const Matrix& curve, const Matrix& places) {
  Matrix points(places.size(), curve.cols());
  for (Index k = 0; k < places.size(); ++k) {
    const Index i = std::clamp<Index>(static_cast<Index>(places(k, 0)), 0, curve.rows() - 2);
    const double share = places(k, 0) - static_cast<double>(i);
    points.row(k) = share < 1 ? RowVector(curve.row(i) + share * (curve.row(i + 1) - curve.row(i))) : curve.row(i + 1);
  }
  return points;
}

}  // namespace

Matrix even_frames(const SolverContext& context, std::span<const Path> paths, Index count) {
  if (count <= 2) return sample_paths(paths, count);
  const Index marks = std::max(marks_a_frame * count, fewest_marks);
  std::vector<Matrix> curves;
  std::vector<Matrix> places;
  for (const Path& path : paths) {
    const Matrix& curve = curves.emplace_back(smooth_curve(context, path));
    const Vector numbers = Vector::LinSpaced(curve.rows(), 0, static_cast<double>(curve.rows() - 1));
    places.push_back(equal_steps(numbers, shape_of(curve, context.scale()).extents, marks));
  }
  for (int round = 1; round <= marking_rounds; ++round) {
    std::vector<Polyline> lines;
    for (size_t i = 0; i < paths.size(); ++i) lines.push_back({.nodes = points_at(curves[i], places[i])});
    measure_all(context.outputs().bare(), lines);
    for (size_t i = 0; i < paths.size(); ++i)
      places[i] = equal_steps(places[i], lines[i].energies.cwiseSqrt(), round < marking_rounds ? marks : count - 1);
  }
  Matrix points(std::ssize(paths) * count, context.dim());
  for (Index i = 0; i < std::ssize(paths); ++i) points.middleRows(i * count, count) = points_at(curves[i], places[i]);
  return points;
}

}  // namespace geodesica
