#pragma once

#include "geodesica/core/diagnostic.h"
#include "geodesica/core/matrix.h"

// The one rule that tells what a classifier's outputs are.

namespace geodesica::ambient {

/// Random rows of that many values, from small to huge. On some of them, logits leave the range from 0 to 1.
[[nodiscard]] FloatMatrix score_probes(Index size);

/// From the outputs for those rows: true if all lie from 0 to 1, and false for logits. Throws InputError for labels.
[[nodiscard]] bool are_probabilities(const FloatMatrix& outputs);

/// Says what was found.
[[nodiscard]] Diagnostic note_on_scores(bool probabilities, Index count);

}  // namespace geodesica::ambient
