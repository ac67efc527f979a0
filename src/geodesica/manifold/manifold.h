#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "geodesica/core/progress.h"
#include "geodesica/manifold/path.h"

namespace geodesica {

enum class Start : std::uint8_t {
  automatic,  ///< A grid in two and three dimensions. In more, the straight line, and others on a sign of valleys.
  roadmap,    ///< The same, but the other starts are always tried.
  straight,   ///< Only the straight line: the result is the geodesic beside it.
};

struct SolverOptions {
  /// A result has converged once error <= tolerance * its length.
  double tolerance = 0.01;
  /// In seconds, for the whole call. Results that it cuts short differ from run to run, and those that it leaves no
  /// time for are NaN.
  double time_limit = std::numeric_limits<double>::infinity();
  Start start = Start::automatic;
  Progress progress;
};

/// One result a row, each with an estimate of its error and with how its solver ended.
template <class Values>
struct Estimates {
  Values values;
  Vector errors;
  std::vector<Status> status;
};
using Scalars = Estimates<Vector>;
using Rows = Estimates<Matrix>;

/// The shortest paths from one centre to many points.
struct Spokes {
  Matrix components;  ///< Each path's first velocity, as long as the path, in the manifold's frame at the centre.
  Scalars lengths;
};

/// Fixed points, seen from a centre that moves. Each call may start from the paths of the one before.
class Fan {
 public:
  virtual ~Fan() = default;
  /// The paths from `center` to each of the points.
  [[nodiscard]] virtual Spokes from(const RowVector& center) = 0;
};

/// Coordinates around a centre that are cheap to compute. There, they agree with components in the manifold's frame.
class Chart {
 public:
  virtual ~Chart() = default;
  /// NaN for coordinates that stand for no point.
  [[nodiscard]] virtual Matrix points(ConstMatrixView coordinates) const = 0;
  /// The inverse of `points`.
  [[nodiscard]] virtual Matrix coordinates(ConstMatrixView points) const = 0;
  /// The logarithm of the volume for a unit of coordinate volume; −∞ where the chart covers points a second time.
  [[nodiscard]] virtual Vector log_volumes(ConstMatrixView coordinates) const = 0;
};

/// For each point, the nearest others, from the nearest on.
struct NeighborGraph {
  IndexMatrix indices;  ///< −1 where the time limit left a point without candidates.
  Matrix distances;
  Matrix errors;
  std::vector<Status> status;  ///< Row after row.
};

/// A Riemannian manifold. Points and tangent vectors are rows, and row i of one argument goes with row i of the
/// others. The other rows change no result by more than the tolerance. Arguments that are not points or tangent vectors
/// of this manifold, and options out of range, throw InputError. Calls come from one thread at a time.
class Manifold {
 public:
  virtual ~Manifold() = default;

  /// The number of independent directions at a point.
  [[nodiscard]] virtual Index dim() const = 0;
  /// The values in a point or a vector: more than `dim` for a surface such as the sphere.
  [[nodiscard]] virtual Index coordinates() const { return dim(); }

  /// Throws InputError, starting with `name`, unless each row is a point.
  virtual void require(ConstMatrixView points, std::string_view name) const;

  /// The matrix of the inner product at each point, as (points, coordinates²).
  [[nodiscard]] virtual Matrix tensors(ConstMatrixView points) const = 0;
  /// The inner product uᵀ·M·v of two tangent vectors at each point.
  [[nodiscard]] virtual Vector inner(ConstMatrixView points, ConstMatrixView u, ConstMatrixView v) const = 0;
  /// An orthonormal basis of the tangent space at one point, (dim, coordinates).
  [[nodiscard]] virtual Matrix frame(const RowVector& point) const = 0;
  /// The logarithm of the volume for a unit of coordinate volume: ½·log det M.
  [[nodiscard]] virtual Vector log_volume(ConstMatrixView points) const = 0;

  /// The shortest path from each row of `from` to the same row of `to`.
  [[nodiscard]] virtual std::vector<Path> paths(ConstMatrixView from, ConstMatrixView to,
                                                const SolverOptions& options = {}) const = 0;
  /// The same, each from the first guess `initial[i]`: a polyline of two or more points, whose ends are moved to the
  /// pair's. The result is the geodesic beside it; `Start::roadmap` tries the usual starts too. A closed form needs
  /// none.
  [[nodiscard]] virtual std::vector<Path> paths_beside(ConstMatrixView from, ConstMatrixView to,
                                                       std::span<const Matrix> initial,
                                                       const SolverOptions& options = {}) const;
  /// The lengths of the shortest paths.
  [[nodiscard]] virtual Scalars distance(ConstMatrixView from, ConstMatrixView to,
                                         const SolverOptions& options = {}) const;

  /// Where the geodesic with that velocity is after unit time. The error is a distance.
  [[nodiscard]] virtual Rows exp(ConstMatrixView points, ConstMatrixView vectors,
                                 const SolverOptions& options = {}) const = 0;
  /// The velocity of the shortest path. The error is the distance by which its `exp` misses `to`.
  [[nodiscard]] virtual Rows log(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options = {}) const = 0;
  /// Vectors at `from`, carried parallel along the shortest path.
  [[nodiscard]] virtual Rows transport(ConstMatrixView from, ConstMatrixView to, ConstMatrixView vectors,
                                       const SolverOptions& options = {}) const = 0;
  /// The Gaussian curvature. Throws InputError unless `dim` is 2.
  [[nodiscard]] virtual Scalars curvature(ConstMatrixView points, const SolverOptions& options = {}) const = 0;

  /// `count` points on each path, one path after the other, between which the output changes at an even pace. `count`
  /// is at least 2.
  [[nodiscard]] virtual Matrix frames(std::span<const Path> paths, Index count) const {
    return sample_paths(paths, count);
  }

  /// A `Fan` of these points. It refers to the manifold, and must not outlive it. This and the following have generic
  /// versions, which a manifold may replace by faster ones.
  [[nodiscard]] virtual std::unique_ptr<Fan> fan(Matrix points, const SolverOptions& options = {}) const;
  /// A `Chart` around the centre. It must not outlive the manifold either.
  [[nodiscard]] virtual std::unique_ptr<Chart> chart(const RowVector& center) const;
  /// From each of `a` to each of `b`, quickly and with no bound on the error.
  [[nodiscard]] virtual Matrix rough_distances(ConstMatrixView a, ConstMatrixView b) const;
  /// What no distance from each of `a` to each of `b` is under, if that is much quicker still; else an empty matrix.
  [[nodiscard]] virtual Matrix least_distances(ConstMatrixView /*a*/, ConstMatrixView /*b*/) const { return {}; }
  /// Whether formulas give all results, so that rough distances are exact.
  [[nodiscard]] virtual bool is_closed_form() const { return false; }
  /// Whether it is Euclidean space in its usual coordinates, in which a mean is an average.
  [[nodiscard]] virtual bool is_euclidean() const { return false; }
  /// For each point, the `count` others that are nearest by the length of the shortest path.
  [[nodiscard]] virtual NeighborGraph neighbors(ConstMatrixView points, Index count,
                                                const SolverOptions& options = {}) const;

 protected:
  void require_neighbors(ConstMatrixView points, Index count, const SolverOptions& options) const;
  void require_pairs(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options) const;
  void require_curves(std::span<const Matrix> curves, Index pairs) const;
  void require_vectors(ConstMatrixView points, ConstMatrixView vectors) const;
  void require_surface() const;
};

/// Throws InputError for options out of range.
void validate(const SolverOptions& options);

/// Each pair's shortest path that passes through all `waypoints` in their order.
[[nodiscard]] std::vector<Path> paths_via(const Manifold& manifold, ConstMatrixView from, ConstMatrixView waypoints,
                                          ConstMatrixView to, const SolverOptions& options = {});

}  // namespace geodesica
