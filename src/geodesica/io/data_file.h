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

/// A column of the cells' annotations that a model is given beside their values.
struct Covariate {
  /// How many values stand for it.
  [[nodiscard]] Index width() const { return batches.empty() ? 1 : std::ssize(batches) - 1; }

  std::string name;
  std::vector<std::string> batches;  ///< None for a number. The first is all 0s, and each other has a 1 of its own.
  double mean = 0;                   ///< A number is taken less this, over the `deviation`.
  double deviation = 1;
};

/// Where in an AnnData object a model's rows are.
struct CellSource {
  std::string layer;  ///< Empty for other data.
  std::vector<Covariate> covariates;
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
  CellSource source;
  bool holds_counts = false;  ///< For cells, whether their values are counts, or are to be taken as such.
};

/// Data in any form of docs/files.md. A .npy or idx file is mapped into memory. Errors name the file.
[[nodiscard]] Data read_data(const Path& path, const DataOptions& options = {});

}  // namespace geodesica::io
