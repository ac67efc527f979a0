#pragma once

#include "geodesica/models/generator.h"

// What training needs to know of a table's columns.

namespace geodesica::models {

/// The rows with each NaN replaced by the value at its place in `guesses`, which has as many rows, or one.
[[nodiscard]] io::Dataset filled_in(const io::Dataset& rows, const FloatMatrix& guesses);
/// Throws InputError if a column has no value, or an infinite one.
[[nodiscard]] io::Dataset filled_with_means(const io::Dataset& rows);

/// For each value, the variance of its column over the cells that are not missing. That of categories is the sum over
/// their 0s and 1s: the chance that two rows differ. Divided by its root, every column sets two random rows apart by
/// the same mean square, 2.
[[nodiscard]] RowVector column_variances(const Task& task);

/// For each value, in units of its scale: 1/12, the variance of rounding, if it is a whole number in every row. No
/// noise can be less. Without that bound, a column of 1s and 2s would be worth a latent of its own.
[[nodiscard]] RowVector rounding_variances(const Task& task);

/// Whether the columns may each have a unit of their own.
[[nodiscard]] bool has_own_units(const Task& task);
/// Whether a third or more of the columns that vary would hardly count in a path's length.
[[nodiscard]] bool drowns_columns(const RowVector& variances);

/// A note if some would, or if the columns were standardized for that reason.
[[nodiscard]] Diagnostics notes_on_scales(const Task& task);

}  // namespace geodesica::models
