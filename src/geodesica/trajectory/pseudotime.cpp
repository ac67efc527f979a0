#include "geodesica/trajectory/pseudotime.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/spelling.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/trajectory/progression.h"

namespace geodesica {
namespace {

/// Their mean is then known to a sixteenth of their spread.
constexpr Index most_roots = 256;

/// From each of `a` to each of `b`. They are few, and are measured even past a time limit.
Matrix squared_chords(const Manifold& manifold, const Matrix& a, const Matrix& b) {
  const Watchdog::Scope unwatched;
  const auto* const measured = dynamic_cast<const MetricManifold*>(&manifold);
  if (measured == nullptr) return manifold.rough_distances(a, b).cwiseAbs2();
  std::vector<Link> links;
  for (Index i = 0; i < a.rows() * b.rows(); ++i) links.push_back({i / b.rows(), a.rows() + i % b.rows()});
  return measured->metric().link_energies(stack_rows(a, b), links).reshaped<Eigen::RowMajor>(a.rows(), b.rows());
}

}  // namespace

void require_rows(const Matrix& codes, const std::vector<Index>& rows) {
  if (codes.rows() == 0) throw InputError("the space has no codes; import it with {}", option("codes"));
  if (rows.empty()) throw InputError("no code is chosen; give at least one");
  for (const Index row : rows) {
    if (row < 0 || row >= codes.rows())
      throw InputError("there is no code {}; choose one from 0 to {}", row, codes.rows() - 1);
  }
}

Index central_code(const Manifold& manifold, const Matrix& codes, const std::vector<Index>& rows) {
  require_rows(codes, rows);
  if (rows.size() == 1) return rows[0];
  const std::vector<Index> some = thin_out(rows, most_roots);
  const Matrix points = codes(some, Eigen::all);
  const Matrix squares = squared_chords(manifold, points, points);
  Vector sums = nan_to(0, squares).rowwise().sum();
  sums = squares.diagonal().array().isNaN().select(HUGE_VAL, sums);
  return some[std::ranges::min_element(sums) - sums.begin()];
}

Scalars pseudotime(const Manifold& manifold, const Matrix& codes, const std::vector<Index>& roots,
                   const SolverOptions& options, bool shortest) {
  require_rows(codes, roots);
  validate(options);
  const Vector unknown = Vector::Constant(codes.rows(), std::nan(""));
  Scalars times{unknown, unknown, std::vector(codes.rows(), Status::time_limit)};
  if (!shortest) {
    const Watchdog watchdog(options.time_limit, options.progress);
    in_time([&] {
      const Progression progression(manifold, codes, roots);
      times.values = progression.times(progression.nodes);
      times.errors = 0 * times.values;
      for (Index i = 0; i < codes.rows(); ++i)
        times.status[i] = std::isnan(times.values[i]) ? Status::not_found : Status::converged;
    });
  }
  if (!shortest || (roots.size() > 1 && Watchdog::expired())) return times;
  const Matrix root = codes.row(central_code(manifold, codes, roots)).replicate(codes.rows(), 1);
  return manifold.distance(root, codes, options);
}

std::vector<Index> late_codes(const Manifold& manifold, const Matrix& codes, Index root, const std::vector<Index>& rows,
                              Index count) {
  require_rows(codes, {root});
  require_rows(codes, rows);
  if (count < 1) throw InputError("{} paths are asked for; give 1 or more", count);
  if (std::ssize(rows) <= count) return rows;
  const Matrix squares = nan_to(0, squared_chords(manifold, codes.row(root), codes(rows, Eigen::all)));
  std::vector<Index> order = index_range(0, std::ssize(rows));
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return squares(0, k); });
  order.resize(std::max(count, std::ssize(rows) / 4));
  for (Index& place : order) place = rows[place];
  return thin_out(order, count);
}

}  // namespace geodesica
