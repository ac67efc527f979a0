#include "cli/points.h"

#include "cli/data.h"
#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/io/file.h"

namespace geodesica::cli {

Matrix read_points(const std::string& file, Index dim, const io::Schema& expected) {
  Array array = read_numbers(file, expected);
  // NumPy writes one point as a column.
  if (array.shape == Shape{dim} || array.shape == Shape{dim, 1} || array.shape.empty()) {
    array.shape = {1, std::ssize(array.values)};
  }
  Matrix points = to_matrix(array);
  require_points(points, dim, file);
  return points;
}

Matrix read_vectors(const std::string& file, Index count, Index dim) {
  const Matrix vectors = read_points(file, dim);
  if (vectors.rows() != count && vectors.rows() != 1) {
    throw InputError("{}: {} vectors for {} points; give one for each, or one for all", file, vectors.rows(), count);
  }
  return vectors.replicate(count / vectors.rows(), 1);
}

PairOptions::PairOptions(Arguments& arguments) {
  arguments.optional("--pairs", file_, "Pairs of points, (n, 2, d)");
  arguments.optional("--from", from_,
                     "In place of --pairs: the code to start at, counted from 0; or a list, as in 4,7");
  arguments.optional("--to", to_, "The code to end at, or a list");
}

Pairs PairOptions::read(const Matrix& codes, Index dim) const {
  if (file_.empty() == (from_.empty() && to_.empty()) || from_.size() != to_.size()) {
    throw InputError("give either --pairs, or --from and --to with as many codes each");
  }
  if (file_.empty()) return {pick_codes(codes, from_, "--from"), pick_codes(codes, to_, "--to")};
  Array array = read_numbers(file_);
  if (array.shape == Shape{2, dim}) array.shape = {1, 2, dim};
  const Matrix rows = to_matrix(array);
  if (rows.cols() != 2 * dim || (array.shape.size() > 2 && array.shape[1] != 2)) {
    throw InputError(
        "{0}: shape {1}, but the space has {2} dimension(s); give an array (n, 2, {2}) or a table of {3} columns",
        file_, to_string(array.shape), dim, 2 * dim);
  }
  require_points(rows.leftCols(dim), dim, file_ + ": the starts");
  require_points(rows.rightCols(dim), dim, file_ + ": the ends");
  return {rows.leftCols(dim), rows.rightCols(dim)};
}

Matrix pick_codes(const Matrix& codes, const std::vector<Index>& indices, std::string_view option) {
  if (codes.rows() == 0)
    throw InputError("{}: the space has no codes; import it with --codes, or give points in a file", option);
  for (const Index index : indices) {
    if (index < 0 || index >= codes.rows()) {
      throw InputError("{}: there is no code {}; choose one from 0 to {}", option, index, codes.rows() - 1);
    }
  }
  return codes(indices, Eigen::all);
}

std::vector<Matrix> read_curves(const std::string& file, Index count, const Manifold& manifold) {
  const Index dim = manifold.coordinates();
  const Array array = read_numbers(file);
  Shape shape = array.shape;
  if (shape.size() == 2 && shape[1] == dim) shape.insert(shape.begin(), 1);
  if (shape.size() == 2 && shape[1] % dim == 0 && io::extension(file) != ".npy")
    shape = {shape[0], shape[1] / dim, dim};
  if (shape.size() != 3 || shape[1] < 2 || shape[2] != dim) {
    throw InputError("{0}: shape {1}; give curves (n, points, {2}) or one curve (points, {2}), with 2 points or more",
                     file, to_string(array.shape), dim);
  }
  if (shape[0] != count && shape[0] != 1)
    throw InputError("{}: {} curves for {} pair(s); give one for each, or one for all", file, shape[0], count);
  std::vector<Matrix> curves;
  for (Index i = 0; i < count; ++i) {
    curves.emplace_back(Eigen::Map<const Matrix>(&array.values[i % shape[0] * shape[1] * dim], shape[1], dim));
    manifold.require(curves.back(), fmt::format("{}: curve {}", file, i));
  }
  return curves;
}

Vector read_weights(const std::string& file, Index count) {
  Vector weights = to_matrix(read_numbers(file)).reshaped();
  if (weights.size() != count || weights.minCoeff() < 0)
    throw InputError("{}: {} weights for {} points; give one of 0 or more for each", file, weights.size(), count);
  return weights;
}

}  // namespace geodesica::cli
