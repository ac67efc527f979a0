#include "geodesica/manifold/curve.h"

#include <algorithm>

namespace geodesica {

Matrix straight_line(ConstRowView a, ConstRowView b, Index segments) {
  Matrix nodes(segments + 1, a.size());
  for (Index i = 0; i < segments; ++i)
    nodes.row(i) = a + static_cast<double>(i) / static_cast<double>(segments) * (b - a);
  nodes.row(segments) = b;
  return nodes;
}

Matrix equal_steps(ConstMatrixView nodes, const Vector& lengths, Index segments) {
  const Vector measure = lengths.allFinite() && lengths.sum() > 0 ? lengths : Vector::Ones(lengths.size());
  const double step = measure.sum() / static_cast<double>(segments);
  Matrix points(segments + 1, nodes.cols());
  points.row(0) = nodes.row(0);
  Index segment = 0;
  double offset = 0;
  for (Index i = 1; i < segments; ++i) {
    offset += step;
    while (offset > measure[segment] && segment + 1 < measure.size()) offset -= measure[segment++];
    points.row(i) = nodes.row(segment) + offset / measure[segment] * (nodes.row(segment + 1) - nodes.row(segment));
  }
  points.row(segments) = nodes.row(nodes.rows() - 1);
  return points;
}

Matrix fill_up(ConstMatrixView nodes, Index count) {
  Matrix filled(count, nodes.cols());
  const Index segments = nodes.rows() - 1;
  for (Index i = 0; i < segments; ++i) {
    const Index first = i * (count - 1) / segments;
    const Index parts = (i + 1) * (count - 1) / segments - first;
    for (Index k = 0; k < parts; ++k) {
      filled.row(first + k) =
          nodes.row(i) + static_cast<double>(k) / static_cast<double>(parts) * (nodes.row(i + 1) - nodes.row(i));
    }
  }
  filled.row(count - 1) = nodes.row(segments);
  return filled;
}

Matrix differences(ConstMatrixView nodes) {
  return nodes.bottomRows(nodes.rows() - 1) - nodes.topRows(nodes.rows() - 1);
}

}  // namespace geodesica
