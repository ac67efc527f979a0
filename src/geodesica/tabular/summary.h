#pragma once

#include "geodesica/tabular/laws.h"

// What a space knows of its table in place of the rows.

namespace geodesica::tabular {

/// Adds the columns' profiles and the laws.
void summarize(const Sample& sample, io::Settings& summary);

/// Throws InputError if they do not fit the schema.
[[nodiscard]] std::vector<ColumnProfile> stored_columns(const io::Schema& schema, const io::Settings& summary);

[[nodiscard]] std::vector<Law> stored_laws(const Sample& sample, const io::Settings& summary);

}  // namespace geodesica::tabular
