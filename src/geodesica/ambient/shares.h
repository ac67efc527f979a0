#pragma once

#include "geodesica/ambient/ambient_metric.h"
#include "geodesica/ambient/term_data.h"

namespace geodesica::ambient {

/// How many times its Euclidean length a step between neighbouring points of the data counts on average, under each of
/// these fitted terms alone at a weight of 1. `base` has the rest of the metric. Empty if the data has no such steps.
[[nodiscard]] Vector mean_stretches(const io::Settings& base, std::span<const io::Settings> terms,
                                    const TermData& term_data);

}  // namespace geodesica::ambient
