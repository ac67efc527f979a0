#include "geodesica/io/sparse.h"

#include <fmt/format.h>

#include "geodesica/core/error.h"

namespace geodesica::io {

void require_sparse_output(const Path& path) {
  if (extension(path) != ".mtx")
    throw InputError("{}: a graph is a Matrix Market file; end the name with .mtx", path.string());
  require_parent_folder(path);
}

void write_sparse(const Path& path, const IndexMatrix& columns, const Matrix& values) {
  require_sparse_output(path);
  std::string text = fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", values.rows(),
                                 (columns.array() >= 0).count());
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index k = 0; k < values.cols(); ++k) {
      if (columns(i, k) >= 0)
        fmt::format_to(std::back_inserter(text), "{} {} {}\n", i + 1, columns(i, k) + 1, values(i, k));
    }
  }
  write_file(path, {text});
}

}  // namespace geodesica::io
