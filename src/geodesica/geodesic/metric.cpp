#include "geodesica/geodesic/metric.h"

#include <algorithm>
#include <cmath>
#include "geodesica/core/points.h"

namespace geodesica {

void Polyline::record(Index segment, double energy) {
  energies[segment] = energy;
  if (tether.size() > 0) energy += tether[segment];
  if (balances) weights[segment] = energy > 0 ? 1 / std::sqrt(energy) : 0;
}

Matrix Metric::apply(ConstMatrixView points, ConstMatrixView vectors) const {
  const Matrix all = tensors(points);
  Matrix result(points.rows(), dim());
  for (Index i = 0; i < points.rows(); ++i) result.row(i) = vectors.row(i).lazyProduct(tensor_at(all, i));
  return result;
}

Vector Metric::link_energies(ConstMatrixView points, std::span<const Link> links) const {
  std::vector<Polyline> lines(links.size());
  for (size_t i = 0; i < links.size(); ++i) lines[i].nodes = points({links[i].from, links[i].to}, Eigen::all);
  measure_all(*this, lines);
  Vector energies(lines.size());
  std::ranges::transform(lines, energies.data(), [](const Polyline& line) { return line.energies[0]; });
  return energies;
}

Eigen::Map<const Matrix> tensor_at(const Matrix& tensors, Index row) {
  const Index dim = std::lround(std::sqrt(tensors.cols()));
  return {tensors.row(row).data(), dim, dim};
}

Matrix chords_between(const Metric& metric, ConstMatrixView a, ConstMatrixView b) {
  std::vector<Link> links;
  links.reserve(a.rows() * b.rows());
  for (Index j = 0; j < b.rows(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) links.push_back({i, a.rows() + j});
  }
  return metric.link_energies(stack_rows(a, b), links).cwiseSqrt().reshaped(a.rows(), b.rows());
}

void measure_all(const Metric& metric, std::span<Polyline> lines) {
  std::vector<Polyline*> pointers(lines.size());
  std::ranges::transform(lines, pointers.begin(), [](Polyline& line) { return &line; });
  metric.measure(pointers);
}

}  // namespace geodesica
