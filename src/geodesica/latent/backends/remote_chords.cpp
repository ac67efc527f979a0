#include "geodesica/latent/backends/remote_chords.h"

#include <limits>
#include <unordered_map>

#include "geodesica/core/error.h"
#include "geodesica/core/watchdog.h"

namespace geodesica {

RemoteChords::RemoteChords(Forward forward, Index block_rows, double extent)
    : forward_(std::move(forward)), block_rows_(block_rows), extent_(extent) {
  if (block_rows < 2) throw InputError("the batch is {}; give 2 rows or more", block_rows);
}

// The stretches are laid end to end. The link from one to the next is measured too, and has no weight.
void RemoteChords::measure(std::span<Stretch> block, Index /*threads*/) const {
  Index rows = 0;
  for (const Stretch& stretch : block) rows += stretch.rows();
  Matrix points(rows, block[0].line->nodes.cols());
  for (Index row = 0; const Stretch& stretch : block) {
    Polyline& line = *stretch.line;
    points.middleRows(std::exchange(row, row + stretch.rows()), stretch.rows()) =
        line.nodes.middleRows(stretch.first, stretch.rows());
    if (line.rounding)
      line.rounding = (line.nodes.row(0).norm() + extent_) / (line.nodes.row(1) - line.nodes.row(0)).norm() *
                      std::numeric_limits<float>::epsilon();
  }
  const Pass pass = forward_(points, {}, block[0].wants_gradient());
  Vector weights = Vector::Zero(rows);
  for (Index row = 0; const Stretch& stretch : block) {
    for (Index segment = stretch.first; segment < stretch.last; ++segment, ++row) {
      stretch.line->record(segment, pass.energies[row]);
      if (stretch.wants_gradient()) weights[row] = stretch.line->weights[segment];
    }
    ++row;
  }
  if (!block[0].wants_gradient()) return;
  const Matrix gradient = pass.gradient(weights.head(rows - 1));
  if (gradient.rows() != rows || gradient.cols() != points.cols())
    throw InputError("the decoder's adjoint has the wrong shape; give one row of {} values for each point",
                     points.cols());
  for (Index row = 0; Stretch & stretch : block) {
    for (Index node = stretch.first; node <= stretch.last; ++node) stretch.set_gradient(node, gradient.row(row++));
  }
}

Vector RemoteChords::link_energies(ConstMatrixView points, std::span<const Link> links) const {
  Vector energies(links.size());
  for (Index first = 0, count = 0; first < energies.size(); first += count) {
    Watchdog::check();
    std::unordered_map<Index, Index> numbers;
    std::vector<Index> used;
    IndexMatrix ends(4 * block_rows_, 2);
    for (count = 0; first + count < energies.size() && count < ends.rows(); ++count) {
      const auto [from, to] = links[first + count];
      if (std::ssize(used) + (numbers.contains(from) ? 0 : 1) + (numbers.contains(to) ? 0 : 1) > block_rows_) break;
      for (Index side = 0; const Index point : {from, to}) {
        if (numbers.try_emplace(point, std::ssize(used)).second) used.push_back(point);
        ends(count, side++) = numbers[point];
      }
    }
    ends.conservativeResize(count, 2);
    energies.segment(first, count) = forward_(points(used, Eigen::all), ends, false).energies;
  }
  return energies;
}

}  // namespace geodesica
