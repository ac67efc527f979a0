#include "geodesica/fitting/products.h"

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/kernels/buffer.h"
#include "geodesica/kernels/distances.h"
#include "geodesica/kernels/processor.h"
#include "geodesica/kernels/product.h"

namespace geodesica::fitting {
namespace {

constexpr Index block_rows = 48;
/// Up to this dimension, differences cost no more than a product, and lose no digits.
constexpr Index few_dims = 8;

FloatMatrix multiply(const FloatMatrix& a, const kernels::PackedMatrix& b) {
  FloatMatrix result(a.rows(), b.columns());
  parallel_for(ceil_div(a.rows(), block_rows), [&](Index block) {
    const kernels::FlushSubnormals flush;
    const Index first = block * block_rows;
    b.multiply(a.row(first).data(), a.cols(), std::min(block_rows, a.rows() - first), result.row(first).data(),
               result.cols());
  });
  return result;
}

}  // namespace

FloatMatrix times(const FloatMatrix& a, const FloatMatrix& b) {
  return multiply(a, {b.data(), strided_offsets({b.rows()}, {b.cols()}), strided_offsets({b.cols()}, {1})});
}

FloatMatrix times_transposed(const FloatMatrix& a, const FloatMatrix& b) {
  return multiply(a, {b.data(), strided_offsets({b.cols()}, {1}), strided_offsets({b.rows()}, {b.cols()})});
}

Matrix squared_distances(ConstMatrixView a, ConstMatrixView b) {
  if (a.cols() <= few_dims) {
    const Matrix axes = b.transpose();
    Matrix squares = Matrix::Zero(a.rows(), b.rows());
    for (Index i = 0; i < a.rows(); ++i) {
      for (Index axis = 0; axis < a.cols(); ++axis)
        squares.row(i).array() += (axes.row(axis).array() - a(i, axis)).square();
    }
    return squares;
  }
  const RowVector middle = b.colwise().mean();
  // A power of 2 brings any scale into the range of float32, and rounds nothing.
  const double extent =
      std::max((a.rowwise() - middle).lpNorm<Eigen::Infinity>(), (b.rowwise() - middle).lpNorm<Eigen::Infinity>());
  const double unit = std::isnormal(extent) ? std::ldexp(1, std::ilogb(extent)) : 1;
  const FloatMatrix left = ((a.rowwise() - middle) * (1 / unit)).cast<float>();
  const FloatMatrix right = ((b.rowwise() - middle) * (1 / unit)).cast<float>();
  Matrix squares = -2 * times_transposed(left, right).cast<double>();
  squares.colwise() += Vector(left.cast<double>().rowwise().squaredNorm());
  squares.rowwise() += RowVector(right.cast<double>().rowwise().squaredNorm().transpose());
  return squares.cwiseMax(0) * (unit * unit);
}

Matrix exact_distances(ConstMatrixView a, ConstMatrixView b) {
  constexpr Index group = 4 * kernels::double_lanes;
  // The columns of a tile of b stay in the first-level cache, for as many rows of a as repay its transposing.
  const Index width = group * std::clamp<Index>(4096 / group / b.cols(), 1, ceil_div(b.rows() + 1, group));
  constexpr Index height = 128;
  const Index tiles = ceil_div(b.rows(), width);
  Matrix result(a.rows(), b.rows());
  kernels::prefer_large_pages(result.data(), result.size() * sizeof(double));
  parallel_for(ceil_div(a.rows(), height) * tiles, [&](Index part) {
    const Index top = part / tiles * height;
    const Index left = part % tiles * width;
    const Index count = std::min(width, b.rows() - left);
    Matrix columns = Matrix::Zero(b.cols(), width);
    columns.leftCols(count) = b.middleRows(left, count).transpose();
    RowVector found(width);
    for (Index i = top; i < std::min(top + height, a.rows()); ++i) {
      kernels::distances_from(columns.data(), width, count, std::span(a.row(i).data(), a.cols()), found.data());
      result.row(i).segment(left, count) = found.head(count);
    }
  });
  return result;
}

}  // namespace geodesica::fitting
