#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/io/table.h"

namespace geodesica::io {

/// Appends the values that stand for a column, in the given `rows`, to `covariates`. All are 0 at the reference: the
/// commonest category, or the mean of numbers. Gives a remark that names it.
[[nodiscard]] std::string add_covariate(const Cells& column, const std::vector<Index>& rows, FloatMatrix& covariates);

}  // namespace geodesica::io
