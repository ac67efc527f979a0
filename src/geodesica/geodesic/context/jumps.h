#pragma once

#include "geodesica/geodesic/metric.h"

namespace geodesica {

/// Throws InputError if the outputs that `metric` measures change only in jumps between two or more codes, as behind a
/// quantizer. Derivatives cannot tell: a straight-through estimator reports a slope where there is none.
void require_no_jumps(const Metric& metric, const Matrix& codes);

/// Throws that InputError.
[[noreturn]] void refuse_jumps();

}  // namespace geodesica
