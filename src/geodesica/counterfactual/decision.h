#pragma once

#include <functional>

#include "geodesica/explain/classifier.h"
#include "geodesica/latent/space.h"

namespace geodesica {

/// A number for each of `rows`. A table's row is its cells, as `io::Schema` defines them, and any other its flat
/// values. `sources` has, for each, the number of the given row that it is a variant of. It is called on the caller's
/// thread, with large batches.
using RowScores = std::function<Vector(const Matrix& rows, const std::vector<Index>& sources)>;

/// The probability of one class.
struct Decision : RowScores {
  using RowScores::RowScores;

  /// If the classifier has a rule of its own, such as a higher threshold: 1 where that gives the class, and else 0.
  RowScores accepts;
  Diagnostics notes;  ///< On how the classifier was read.
};

/// Whether counterfactuals take the space's data as a table: flat rows of up to 256 columns that are no pictures.
[[nodiscard]] bool holds_table(const Space& space);

/// From an ONNX model, or from the folder of a `Classifier`. `target` is as for `find_entry`.
[[nodiscard]] Decision decision_of(const Space& space, const std::filesystem::path& classifier,
                                   const std::string& target);

/// `target` is the name of a class. A table's columns are matched by their names.
[[nodiscard]] Decision decision_of(const Space& space, const Classifier& classifier, const std::string& target);

}  // namespace geodesica
