// The lengths of a polyline on a table, and their derivatives: four segments at a time, one in each lane.

#include <algorithm>

#include "geodesica/geodesic/grid/metric_table.h"

namespace geodesica {
namespace {

using Lanes = Eigen::Array4f;
constexpr int lane_count = 4;

struct Planar {
  Lanes x;
  Lanes y;

  [[nodiscard]] Lanes dot(const Planar& v) const { return x * v.x + y * v.y; }
  [[nodiscard]] Lanes cross(const Planar& v) const { return x * v.y - y * v.x; }
};

/// A symmetric 2 × 2 matrix for each lane. It is filled with one column for each lane, as the table has them, and then
/// turned into one for each entry.
struct Symmetric {
  Eigen::Matrix4f entries;

  void turn() { entries.transposeInPlace(); }
  [[nodiscard]] Planar times(const Planar& v) const {
    const auto e = entries.array();
    return {e.col(0) * v.x + e.col(1) * v.y, e.col(1) * v.x + e.col(2) * v.y};
  }
};

/// The segments from `first` on. Lanes past the end repeat the last one.
class Segments {
 public:
  Segments(std::span<const MetricTable::Place> nodes, std::span<const int> samples, size_t first, float side)
      : side_(side) {
    const auto lanes = [&](const auto& value) {
      const auto at = [&](size_t k) { return value(std::min(first + k, samples.size() - 1)); };
      return Lanes(at(0), at(1), at(2), at(3));
    };
    counts_ = lanes([&](size_t i) { return static_cast<float>(samples[i]); });
    start_ = {lanes([&](size_t i) { return nodes[i].x(); }), lanes([&](size_t i) { return nodes[i].y(); })};
    share = counts_.inverse();
    step = {(lanes([&](size_t i) { return nodes[i + 1].x(); }) - start_.x) * share,
            (lanes([&](size_t i) { return nodes[i + 1].y(); }) - start_.y) * share};
  }

  /// The middle of one piece of each segment, in the table.
  struct Sample {
    Lanes counts;  ///< 1, or 0 for a segment with fewer pieces, which repeats its last.
    Lanes along;   ///< The share of the segment.
    Eigen::Array4i column;
    Eigen::Array4i row;
    Lanes right;
    Lanes up;
  };
  [[nodiscard]] int most_pieces() const { return static_cast<int>(counts_.maxCoeff()); }
  [[nodiscard]] Sample sample(int piece) const {
    const auto number = static_cast<float>(piece);
    const Lanes steps = (counts_ - 1).min(number) + 0.5F;
    // These forms of min and max turn NaN into a bound.
    const auto cell = [&](const Lanes& place) -> Lanes {
      return Lanes::Constant(side_ - 1.001F).min(Lanes::Zero().max(place * side_ - 0.5F));
    };
    const Lanes x = cell(start_.x + steps * step.x);
    const Lanes y = cell(start_.y + steps * step.y);
    const Eigen::Array4i column = x.cast<int>();
    const Eigen::Array4i row = y.cast<int>();
    return {(counts_ - number).min(1).max(0), steps * share,        column, row,
            x - column.cast<float>(),         y - row.cast<float>()};
  }

  Lanes share;  ///< Of one piece.
  Planar step;

 private:
  Lanes counts_;
  Planar start_;
  float side_;
};

}  // namespace

[[gnu::flatten]] void MetricTable::measure(std::span<const Place> nodes, std::span<const int> samples,
                                           std::span<float> lengths) const {
  for (size_t first = 0; first < samples.size(); first += lane_count) {
    const Segments segments(nodes, samples, first, side_);
    Lanes sum = Lanes::Zero();
    for (int piece = 0, pieces = segments.most_pieces(); piece < pieces; ++piece) {
      const Segments::Sample at = segments.sample(piece);
      Symmetric root;
#pragma GCC unroll 4
      for (int k = 0; k < lane_count; ++k) {
        const Lanes* const near = &roots_[at.row[k] * columns_ + at.column[k]];
        const Lanes below = near[0] + at.right[k] * (near[1] - near[0]);
        const Lanes above = near[columns_] + at.right[k] * (near[columns_ + 1] - near[columns_]);
        root.entries.col(k) = below + at.up[k] * (above - below);
      }
      root.turn();
      const Planar u = root.times(segments.step);
      sum += at.counts * u.dot(u).sqrt();
    }
    for (size_t k = 0; k < lane_count && first + k < samples.size(); ++k)
      lengths[first + k] = sum[static_cast<Index>(k)];
  }
}

// A piece has the length f = ‖u‖, with u = R(x)·step. An offset o across it moves x, and a turn w adds w·normal to the
// step. Then f_ij = (u × u_i)·(u × u_j) / f³ + u·u_ij / f. Second differences of the table stand in for the second
// derivatives of R, and smooth over the kinks of its first ones.
[[gnu::flatten]] void MetricTable::differentiate(std::span<const Place> nodes, std::span<const int> samples,
                                                 std::span<Derivatives> out) const {
  for (size_t first = 0; first < samples.size(); first += lane_count) {
    const Segments segments(nodes, samples, first, side_);
    const Planar& step = segments.step;
    const Lanes inverse_extent = (step.dot(step) + 1e-30F).rsqrt();
    const Planar normal{-step.y * inverse_extent, step.x * inverse_extent};
    const Planar across{normal.x * side_, normal.y * side_};
    const Lanes across_xx = across.x * across.x;
    const Lanes across_xy = 2 * across.x * across.y;
    const Lanes across_yy = across.y * across.y;
    Eigen::Array<float, lane_count, 7> sums = Eigen::Array<float, lane_count, 7>::Zero();
    for (int piece = 0, pieces = segments.most_pieces(); piece < pieces; ++piece) {
      const Segments::Sample at = segments.sample(piece);
      const auto nearest = [&](const Eigen::Array4i& low, const Lanes& rest) -> Eigen::Array4i {
        return (low.cast<float>() + rest + 0.5F).max(1).min(side_ - 2).cast<int>();
      };
      const Eigen::Array4i column = nearest(at.column, at.right);
      const Eigen::Array4i row = nearest(at.row, at.up);
      Symmetric root;
      Symmetric along_x;
      Symmetric along_y;
      Symmetric bend;
#pragma GCC unroll 4
      for (int k = 0; k < lane_count; ++k) {
        const Lanes* const near = &roots_[at.row[k] * columns_ + at.column[k]];
        const Lanes* const middle = &roots_[row[k] * columns_ + column[k]];
        const Lanes below = near[1] - near[0];
        const Lanes xy = near[columns_ + 1] - near[columns_] - below;
        const Lanes rise = near[columns_] - near[0] + at.right[k] * xy;
        const Lanes xx = middle[-1] + middle[1] - 2 * middle[0];
        const Lanes yy = middle[-columns_] + middle[columns_] - 2 * middle[0];
        root.entries.col(k) = near[0] + at.right[k] * below + at.up[k] * rise;
        along_x.entries.col(k) = below + at.up[k] * xy + (at.right[k] - 0.5F) * xx;
        along_y.entries.col(k) = rise + (at.up[k] - 0.5F) * yy;
        bend.entries.col(k) = across_xx[k] * xx + across_xy[k] * xy + across_yy[k] * yy;
      }
      root.turn();
      along_x.turn();
      along_y.turn();
      bend.turn();
      const Planar u = root.times(step);
      const Lanes inverse = (u.dot(u) + 1e-30F).rsqrt();
      const Planar unit{u.x * inverse * at.counts, u.y * inverse * at.counts};
      const Planar u_x = along_x.times(step);
      const Planar u_y = along_y.times(step);
      const Lanes offset = across.x * unit.cross(u_x) + across.y * unit.cross(u_y);
      const Lanes turn = segments.share * unit.cross(root.times(normal));
      const Lanes oo = offset * offset * inverse + unit.dot(bend.times(step));
      const Lanes ow = offset * turn * inverse + segments.share * (across.x * unit.dot(along_x.times(normal)) +
                                                                   across.y * unit.dot(along_y.times(normal)));
      const Lanes ww = turn * turn * inverse;
      const Planar push{side_ * unit.dot(u_x), side_ * unit.dot(u_y)};
      const Planar pull = root.times({segments.share * unit.x, segments.share * unit.y});
      const Lanes& t = at.along;
      const Lanes s = 1 - t;
      sums.col(0) += s * push.x - pull.x;
      sums.col(1) += s * push.y - pull.y;
      sums.col(2) += t * push.x + pull.x;
      sums.col(3) += t * push.y + pull.y;
      sums.col(4) += s * (s * oo - 2 * ow) + ww;
      sums.col(5) += s * t * oo + (s - t) * ow - ww;
      sums.col(6) += t * (t * oo + 2 * ow) + ww;
    }
    for (Index k = 0; k < lane_count && first + k < samples.size(); ++k)
      out[first + k] = {
          {Place(sums(k, 0), sums(k, 1)), Place(sums(k, 2), sums(k, 3))}, sums(k, 4), sums(k, 5), sums(k, 6)};
  }
}

}  // namespace geodesica
