#pragma once

#include <cstdint>
#include <functional>

#include "geodesica/io/data_file.h"

namespace geodesica::io {

/// Where the stored values of sparse rows belong, as in SciPy's CSR layout.
struct SparsePattern {
  std::vector<Index> starts;              ///< Row i has the values from `starts[i]` up to `starts[i + 1]`.
  std::span<const std::int32_t> columns;  ///< One for each value.
  std::shared_ptr<const void> owner;      ///< Of the columns.

  [[nodiscard]] std::span<const std::int32_t> of(Index row) const {
    return columns.subspan(starts[row], starts[row + 1] - starts[row]);
  }
  /// Whether it places `count` values inside `shape`, with the columns of each row in strictly ascending order.
  [[nodiscard]] bool is_canonical(const Shape& shape, Index count) const;
  [[nodiscard]] std::shared_ptr<const SparsePattern> select(std::span<const Index> rows) const;
};

/// Throws InputError for a shape that is empty or past the limit of sparse rows.
void require_sparse_shape(const Shape& shape);

/// Takes one entry of a matrix. Rows and columns count from 0.
using EntrySink = std::function<void(Index row, Index column, double value)>;

/// Sparse rows of float32, or of float64 if `exact`, from entries in any order. Those at one place are added up, as in
/// SciPy. `visit` is called twice, to count and to place them, so that they are never held in memory in their own
/// order. The one note is that of `describe_sparse`.
[[nodiscard]] Data gather_sparse(const Shape& shape, const std::function<void(const EntrySink&)>& visit, bool exact);

/// "a sparse matrix of 200 rows and 50 columns, 2% filled"
[[nodiscard]] std::string describe_sparse(const Dataset& rows);

}  // namespace geodesica::io
