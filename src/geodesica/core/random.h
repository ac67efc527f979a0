#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "geodesica/core/indices.h"
#include "geodesica/core/matrix.h"

namespace geodesica {

/// A seeded stream (SplitMix64; Steele, Lea and Flood, 2014). The standard distributions differ between
/// libraries, so they would not give the same bytes everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log1p(-uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  Matrix normals(Index rows, Index columns) {
    Matrix values(rows, columns);
    for (Index i = 0; i < values.size(); ++i) values.data()[i] = normal();
    return values;
  }

  /// An independent stream, for one of many jobs.
  [[nodiscard]] Random fork(std::uint64_t job) const { return Random(Random(Random(state_).bits() + job).bits()); }

  /// In [0, count).
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  /// The same entries in a random order.
  std::vector<Index> shuffled(std::vector<Index> entries) {
    for (Index i = std::ssize(entries); i > 1; --i) std::swap(entries[i - 1], entries[below(i)]);
    return entries;
  }

  /// `count` different indices below `end`, or all of them, in a random order.
  std::vector<Index> choose(Index count, Index end) {
    std::vector<Index> indices = shuffled(index_range(0, end));
    indices.resize(std::min(count, end));
    return indices;
  }

  void fill_normal(float* out, Index count) {
    for (Index i = 0; i < count; ++i) out[i] = static_cast<float>(normal());
  }

 private:
  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace geodesica
