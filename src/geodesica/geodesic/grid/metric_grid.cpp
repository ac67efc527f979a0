#include "geodesica/geodesic/grid/metric_grid.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "geodesica/core/indices.h"
#include "geodesica/core/watchdog.h"

namespace geodesica {
namespace {

using Corner = Eigen::Array3i;

/// Corner `bits` of the unit cell.
Corner unit_corner(int bits) { return {bits & 1, bits >> 1 & 1, bits >> 2 & 1}; }

/// Replaces each key by its rank among the different ones, and gives those.
std::vector<Index> number(std::vector<Index>& keys) {
  Watchdog::check();
  std::vector<Index> different = keys;
  std::ranges::stable_sort(different);
  different.erase(std::ranges::unique(different).begin(), different.end());
  for (Index& key : keys) key = std::ranges::lower_bound(different, key) - different.begin();
  return different;
}

}  // namespace

MetricGrid::MetricGrid(const Metric& metric, const Box& box, Index side, Index rim)
    : box_(box.padded(static_cast<double>(rim) / static_cast<double>(side))), side_(side + 2 * rim), rim_(rim) {
  const auto count = static_cast<int>(side_);
  for (int i = 0; i < count * count * (dim() == 3 ? count : 1); ++i)
    cells_.push_back({{i % count, i / count % count, i / count / count}});
  measure(metric, 0);
}

void MetricGrid::split(const Metric& metric, const std::vector<Index>& parents) {
  const Index first = std::ssize(cells_);
  for (const Index parent : parents) {
    cells_[parent].children = static_cast<std::int32_t>(cells_.size());
    for (int bits = 0; bits < corner_count(); ++bits)
      cells_.push_back({2 * cells_[parent].corner + unit_corner(bits), cells_[parent].level + 1});
  }
  measure(metric, first);
}

// Corners and chords that cells share are measured once. A few thousand cells at a time keep the time limit.
void MetricGrid::measure(const Metric& metric, Index first) {
  constexpr Index block = 16384;
  const Index width = (side_ << cells_[first].level) + 1;
  for (; first < std::ssize(cells_); first += block) {
    std::vector<Index> corners;
    for (const Cell& cell : std::span(cells_).subspan(first, std::min(block, std::ssize(cells_) - first))) {
      for (int bits = 0; bits < corner_count(); ++bits) {
        const Corner corner = cell.corner + unit_corner(bits);
        corners.push_back(corner[0] + width * (corner[1] + width * corner[2]));
      }
    }
    const std::vector<Index> corner_keys = number(corners);
    const Index count = std::ssize(corner_keys);
    Matrix points(count, dim());
    for (Index row = 0; const Index key : corner_keys) {
      const Eigen::Array<Index, 3, 1> corner(key % width, key / width % width, key / width / width);
      points.row(row++) = point(corner.cast<double>() * cells_[first].size());
    }
    std::vector<Index> chords;
    for (size_t cell = 0; cell < corners.size(); cell += corner_count()) {
      for (int k = 0; k < corner_count(); ++k) {
        for (int l = 0; l < k; ++l) chords.push_back(corners[cell + k] * count + corners[cell + l]);
      }
    }
    std::vector<Link> links;
    for (const Index key : number(chords)) links.push_back({key % count, key / count});
    const Vector energies = metric.link_energies(points, links);
    for (const Index chord : chords) chords_.push_back(energies[chord]);
  }
}

std::vector<Index> MetricGrid::leaves() const {
  std::vector<Index> found;
  std::vector<Index> open = index_range(0, side_ * side_ * (dim() == 3 ? side_ : 1));
  while (!open.empty()) {
    const Index cell = open.back();
    open.pop_back();
    if (cells_[cell].children == 0) found.push_back(cell);
    for (int k = 0; cells_[cell].children > 0 && k < corner_count(); ++k) open.push_back(cells_[cell].children + k);
  }
  return found;
}

bool MetricGrid::in_rim(const Cell& cell) const {
  const auto corner = cell.corner.head(dim());
  return corner.minCoeff() < rim_ << cell.level || corner.maxCoeff() >= (side_ - rim_) << cell.level;
}

const double* MetricGrid::chords_of(Index cell) const {
  return &chords_[cell * corner_count() * (corner_count() - 1) / 2];
}

Eigen::Matrix3d MetricGrid::tensor(Index cell) const {
  Eigen::Matrix3d sums = Eigen::Matrix3d::Zero();
  Eigen::Array3d lengths = Eigen::Array3d::Zero();
  const double* chord = chords_of(cell);
  for (int k = 0; k < corner_count(); ++k) {
    for (int l = 0; l < k; ++l, ++chord) {
      const Eigen::Array3d step = (unit_corner(k) - unit_corner(l)).cast<double>();
      const int axes = std::popcount(static_cast<unsigned>(k ^ l));
      if (axes == 1) sums.diagonal().array() += *chord * step;
      if (axes == 1) lengths += 2 * std::sqrt(*chord) / corner_count() * step;
      if (axes != 2) continue;
      // The squares of a face's diagonals differ by 4·M_ij.
      sums += *chord / 2 * step.matrix() * step.matrix().transpose();
      sums.diagonal().array() -= *chord / 2 * step.square();
    }
  }
  // Along each axis the cell gets its edges' mean length. Their mean square would overstate a wall that cuts a corner.
  const Eigen::Vector3d factors = lengths / sums.diagonal().array().max(1e-300).sqrt();
  return factors.asDiagonal() * sums * factors.asDiagonal();
}

MetricGrid::Place MetricGrid::place(ConstRowView point) const {
  Place place = Place::Zero();
  for (Index axis = 0; axis < dim(); ++axis)
    place[axis] = (point[axis] - box_.low[axis]) / (box_.high[axis] - box_.low[axis]) * static_cast<double>(side_);
  return place;
}

RowVector MetricGrid::point(const Place& place) const {
  RowVector point = box_.low;
  for (Index axis = 0; axis < dim(); ++axis)
    point[axis] += place[axis] / static_cast<double>(side_) * (box_.high[axis] - box_.low[axis]);
  return point;
}

bool MetricGrid::holds(const Place& place) const {
  return (place >= 0).all() && (place < static_cast<double>(side_)).all();
}

Index MetricGrid::leaf_at(const Place& place) const {
  // The bits after the point choose the children, from the highest on.
  constexpr int depth = 16;
  const Corner bits = (place * (1 << depth)).cast<int>();
  const int z = dim() == 3 ? bits[2] : 0;
  Index index = (bits[0] >> depth) + side_ * ((bits[1] >> depth) + side_ * (z >> depth));
  for (int shift = depth - 1; cells_[index].children > 0; --shift)
    index = cells_[index].children + (bits[0] >> shift & 1) + 2 * (bits[1] >> shift & 1) + 4 * (z >> shift & 1);
  return index;
}

// For weights w that sum to 0, ‖Σ w_k·image_k‖² = −Σ_{l<k} w_k·w_l·chord²_kl.
template <int corners>
double MetricGrid::length_in(Index cell, const Place& from, const Place& to) const {
  const double scale = 1 << cells_[cell].level;
  // The weights of both ends, side by side.
  std::array<Eigen::Array2d, corners> ends;
  ends[0] = Eigen::Array2d(-1, 1);
#pragma GCC unroll 3
  for (int axis = 0; axis < (corners == 4 ? 2 : 3); ++axis) {
    const Eigen::Array2d t = Eigen::Array2d(from[axis], to[axis]) * scale - cells_[cell].corner[axis];
    const int filled = 1 << axis;
#pragma GCC unroll 4
    for (int k = 0; k < filled; ++k) ends[k] -= ends[k + filled] = ends[k] * t;
  }
  std::array<double, corners> w{};
  double square = 0;
  const double* chord = &chords_[cell * (corners * (corners - 1) / 2)];
#pragma GCC unroll 8
  for (int k = 0; k < corners; ++k) {
    w[k] = ends[k].sum();
    double row = 0;
#pragma GCC unroll 8
    for (int l = 0; l < k; ++l) row += w[l] * *chord++;
    square -= w[k] * row;
  }
  // The chords of a steered metric fit no flat space exactly.
  return std::sqrt(std::abs(square));
}

double MetricGrid::length(const Place& from, const Place& to, double largest) const {
  Place step = to - from;
  if (dim() == 2) step[2] = 0;
  const Place sides = (step > 0).cast<double>();
  const Place paces = (step != 0).select(step.inverse(), 0);
  const Place never = (step == 0).cast<double>();
  constexpr double nudge = 1e-9;
  double length = 0;
  for (double done = 0; done < 1 - nudge;) {
    const Index leaf = leaf_at(from + (done + nudge) * step);
    const Place exits = ((cells_[leaf].corner.cast<double>() + sides) * cells_[leaf].size() - from) * paces + never;
    const double next = std::clamp(exits.minCoeff(), done + nudge, 1.0);
    const Place entry = from + done * step;
    const Place exit = from + next * step;
    if (cells_[leaf].size() <= largest)
      length += dim() == 2 ? length_in<4>(leaf, entry, exit) : length_in<8>(leaf, entry, exit);
    done = next;
  }
  return length;
}

}  // namespace geodesica
