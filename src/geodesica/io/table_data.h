#pragma once

#include "geodesica/io/data_file.h"
#include "geodesica/io/table.h"

namespace geodesica::io {

/// The rows, labels and schema of a table, with one note on all that was chosen unasked. Rows are float32, unless they
/// are to be `exact` or a column lies too far from 0 for that.
[[nodiscard]] Data table_data(const Table& table, const TableColumns& wanted, bool exact = false);
[[nodiscard]] Data parse_data(std::string_view text, const TableColumns& wanted, bool exact = false);

/// A table whose rows are to be written again, with some cells changed.
struct CellTable {
  Table table;
  Matrix cells;                ///< Of the expected columns, as `Schema` defines them, with all their digits.
  std::vector<Index> columns;  ///< Where each of those is in the table.
  Diagnostics faults;          ///< The first cells that could not be read. All such are infinite.
};
[[nodiscard]] CellTable table_cells(Table table, const TableColumns& wanted);
[[nodiscard]] CellTable parse_cells(std::string_view text, const TableColumns& wanted);

struct Points {
  Array array;
  Schema schema;
  Diagnostics notes;
};

/// The same for a table of points, which has no labels, and in which a column that counts the rows is a coordinate.
[[nodiscard]] Points table_points(const Table& table, const TableColumns& wanted = {});
[[nodiscard]] Points parse_points(std::string_view text, const TableColumns& wanted = {});
/// A .npy file or a text table, told apart by content. Throws InputError, with the file's name, for anything
/// unreadable, empty or not finite.
[[nodiscard]] Points read_point_file(const Path& path, const Schema& expected = {});

}  // namespace geodesica::io
