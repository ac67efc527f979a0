#include "geodesica/flows/components.h"

#include "geodesica/core/algebra.h"
#include "geodesica/fitting/pca.h"

namespace geodesica::flows {

using namespace net;

Value signal_and_noise(const Value& x, const Matrix& some, Index channels) {
  const auto count = static_cast<double>(some.rows());
  const RowVector middle = some.colwise().mean();
  const Matrix centered = some.rowwise() - middle;
  const RowVector spread = (centered.colwise().squaredNorm() / count).cwiseSqrt();
  const RowVector least = (1e-3 * spread).cwiseMax(1e-6 * middle.cwiseAbs()).cwiseMax(1e-12);
  // Unit noise has no eigenvalue much above this edge (Marchenko and Pastur, 1967).
  const double edge = 1.1 * std::pow(1 + std::sqrt(static_cast<double>(some.cols()) / count), 2);
  const Index most = std::clamp<Index>(std::min(some.rows() / 25, some.cols() / 3), 1, 48);

  // As in factor analysis, each round measures the columns in the noise that the last one left.
  RowVector noise = spread.cwiseMax(least);
  Matrix axes;
  for (int round = 0;; ++round) {
    const Matrix scaled = centered.array().rowwise() / noise.array();
    const fitting::PrincipalComponents found =
        fitting::principal_components(io::Dataset::of(scaled.cast<float>()), most, 0, 3);
    axes = found.axes.topRows(std::max<Index>((found.variances.array() > edge).count(), 1));
    if (round == 2) break;
    const Matrix left = scaled - product(product(scaled, axes.transpose()), axes);
    noise = noise.cwiseProduct((left.colwise().squaredNorm() / count).cwiseSqrt()).cwiseMax(least);
  }

  const Value scaled = (x - as_values(middle)) * as_values(noise.cwiseInverse());
  const Value scores = dense(scaled, as_constant(axes), true);
  const Value left = scaled - dense(scores, as_constant(axes));
  const Value energy = squared_norm(left) + scalar(1e-6);
  const Index pairs = x->size - channels;
  const Value correlation = total(slice(left, 0, 0, pairs) * slice(left, 0, channels, pairs)) / energy;
  return concatenate({scores, map(Function::log, energy), correlation}, 0);
}

}  // namespace geodesica::flows
