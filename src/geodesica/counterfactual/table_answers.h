#pragma once

#include "geodesica/counterfactual/counterfactual.h"

namespace geodesica::counterfactual {

/// Fills in `results`, which hold the given rows and the status `time_limit`, until the watchdog ends that.
void answer_table(const Space& space, const AmbientMetric& metric, const Matrix& rows, const Decision& decision,
                  const CounterfactualOptions& options, std::span<Counterfactual> results);

}  // namespace geodesica::counterfactual
