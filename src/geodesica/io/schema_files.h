#pragma once

#include "geodesica/io/schema.h"
#include "geodesica/io/settings.h"

namespace geodesica::io {

/// Adds the schema to a manifest as the table `key`, unless it has no columns.
void store_schema(Settings& manifest, const std::string& key, const Schema& schema);
/// Throws InputError if a `width` is given, and its rows have another number of values.
[[nodiscard]] Schema stored_schema(const Settings& manifest, std::string_view key, std::optional<Index> width = {});

/// As `write_array`, but a text table gets the columns' names, and a category in place of its probabilities.
/// T is float or double.
template <class T>
void write_rows(const Path& path, const BasicArray<T>& values, const Schema& schema);

/// The same for rows of cells, in which a category is its position.
void write_cells(const Path& path, const Array& cells, const Schema& schema);

struct CellTable;
/// A text table with the rows `sources` of a given one and all its columns. `cells` replace those of the schema's.
void write_changed_rows(const Path& path, const CellTable& given, const Schema& schema,
                        const std::vector<Index>& sources, const Matrix& cells, const std::vector<std::string>& marks);

}  // namespace geodesica::io
