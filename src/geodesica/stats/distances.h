#pragma once

#include <filesystem>

#include "geodesica/manifold/manifold.h"

namespace geodesica {

struct DistanceOptions {
  SolverOptions solver;
  /// Takes the manifold's rough distances. Their status is `rough`, and their error is measured on a sample.
  bool fast = false;
  /// Computes only part `shard`, from 0, of `shards`; the other entries stay NaN.
  Index shard = 0;
  Index shards = 1;
  /// A folder for the state of the job. The same job goes on from there, also after a time limit.
  std::filesystem::path checkpoint;
};

struct Distances {
  Matrix values;
  Vector errors;               ///< For each row, the largest error as a share of its distance. Rough ones have none.
  std::vector<Status> status;  ///< Of each entry, row after row.
  Vector sampled_errors;       ///< Of rough distances: signed shares, against solved ones.
  std::string job;             ///< The same for all shards of one job.
  double fingerprint = 0;      ///< Of the metric; it differs between processors by rounding only.
  Index shard = 0;
  Index shards = 1;

  /// Whether the time limit has left entries unfinished, so that the checkpoint is still needed.
  [[nodiscard]] bool is_cut_short() const;

  /// A folder in the format of docs/formats.md.
  void save(const std::filesystem::path& folder) const;
  /// Opens such a folder.
  [[nodiscard]] static Distances load(const std::filesystem::path& folder);
  /// Throws what `save` would for this name.
  static void require_output(const std::filesystem::path& folder);
};

/// Between all points; the matrix is exactly symmetric.
[[nodiscard]] Distances distances(const Manifold& manifold, const Matrix& points, const DistanceOptions& options = {});
/// From each of `a` to each of `b`.
[[nodiscard]] Distances distances(const Manifold& manifold, const Matrix& a, const Matrix& b,
                                  const DistanceOptions& options = {});

/// The whole matrix from `count` shards, which `fetch` gives one at a time. Throws InputError unless they are all the
/// shards of one job.
[[nodiscard]] Distances merge_shards(Index count, const std::function<Distances(Index)>& fetch);
/// The same from their folders.
[[nodiscard]] Distances merge_shards(const std::vector<std::filesystem::path>& folders);

}  // namespace geodesica
