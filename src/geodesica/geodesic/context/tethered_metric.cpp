#include "geodesica/geodesic/context/tethered_metric.h"

#include <utility>

#include "geodesica/core/indices.h"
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

double usual_factor(const Metric& metric, const Metric& plain, const CodeRegion& region) {
  const Matrix codes = region.sample.topRows(std::min(region.sample.rows(), chord_codes));
  const Matrix points = stack_rows(codes, codes + 0.01 * (codes.colwise().reverse() - codes));
  std::vector<Link> links;
  for (Index i = 0; i < codes.rows(); ++i) links.push_back({i, codes.rows() + i});
  return median(nan_to(1, metric.link_energies(points, links).cwiseQuotient(plain.link_energies(points, links))));
}

Vector TetheredMetric::tether_energies(const Matrix& nodes) const {
  return strength_() * precision_.norms(differences(nodes)).cwiseAbs2();
}

void TetheredMetric::measure(std::span<Polyline* const> lines) const {
  const double strength = strength_();
  // The steps of several lines share one reading of the precision's factors.
  const Index groups = std::min<Index>(ceil_div(std::ssize(lines), 4), 4 * Index{thread_count()});
  const auto group = [&](Index g) {
    const Index first = g * std::ssize(lines) / groups;
    return lines.subspan(first, (g + 1) * std::ssize(lines) / groups - first);
  };
  std::vector<Matrix> lowered(groups);
  parallel_for(groups, [&](Index g) {
    Index rows = 0;
    for (const Polyline* line : group(g)) rows += line->segments();
    Matrix steps(rows, dim());
    for (Index row = 0; const Polyline* line : group(g)) {
      const Index count = line->segments();
      steps.middleRows(std::exchange(row, row + count), count) =
          line->nodes.bottomRows(count) - line->nodes.topRows(count);
    }
    lowered[g] = precision_.lower(steps);
    for (Index row = 0; Polyline * line : group(g)) {
      line->tether.resize(line->segments());
      for (double& energy : line->tether) {
        energy = std::max(strength * lowered[g].row(row).dot(steps.row(row)), 0.0);
        ++row;
      }
    }
  });
  bare_.measure(lines);
  parallel_for(groups, [&](Index g) {
    for (Index row = 0; Polyline * line : group(g)) {
      line->energies += line->tether;
      for (Index k = 0; k < line->weights.size(); ++k) {
        const auto pull = 2 * strength * line->weights[k] * lowered[g].row(row + k);
        line->gradient.row(k) -= pull;
        line->gradient.row(k + 1) += pull;
      }
      row += line->segments();
    }
  });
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
