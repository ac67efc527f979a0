#pragma once

#include <string>

#include "cli/arguments.h"
#include "geodesica/core/matrix.h"
#include "geodesica/io/schema.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica::cli {

/// Points of `dim` coordinates, from an array (n, dim) or, for one point, (dim).
[[nodiscard]] Matrix read_points(const std::string& file, Index dim, const io::Schema& expected = {});

/// Vectors for `count` points: one for each, or one for all.
[[nodiscard]] Matrix read_vectors(const std::string& file, Index count, Index dim);

/// The rows of `codes` that `option` names.
[[nodiscard]] Matrix pick_codes(const Matrix& codes, const std::vector<Index>& indices, std::string_view option);

struct Pairs {
  Matrix from;
  Matrix to;
};

/// The options --pairs, --from and --to.
class PairOptions {
 public:
  explicit PairOptions(Arguments& arguments);
  /// The file is an array (n, 2, dim), a table with one pair a row, or a table of two points.
  [[nodiscard]] Pairs read(const Matrix& codes, Index dim) const;

 private:
  std::string file_;
  std::vector<Index> from_;
  std::vector<Index> to_;
};

/// A curve for each of `count` pairs, from an array (count, points, dim) or a table with one curve a row. A single
/// curve, also (points, dim), serves for all.
[[nodiscard]] std::vector<Matrix> read_curves(const std::string& file, Index count, const Manifold& manifold);

[[nodiscard]] Vector read_weights(const std::string& file, Index count);

}  // namespace geodesica::cli
