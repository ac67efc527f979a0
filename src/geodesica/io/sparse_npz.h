#pragma once

#include "geodesica/io/archive.h"
#include "geodesica/io/data_file.h"

// Sparse matrices as scipy.sparse.save_npz writes them. Errors leave out the file's name.

namespace geodesica::io {

/// Whether the arrays are the parts of a sparse matrix.
[[nodiscard]] bool holds_sparse(const Npz& file);

/// In any of the layouts CSR, CSC, COO, BSR and DIA. `exact` is as for `gather_sparse`.
[[nodiscard]] Data read_sparse_npz(const Npz& file, bool exact);

/// In the CSR layout, with flat rows.
void write_sparse_npz(const Path& path, const Dataset& rows);

}  // namespace geodesica::io
