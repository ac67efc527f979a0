#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "geodesica/core/progress.h"
#include "geodesica/manifold/path.h"

namespace geodesica {

enum class Start : std::uint8_t {
  automatic,  ///< The roadmap up to 8 dimensions, and above that where the straight line crosses a wall.
  roadmap,    ///< The roadmap in any dimension, if there are codes.
  straight,   ///< Only the straight line: the result is the geodesic beside it.
};

struct SolverOptions {
  /// A result has converged once error <= tolerance * its length.
  double tolerance = 0.01;
  /// In seconds, for the whole batch. Results that it cuts short differ from run to run.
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

/// A Riemannian manifold. Points and tangent vectors are rows, and row i of one argument goes with row i of the
/// others. No result depends on the other rows. Arguments that are not points or tangent vectors of this manifold,
/// and options out of range, throw InputError. Calls come from one thread at a time.
class Manifold {
 public:
  virtual ~Manifold() = default;

  [[nodiscard]] virtual Index dim() const = 0;
  /// The values in a point or a vector: more than `dim` for a surface such as the sphere.
  [[nodiscard]] virtual Index coordinates() const { return dim(); }

  /// Throws InputError, starting with `name`, unless each row is a point.
  virtual void require(ConstMatrixView points, std::string_view name) const;

  /// The matrix of the inner product at each point, as (points, coordinates²).
  [[nodiscard]] virtual Matrix tensors(ConstMatrixView points) const = 0;
  [[nodiscard]] virtual Vector inner(ConstMatrixView points, ConstMatrixView u, ConstMatrixView v) const = 0;
  /// An orthonormal basis of the tangent space at one point, (dim, coordinates).
  [[nodiscard]] virtual Matrix frame(const RowVector& point) const = 0;
  /// The logarithm of the volume for a unit of coordinate volume: ½·log det M.
  [[nodiscard]] virtual Vector log_volume(ConstMatrixView points) const = 0;

  [[nodiscard]] virtual std::vector<Path> paths(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options = {}) const = 0;
  [[nodiscard]] virtual Scalars distance(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options = {}) const;

  /// Where the geodesic with that velocity is after unit time. The error is a distance.
  [[nodiscard]] virtual Rows exp(ConstMatrixView points, ConstMatrixView vectors, const SolverOptions& options = {}) const = 0;
  /// The velocity of the shortest path. The error is the distance by which its `exp` misses `to`.
  [[nodiscard]] virtual Rows log(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options = {}) const = 0;
  /// Vectors at `from`, carried parallel along the shortest path.
  [[nodiscard]] virtual Rows transport(ConstMatrixView from, ConstMatrixView to, ConstMatrixView vectors, const SolverOptions& options = {}) const = 0;
  /// The Gaussian curvature. Throws InputError unless `dim` is 2.
  [[nodiscard]] virtual Scalars curvature(ConstMatrixView points, const SolverOptions& options = {}) const = 0;

 protected:
  void require_pairs(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options) const;
  void require_vectors(ConstMatrixView points, ConstMatrixView vectors) const;
  void require_surface() const;
};

/// Throws InputError for options out of range.
void validate(const SolverOptions& options);

/// Each pair's shortest path that passes through all `waypoints` in their order.
[[nodiscard]] std::vector<Path> paths_via(const Manifold& manifold, ConstMatrixView from, ConstMatrixView waypoints, ConstMatrixView to,
                                          const SolverOptions& options = {});

}  // namespace geodesica
