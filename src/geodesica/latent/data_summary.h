#pragma once

#include "geodesica/latent/space.h"

namespace geodesica::latent {

/// Whether the outputs are so few columns that they are summarized, and changed, one by one.
[[nodiscard]] bool has_few_columns(const Space& space);

/// The space's own, or nameless columns of numbers.
[[nodiscard]] io::Schema schema_of_table(const Space& space);

/// The least and the greatest of each value, as two rows.
[[nodiscard]] Matrix extent_of(const io::Dataset& rows);

/// What later commands need to know of the rows that the codes stand for. A missing value is NaN.
[[nodiscard]] io::Settings summary_of(const Space& space, const io::Dataset& rows);

}  // namespace geodesica::latent
