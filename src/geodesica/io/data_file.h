#pragma once

#include <string>
#include <vector>

#include "geodesica/core/diagnostic.h"
#include "geodesica/io/dataset.h"
#include "geodesica/io/table_columns.h"

namespace geodesica::io {

struct DataOptions {
  Path labels;  ///< A file that replaces the data's own labels.
  TableColumns columns;
  std::vector<std::string> classes;  ///< If there are any, only rows with these labels are kept.
  Index image_size = 0;              ///< If not 0, the pictures of a folder are resized to a square with this side.
  bool exact = false;                ///< Whether text is float64 even if float32 would do.
};

struct Data {
  Dataset rows;
  std::vector<std::string> labels;  ///< None, or one for each row.
  Diagnostics notes;                ///< On choices that the user should know of.
  bool pictures = false;            ///< Whether the rows are from picture files, with 255 for white.
  Schema schema;                    ///< The columns of a table that has a header, or is read with categories.
  std::vector<std::string> names;   ///< None, or one for each row.
  /// None, or a row for each: what changes the data and should not change the codes, such as its batch. The space's
  /// decoder is that for a row of zeros.
  FloatMatrix covariates;
  /// For cells, the sum of each one's counts, with those of genes that were left out. A model of counts then has size
  /// factors.
  Vector depths;
  std::vector<std::string> ids;  ///< None, or a table's row names. Unlike `names`, a space does not store them.
};

/// Data in any form of docs/files.md. A .npy or idx file is mapped into memory. Errors name the file.
[[nodiscard]] Data read_data(const Path& path, const DataOptions& options = {});

}  // namespace geodesica::io
