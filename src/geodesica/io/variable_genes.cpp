#include "geodesica/io/variable_genes.h"

#include <algorithm>
#include <array>

#include "geodesica/core/quantile.h"

namespace geodesica::io {

Vector excess_dispersions(const Layer& layer, const Totals& totals) {
  const auto cells = static_cast<double>(layer.shape[0]);
  const double depth = std::max(median(totals.cells), 1.0);
  Eigen::ArrayXd means = Eigen::ArrayXd::Zero(layer.shape[1]);
  Eigen::ArrayXd squares = means;
  layer.visit([&](Index cell, Index gene, double count) {
    const double value = count > 0 ? count * depth / totals.cells[cell] : 0;
    means[gene] += value / cells;
    squares[gene] += value * value / cells;
  });
  const Eigen::ArrayXd dispersions = ((squares - means.square()) / means * cells / (cells - 1)).log();
  const Eigen::ArrayXd levels = means.log1p() - means.log1p().minCoeff();

  constexpr Index bin_count = 20;
  std::array<std::vector<Index>, bin_count> bins;
  const double width = std::max(levels.maxCoeff(), 1e-12) / bin_count;
  for (Index gene = 0; gene < means.size(); ++gene) {
    if (std::isfinite(dispersions[gene]))
      bins.at(std::min(static_cast<Index>(levels[gene] / width), bin_count - 1)).push_back(gene);
  }
  Vector scores = Vector::Constant(means.size(), -HUGE_VAL);
  for (const std::vector<Index>& genes : bins) {
    if (genes.empty()) continue;
    const Eigen::ArrayXd excess = dispersions(genes) - dispersions(genes).mean();
    const double deviation =
        std::sqrt(excess.square().sum() / static_cast<double>(std::max<Index>(excess.size() - 1, 1)));
    // A gene with no other to compare with counts as one deviation above.
    for (Index i = 0; const Index gene : genes) scores[gene] = deviation > 0 ? excess[i++] / deviation : 1;
  }
  return scores;
}

Vector plain_variances(const Layer& layer, const Totals& totals) {
  const auto cells = static_cast<double>(layer.shape[0]);
  Vector squares = Vector::Zero(totals.genes.size());
  layer.visit([&](Index /*cell*/, Index gene, double value) { squares[gene] += value * value; });
  return squares / cells - (totals.genes / cells).cwiseAbs2();
}

}  // namespace geodesica::io
