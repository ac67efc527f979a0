#pragma once

#include "geodesica/io/data_file.h"

// Matrix Market text (Boisvert, Pozo and Remington, 1996), alone or in a 10x folder. `exact` is as for `gather_sparse`.
// Errors leave out the name that was given.

namespace geodesica::io {

[[nodiscard]] bool is_matrix_market(std::string_view bytes);
/// Whether the name ends with .mtx or .mtx.gz.
[[nodiscard]] bool names_matrix_market(const Path& path);

/// Its rows are the points, unless a comment shows that Cell Ranger wrote it with the cells as columns.
[[nodiscard]] Data parse_matrix_market(std::string_view bytes, bool exact);

/// The same from a file, which is never in memory as a whole. If it is named PREFIXmatrix.mtx, then any lists
/// PREFIXbarcodes.tsv and PREFIXfeatures.tsv (or genes.tsv) beside it tell which side the cells are on, and
/// name the columns.
[[nodiscard]] Data read_matrix_market(const Path& file, const TableColumns& wanted, bool exact);

/// The Matrix Market file of a 10x folder, or an empty path if the folder holds none.
[[nodiscard]] Path find_matrix_market(const Path& folder);

}  // namespace geodesica::io
