#pragma once

#include "geodesica/io/sparse_rows.h"
#include "geodesica/io/table.h"

// The parts of an AnnData object (Virshup et al.), whether they come from a .h5ad file or from Python.

namespace geodesica::io {

/// A row for each cell and a column for each gene. Its entries are streamed, so that only those of the chosen genes
/// are ever held.
struct Layer {
  Shape shape;
  std::function<void(const EntrySink&)> visit;
  std::vector<std::string> genes;
  std::vector<bool> variable;  ///< The column `highly_variable` of `var`; empty if there is none.
};

struct Annotated {
  /// The names that `layer` takes: "X", those in `layers`, "raw" if there is one, and "obsm/KEY". A layer that is
  /// itself called X or raw is "layers/X" or "layers/raw".
  std::vector<std::string> layers;
  std::function<Layer(const std::string& name)> layer;
  std::vector<std::string> cells;
  /// The names that `column` takes: those of `obs`.
  std::vector<std::string> columns;
  /// Categories are texts, even if they spell numbers; a missing one is empty.
  std::function<Cells(const std::string& name)> column;
  /// The genes that the object's own `var` marks as highly variable. They count for "raw" too.
  std::vector<std::string> marked;
};

struct CellOptions {
  enum class Values : std::uint8_t {
    counts,     ///< Others are refused.
    as_counts,  ///< Others get a note.
    any,
    told,  ///< The values tell. Those that are no counts are refused only if another layer has some.
  };
  std::string layer;  ///< If it is empty, the expected one, or else "X".
  std::vector<std::string> covariates;
  /// How many of the most variable genes are kept. With 0, those that `var` marks, or else `usual_genes`.
  Index genes = 0;
  Values values = Values::counts;
  CellSource expected;  ///< That of a model which is to encode the cells.

  static constexpr Index usual_genes = 1000;
};

/// The name under which `Annotated` lists an entry of `layers`.
[[nodiscard]] inline std::string layer_name(const std::string& key) {
  return key == "X" || key == "raw" ? "layers/" + key : key;
}

/// Sparse rows with the names of their genes and cells. Of `options`, the labels, the classes, and the columns that are
/// ignored, kept or expected count. Errors leave out the file's name.
[[nodiscard]] Data annotated_data(const Annotated& source, const DataOptions& options, const CellOptions& wanted);

/// Streams the entries that are not 0.
void visit_entries(const Dataset& rows, const EntrySink& take);

}  // namespace geodesica::io
