#pragma once

#include "geodesica/io/data_file.h"

// Networks run in float32, which keeps 7 digits. So a column that lies far from 0 for its spread is centred in float64.

namespace geodesica::io {

/// What to subtract from a column: its mean, or 0 if float32 holds it well. Missing values are NaN.
[[nodiscard]] double origin_of(const Vector& column);

/// The rows as the networks of a model with that schema take them.
[[nodiscard]] Dataset centered(const Dataset& rows, const Schema& schema);

/// Data to train on. Its schema gets an `origin` if a column needs one, and its rows then lack that.
[[nodiscard]] Data centered(Data data);

}  // namespace geodesica::io
