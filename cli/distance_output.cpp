#include "cli/distance_output.h"

#include <fmt/ranges.h>

#include "geodesica/core/indices.h"
#include "geodesica/core/quantile.h"

namespace geodesica::cli {
namespace {

/// Any failure is worse than `rough`.
Status worst_of(std::span<const Status> all) {
  return std::ranges::max(all, {}, [](Status status) { return std::pair(is_failure(status), status); });
}

}  // namespace

Results describe(const Distances& distances) {
  if (const Vector& errors = distances.sampled_errors; errors.size() > 0) {
    Results results({"sampled_pairs", "median_error", "least_error", "largest_error", "status"});
    results.add({errors.size(), median(errors), errors.minCoeff(), errors.maxCoeff(), worst_of(distances.status)});
    return results;
  }
  Results results({"row", "relative_error", "status", "unconverged_columns"});
  const Index columns = distances.values.cols();
  for (Index row = 0; row < distances.values.rows(); ++row) {
    const auto status = std::span(distances.status).subspan(row * columns, columns);
    std::vector<Index> failed = index_range(0, columns);
    std::erase_if(failed, [&](Index column) { return !is_failure(status[column]); });
    results.add({row, distances.errors[row], worst_of(status), fmt::format("{}", fmt::join(failed, " "))});
  }
  return results;
}

}  // namespace geodesica::cli
