#include "geodesica/geodesic/tensor_field.h"

#include <algorithm>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/watchdog.h"

namespace geodesica {
namespace {

constexpr Index batch_values = Index{1} << 22;

/// A line is sampled at its nodes and midpoints; for a gradient, also a step to each side of them on each axis.
Index stencil_size(const Polyline& line) { return line.weights.size() > 0 ? 1 + 2 * line.nodes.cols() : 1; }
Index sample_count(const Polyline& line) { return (2 * line.segments() + 1) * stencil_size(line); }

void place_samples(const Polyline& line, Eigen::Ref<Matrix> points) {
  const Index stencil = stencil_size(line);
  for (Index s = 0; s <= 2 * line.segments(); ++s) {
    auto around = points.middleRows(s * stencil, stencil);
    around.rowwise() = (line.nodes.row(s / 2) + line.nodes.row((s + 1) / 2)) / 2;
    const Index segment = std::min(s / 2, line.segments() - 1);
    const double reach = (line.nodes.row(segment + 1) - line.nodes.row(segment)).norm();
    for (Index axis = 0; 2 * axis + 1 < stencil; ++axis) {
      const double step = 1e-4 * reach + 1e-9 * std::abs(around(0, axis)) + 1e-100;
      around(1 + 2 * axis, axis) += step;
      around(2 + 2 * axis, axis) -= step;
    }
  }
}

void integrate(Polyline& line, const Matrix& points, const Matrix& tensors, Index first) {
  constexpr std::array simpson{1.0 / 6, 4.0 / 6, 1.0 / 6};
  const Index dim = line.nodes.cols();
  const Index stencil = stencil_size(line);
  line.energies.resize(line.segments());
  line.gradient.setZero(stencil > 1 ? line.nodes.rows() : 0, dim);
  RowVector step(dim);
  RowVector lowered(dim);
  RowVector slope(dim);
  Matrix length_gradient(2, dim);
  const auto squared_speed = [&](Index sample) {
    lowered = step.lazyProduct(tensor_at(tensors, sample));
    return lowered.dot(step);
  };
  for (Index i = 0; i < line.segments(); ++i) {
    step = line.nodes.row(i + 1) - line.nodes.row(i);
    double length = 0;
    length_gradient.setZero();
    for (Index k = 0; k < 3; ++k) {
      const Index at = first + (2 * i + k) * stencil;
      for (Index axis = 0; 2 * axis + 1 < stencil; ++axis) {
        const Index up = at + 1 + 2 * axis;
        slope[axis] = (squared_speed(up) - squared_speed(up + 1)) / (points(up, axis) - points(up + 1, axis));
        if (!std::isfinite(slope[axis])) slope[axis] = 0;  // The point lies on the edge of the domain.
      }
      const double speed = std::sqrt(squared_speed(at));
      length += simpson[k] * speed;
      if (stencil == 1 || speed == 0) continue;
      const double t = static_cast<double>(k) / 2;
      length_gradient.row(0) += simpson[k] / speed * ((1 - t) / 2 * slope - lowered);
      length_gradient.row(1) += simpson[k] / speed * (t / 2 * slope + lowered);
    }
    line.record(i, length * length);
    if (stencil > 1) line.gradient.middleRows(i, 2) += 2 * length * line.weights[i] * length_gradient;
  }
}

}  // namespace

void TensorField::measure(std::span<Polyline* const> lines) const {
  while (!lines.empty()) {
    Watchdog::check();
    std::vector<Index> firsts{0};
    while (firsts.size() <= lines.size() && firsts.back() * dim_ * dim_ < batch_values) {
      firsts.push_back(firsts.back() + sample_count(*lines[firsts.size() - 1]));
    }
    const Index count = std::ssize(firsts) - 1;
    Matrix points(firsts.back(), dim_);
    for (Index i = 0; i < count; ++i) place_samples(*lines[i], points.middleRows(firsts[i], firsts[i + 1] - firsts[i]));
    const Matrix values = tensors(points);
    parallel_for(count, [&](Index i) { integrate(*lines[i], points, values, firsts[i]); });
    lines = lines.subspan(count);
  }
}

Matrix TensorField::tensors(ConstMatrixView points) const {
  Matrix values = tensors_(points);
  if (values.rows() != points.rows() || values.cols() != dim_ * dim_) {
    throw InputError("the tensor field gave ({}, {}) values for {} points; give {} for each", values.rows(),
                     values.cols(), points.rows(), dim_ * dim_);
  }
  return values;
}

}  // namespace geodesica
