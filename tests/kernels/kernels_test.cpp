#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <rapidcheck.h>

#include <cmath>

#include "geodesica/core/indices.h"
#include "geodesica/core/matrix.h"
#include "geodesica/kernels/elementwise.h"
#include "geodesica/kernels/product.h"
#include "geodesica/kernels/rows.h"
#include "tests/kernels/support.h"

namespace geodesica::kernels {
namespace {

using Kernels = testing::OnEachTarget;
INSTANTIATE_TEST_SUITE_P(Targets, Kernels, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

using testing::any_size;

TEST_P(Kernels, AProductOfAnyShapeMatchesEigenAndWritesNothingElse) {
  EXPECT_TRUE(rc::check([] {
    const FloatMatrix left = FloatMatrix::Random(any_size(20), any_size(2) == 1 ? any_size(70) : any_size(1700));
    const FloatMatrix right = FloatMatrix::Random(left.cols(), any_size(150));
    const Eigen::RowVectorXf bias = Eigen::RowVectorXf::Random(right.cols());
    FloatMatrix out = FloatMatrix::Zero(left.rows(), right.cols() + 3);
    PackedMatrix(right.data(), strided_offsets({right.rows()}, {right.cols()}), strided_offsets({right.cols()}, {1}),
                 bias.data())
        .multiply(left.data(), left.cols(), left.rows(), out.data(), out.cols());
    RC_ASSERT((out.leftCols(right.cols()) - (left.lazyProduct(right).rowwise() + bias)).cwiseAbs().maxCoeff() <
              1e-4 * std::max<double>(1, std::sqrt(left.cols() / 70)));
    RC_ASSERT(out.rightCols(3).isZero(0));
  }));
}

TEST_P(Kernels, SumsOfAnyLengthMatchDoublePrecision) {
  EXPECT_TRUE(rc::check([] {
    const Eigen::VectorXf a = Eigen::VectorXf::Random(any_size(5000));
    const Eigen::VectorXf b = Eigen::VectorXf::Random(a.size());
    RC_ASSERT(std::abs(squared_distance(a.data(), b.data(), a.size()) / (a - b).cast<double>().squaredNorm() - 1) <
              1e-6);
    RC_ASSERT(std::abs(dot(a.data(), b.data(), a.size()) - a.cast<double>().dot(b.cast<double>())) < 1e-4);
  }));
}

TEST_P(Kernels, FunctionsMatchTheStandardLibraryOverTheWholeRange) {
  using enum Function;
  const std::vector<std::pair<Function, double (*)(double)>> truths{
      {sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {softplus, [](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }},
      {relu, [](double x) { return x < 0 ? 0 : x; }},
      {tanh, std::tanh},
      {erf, std::erf},
      {exp, std::exp},
      {expm1, std::expm1},
      {log, std::log},
      {log1p, std::log1p},
      {to_integer, std::trunc},
      {sqrt, std::sqrt},
      {atan, std::atan}};
  std::vector<float> xs{0, NAN, INFINITY, -INFINITY};
  for (int i = -120; i < 120; ++i)
    xs.insert(xs.end(), {std::pow(1.3F, static_cast<float>(i)), -std::pow(1.3F, static_cast<float>(i))});
  std::vector<float> ys(xs.size());
  for (const auto& [function, truth] : truths) {
    map({function}, xs.data(), ys.data(), std::ssize(xs));
    for (size_t i = 0; i < xs.size(); ++i) {
      const auto expected = static_cast<float>(truth(xs[i]));
      EXPECT_TRUE(
          ys[i] == expected ||
          (std::isnan(expected) ? std::isnan(ys[i]) : std::abs(ys[i] - expected) <= 4e-6 * std::abs(expected) + 1e-37))
          << "function " << static_cast<int>(function) << " at " << xs[i] << " gives " << ys[i] << ", not " << expected;
    }
  }
}

}  // namespace
}  // namespace geodesica::kernels
