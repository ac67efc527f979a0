#pragma once

#include "geodesica/io/settings.h"
#include "geodesica/io/table.h"

namespace geodesica::io {

/// Texts and a few whole numbers are batches, and other numbers are standardized. Only the `rows` count.
[[nodiscard]] Covariate covariate_of(const Cells& column, const std::vector<Index>& rows);
/// Where the geometry is taken.
[[nodiscard]] std::string describe(const Covariate& covariate);
/// Appends its values in those rows. Throws InputError for a batch that it does not know.
void add_covariate(const Covariate& covariate, const Cells& column, const std::vector<Index>& rows,
                   FloatMatrix& covariates);

void store_source(Settings& manifest, const CellSource& source);
[[nodiscard]] CellSource stored_source(const Settings& manifest);

}  // namespace geodesica::io
