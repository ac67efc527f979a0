#include "geodesica/geodesic/local/preconditioner.h"

namespace geodesica {

// A segment's chord gives only the pace along it. The pace across it is guessed to lie halfway to the whole line's, on
// a logarithmic scale, and not far below that: a shortest path runs along the directions that cost least.
Preconditioner::Preconditioner(const Vector& extents, const Vector& chords, double least_pace)
    : pivots_(chords.size() - 1) {
  const Eigen::ArrayXd spans = extents.array() + 1e-9 * extents.mean();
  const double usual = chords.sum() / extents.sum();
  springs_ = (usual * chords.array() / spans).sqrt().max(least_pace * usual) / spans;
  for (Index i = 0; i < pivots_.size(); ++i)
    pivots_[i] = springs_[i] + springs_[i + 1] - (i > 0 ? springs_[i] * (springs_[i] / pivots_[i - 1]) : 0);
}

Matrix Preconditioner::solve(Matrix gradient) const {
  Matrix& x = gradient;
  for (Index i = 1; i < x.rows(); ++i) x.row(i) += springs_[i] / pivots_[i - 1] * x.row(i - 1);
  for (Index i = x.rows() - 1; i >= 0; --i) {
    if (i + 1 < x.rows()) x.row(i) += springs_[i + 1] * x.row(i + 1);
    x.row(i) /= pivots_[i];
  }
  return gradient;
}

}  // namespace geodesica
