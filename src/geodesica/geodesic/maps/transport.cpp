#include "geodesica/geodesic/maps/transport.h"

#include "geodesica/core/algebra.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

/// A segment costs a few decoder rows for each dimension.
constexpr Index max_carried_rows = 4096;

/// Row i says how the momentum at a changes as b moves along axis i of its frame, in a's frame. For an embedding
/// that is the matrix of inner products between the two frames.
Task<Matrix> overlap(Oracle& oracle, RowVector a, const TangentSpace& from, RowVector b, const TangentSpace& to,
                     double reach) {
  const Index dim = a.size();
  const Matrix axes = to.vectors(Matrix::Identity(dim, dim));
  // An axis that the metric nearly ignores is far too long to step along.
  const Vector sizes = (4 * (b - a).norm() / axes.rowwise().norm().array()).min(reach);
  std::vector<Polyline> lines;
  for (Index i = 0; i < 2 * dim; ++i) {
    lines.push_back({straight_line(a, b + (i < dim ? 1 : -1) * sizes[i % dim] * axes.row(i % dim), 1),
                     Vector::Constant(1, 0.5), true});
  }
  co_await oracle.measure(lines);
  Matrix slopes(dim, dim);
  for (Index i = 0; i < dim; ++i)
    slopes.row(i) = (lines[dim + i].gradient.row(0) - lines[i].gradient.row(0)) / (2 * sizes[i]);
  co_return from.covector_components(slopes);
}

Task<RowVector> carry_along(Oracle& oracle, Matrix nodes, double step, RowVector vector) {
  TangentSpace here = co_await TangentSpace::at(oracle, nodes.row(0));
  for (Index i = 1; i < nodes.rows() && vector.allFinite(); ++i) {
    TangentSpace next = co_await TangentSpace::at(oracle, nodes.row(i));
    const Matrix cosines = co_await overlap(oracle, nodes.row(i - 1), here, nodes.row(i), next, step / 20);
    if (!cosines.allFinite()) co_return undefined_answer(vector.size()).value;
    const Matrix rotation = product(symmetric_power(product(cosines, cosines.transpose()), -0.5, 1e-4), cosines);
    vector = next.vectors(product(here.components(vector), rotation.transpose()));
    here = std::move(next);
  }
  co_return vector;
}

}  // namespace

Task<Answer> parallel_transport(Oracle& oracle, const SolverCall& call, RowVector a, RowVector b, RowVector vector) {
  const Geodesic path = co_await directed_path(oracle, call, a, b);
  const TangentSpace start = co_await TangentSpace::at(oracle, a);
  const TangentSpace goal = co_await TangentSpace::at(oracle, b);
  if (is_undefined(path.status)) co_return undefined_answer(a.size(), path.status);
  if (!start.defined() || !goal.defined()) co_return undefined_answer(a.size());
  const double allowed = call.options.tolerance * start.norm(vector);

  // Below the resolution of float32, the vector stays as it is, as far as the metric does.
  Polyline line{.nodes = straight_line(a, b, 1), .rounding = 0};
  co_await oracle.measure(line);
  Answer answer{vector, start.norm(start.raise(goal.lower(vector) - start.lower(vector))), path.status};
  if (path.length() == 0 || (line.rounding > 1e-3 * call.options.tolerance && answer.error <= allowed))
    co_return answer;

  // Odd counts keep a node off a crease in the middle, where the tangent space is not defined.
  const Index first = std::clamp<Index>(path.steps.size() / 4, 6, 64) | 1;
  const Index most_segments = std::max(4 * first, std::min<Index>(max_carried_rows / a.size(), 1024));
  for (Index segments = first; segments <= most_segments; segments = 2 * segments + 1) {
    const RowVector carried = co_await carry_along(oracle, equal_steps(path.nodes, path.steps, segments),
                                                   path.length() / static_cast<double>(segments), vector);
    if (!carried.allFinite()) co_return undefined_answer(a.size());
    answer.error = segments == first
                       ? start.norm(vector)
                       : goal.norm(carried - answer.value) + std::abs(goal.norm(carried) - start.norm(vector));
    answer.value = carried;
    if (answer.error <= allowed) co_return answer;
  }
  answer.status = Status::iteration_limit;
  co_return answer;
}

}  // namespace geodesica
