#pragma once

#include "geodesica/flows/parts.h"

namespace geodesica::flows {

struct Trained {
  TrainingReport report;
  Index seen_rows = 0;  ///< By all steps of the run.
};

/// Gives `parts` its networks and examples. All rows are usable. If it `is_brief`, the observation is summarized by a
/// few statistics.
[[nodiscard]] Trained train(const io::Dataset& x, const io::Dataset& given, Parts& parts, const FlowOptions& options,
                            bool is_brief);

}  // namespace geodesica::flows
