#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/io/file.h"

namespace geodesica::io {

/// Writes a square matrix in the Matrix Market format. Row i has `values(i, k)` in the column `columns(i, k)`,
/// unless that is −1.
void write_sparse(const Path& path, const IndexMatrix& columns, const Matrix& values);

/// Throws what `write_sparse` would for this name.
void require_sparse_output(const Path& path);

}  // namespace geodesica::io
