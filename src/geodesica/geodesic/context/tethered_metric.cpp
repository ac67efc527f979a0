#include "geodesica/geodesic/context/tethered_metric.h"

#include "geodesica/core/parallel.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

/// All chords among this many codes give the variance within about 10%, which moves a path's length far less.
constexpr Index chord_codes = 48;
/// A squared chord counts as at most this many times the median, so that a code on a wall of σ does not set the scale.
/// That lowers the variance of a normal distribution by 6% in one dimension, and by 0.1% in two.
constexpr double longest_counted = 10;

}  // namespace

double decoded_variance(const Metric& metric, const CodeRegion& region) {
  const Matrix codes = region.sample.topRows(std::min(region.sample.rows(), chord_codes));
  std::vector<Link> links;
  for (Index i = 0; i < codes.rows(); ++i) {
    for (Index j = 0; j < i; ++j) links.push_back({j, i});
  }
  const Vector all = metric.link_energies(codes, links);
  std::vector<double> usable(all.begin(), all.end());
  std::erase_if(usable, [](double energy) { return !(energy > 0 && std::isfinite(energy)); });
  if (usable.empty()) return 0;
  const Eigen::Map<const Vector> energies(usable.data(), std::ssize(usable));
  return energies.cwiseMin(longest_counted * median(energies)).mean() / 2;
}

Vector TetheredMetric::tether_energies(const Matrix& nodes) const {
  return strength_() * precision_.norms(differences(nodes)).cwiseAbs2();
}

void TetheredMetric::measure(std::span<Polyline* const> lines) const {
  const double strength = strength_();
  std::vector<Matrix> lowered(lines.size());
  parallel_for(std::ssize(lines), [&](Index i) {
    const Matrix steps = differences(lines[i]->nodes);
    lowered[i] = strength * precision_.lower(steps);
    lines[i]->tether = lowered[i].cwiseProduct(steps).rowwise().sum().cwiseMax(0);
  });
  bare_.measure(lines);
  for (size_t i = 0; i < lines.size(); ++i) {
    Polyline& line = *lines[i];
    line.energies += line.tether;
    for (Index k = 0; k < line.weights.size(); ++k) {
      line.gradient.row(k) -= 2 * line.weights[k] * lowered[i].row(k);
      line.gradient.row(k + 1) += 2 * line.weights[k] * lowered[i].row(k);
    }
  }
}

Matrix TetheredMetric::tensors(ConstMatrixView points) const {
  const Matrix tether = strength_() / 2 * precision_.lower(Matrix::Identity(dim(), dim()));
  return bare_.tensors(points).rowwise() + (tether + tether.transpose()).reshaped().transpose();
}

Matrix TetheredMetric::apply(ConstMatrixView points, ConstMatrixView vectors) const {
  return bare_.apply(points, vectors) + strength_() * precision_.lower(vectors);
}

Vector TetheredMetric::link_energies(ConstMatrixView points, std::span<const Link> links) const {
  const double strength = strength_();
  Vector energies = bare_.link_energies(points, links);
  if (links.empty()) return energies;
  const Matrix whitened = precision_.whiten(points.rowwise() - points.row(0));
  for (Index i = 0; const Link& link : links)
    energies[i++] += strength * (whitened.row(link.to) - whitened.row(link.from)).squaredNorm();
  return energies;
}

}  // namespace geodesica
