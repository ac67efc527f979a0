#include "cli/distance_output.h"

#include <fmt/ranges.h>

#include "geodesica/core/indices.h"
#include "geodesica/core/quantile.h"

namespace geodesica::cli {

Results describe(const Distances& distances) {
  if (const Vector& errors = distances.sampled_errors; errors.size() > 0) {
    Results results({"sampled_pairs", "median_error", "least_error", "largest_error", "status"});
    results.add(
        {errors.size(), median(errors), errors.minCoeff(), errors.maxCoeff(), std::ranges::max(distances.status)});
    return results;
  }
  Results results({"row", "relative_error", "status", "unconverged_columns"});
  const Index columns = distances.values.cols();
  for (Index row = 0; row < distances.values.rows(); ++row) {
    const auto status = std::span(distances.status).subspan(row * columns, columns);
    std::vector<Index> failed = index_range(0, columns);
    std::erase_if(failed, [&](Index column) { return status[column] == Status::converged; });
    results.add({row, distances.errors[row], std::ranges::max(status), fmt::format("{}", fmt::join(failed, " "))});
  }
  return results;
}

}  // namespace geodesica::cli
