#include "geodesica/kernels/rounded.h"

#include <rapidcheck.h>

#include <cmath>

#include "geodesica/core/indices.h"
#include "geodesica/kernels/convolution.h"
#include "tests/kernels/support.h"

namespace geodesica::kernels {
namespace {

using testing::any_size;
using Rounded = testing::WithRounding;

/// The product, and three more columns that it must leave at zero.
FloatMatrix rounded_product(const FloatMatrix& left, const FloatMatrix& right, const float* bias = nullptr) {
  const Index depth = left.cols();
  FloatMatrix pairs(left.rows(), depth / 2);
  Eigen::VectorXf units(left.rows());
  for (Index i = 0; i < left.rows(); ++i) units[i] = round_to_pairs(&left(i, 0), depth, depth, &pairs(i, 0));
  FloatMatrix out = FloatMatrix::Zero(left.rows(), right.cols() + 3);
  const Patches rows{strided_offsets({left.rows()}, {depth / 2}), index_range(0, depth / 2),
                     strided_offsets({left.rows()}, {out.cols()})};
  RoundedMatrix(right.data(), strided_offsets({depth}, {right.cols()}), index_range(0, right.cols()), bias, depth)
      .multiply(pairs.data(), rows, left.rows(), units.data(), 1, out.data());
  return out;
}

TEST_F(Rounded, AProductOfAnyShapeMatchesEigenAndWritesNothingElse) {
  EXPECT_TRUE(rc::check([] {
    const FloatMatrix left = FloatMatrix::Random(any_size(20), 2 * any_size(70));
    const FloatMatrix right = FloatMatrix::Random(left.cols(), any_size(50));
    const Eigen::RowVectorXf bias = Eigen::RowVectorXf::Random(right.cols());
    const FloatMatrix out = rounded_product(left, right, bias.data());
    RC_ASSERT((out.leftCols(right.cols()) - (left.lazyProduct(right).rowwise() + bias)).cwiseAbs().maxCoeff() < 4e-3);
    RC_ASSERT(out.rightCols(3).isZero(0));
  }));
}

TEST_F(Rounded, TheLargestSumsFitAtAnyDepthAndScale) {
  for (const Index depth : {2, 64, 1000, 16384}) {
    for (const float scale : {1e-30F, -1.0F, 1e30F}) {
      const FloatMatrix out = rounded_product(FloatMatrix::Constant(1, depth, scale), -FloatMatrix::Ones(depth, 1));
      EXPECT_NEAR(out(0, 0) / scale / static_cast<float>(depth), -1, 5e-3) << depth << " times " << scale;
    }
  }
}

TEST_F(Rounded, ZerosStayZeroAndABadValueSpoilsItsOwnRow) {
  for (const Index place : {0, 69}) {
    FloatMatrix left = FloatMatrix::Zero(3, 70);
    left(1, place) = NAN;
    left(2, place) = -INFINITY;
    const FloatMatrix out = rounded_product(left, FloatMatrix::Ones(70, 20)).leftCols(20);
    EXPECT_TRUE(out.row(0).isZero(0));
    EXPECT_FALSE(out.bottomRows(2).array().isFinite().any());
  }
}

TEST_F(Rounded, AConvolutionAndItsTransposeMatchThoseInFloats) {
  EXPECT_TRUE(rc::check([](bool transposed) {
    Window window{.fine_channels = 2 * any_size(10), .coarse_channels = 2 * any_size(10)};
    for (int axis = 0; axis < 2; ++axis) {
      window.coarse.push_back(any_size(4) + 1);
      window.taps.push_back(any_size(4));
      window.strides.push_back(any_size(3));
      window.dilations.push_back(any_size(2));
      window.pads.push_back(any_size(2) - 1);
      window.fine.push_back((window.coarse[axis] - 1) * window.strides[axis] +
                            (window.taps[axis] - 1) * window.dilations[axis] + 1 - window.pads[axis]);
    }
    const Index fine = element_count(window.fine) * window.fine_channels;
    const Index coarse = element_count(window.coarse) * window.coarse_channels;
    const Eigen::VectorXf image = Eigen::VectorXf::Random(transposed ? coarse : fine);
    const Eigen::VectorXf bias = Eigen::VectorXf::Random(20);
    const Eigen::VectorXf weights =
        Eigen::VectorXf::Random(element_count(window.taps) * window.fine_channels * window.coarse_channels);
    const auto result = [&](bool rounded) {
      const Convolution convolution(window, transposed, weights.data(), bias.data(), rounded);
      Eigen::VectorXf out(transposed ? fine : coarse);
      convolution.apply(image.data(), 0, out.data(), Buffer(convolution.scratch_size()).data());
      return out;
    };
    RC_ASSERT((result(true) - result(false)).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() < 0.01);
  }));
}

}  // namespace
}  // namespace geodesica::kernels
