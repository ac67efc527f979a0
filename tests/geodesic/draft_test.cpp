#include <algorithm>
#include <numbers>

#include "geodesica/geodesic/metric_manifold.h"
#include "tests/kernels/support.h"
#include "tests/support.h"

namespace geodesica::testing {
namespace {

using net::Value;

/// A decoder that bends each latent and then turns the result into 256 dimensions, so that its distances are known.
/// `offset` is added before the last layer, where it moves no distance but uses up the draft's digits.
class Turned final : public Metric {
 public:
  static constexpr Index latents = 10;

  explicit Turned(double offset)
      : metric_(decoder(latents, [&](const Value& z) {
          const Value hidden = net::dense(z * z * z + z, turn(latents, 128)) + net::scalar(offset);
          return net::Values{net::dense(hidden, turn(128, 256))};
        })) {}

  [[nodiscard]] Index dim() const override { return latents; }
  [[nodiscard]] bool has_draft() const override { return metric_->has_draft(); }
  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override { return metric_->tensors(points); }
  void measure(std::span<Polyline* const> lines) const override {
    drafts += std::ranges::count_if(lines, &Polyline::draft);
    metric_->measure(lines);
  }

  mutable Index drafts = 0;

 private:
  /// Orthonormal rows of cosines.
  static Value turn(Index rows, Index columns) {
    std::vector<float> values;
    const auto width = static_cast<double>(columns);
    for (Index i = 1; i <= rows; ++i) {
      for (Index j = 0; j < columns; ++j) {
        const double angle = std::numbers::pi * static_cast<double>(i * (2 * j + 1)) / (2 * width);
        values.push_back(static_cast<float>(std::sqrt(2 / width) * std::cos(angle)));
      }
    }
    return net::constant({rows, columns}, values);
  }

  std::shared_ptr<const Metric> metric_;
};

class Draft : public WithRounding {
 protected:
  /// Checks paths against the closed form, and counts the lines that the draft measured.
  [[nodiscard]] Index drafted(double offset, double tolerance) const {
    const auto metric = std::make_shared<Turned>(offset);
    EXPECT_TRUE(metric->has_draft());
    const Matrix images = codes.array().cube() + codes.array();
    const SolverOptions options{.tolerance = tolerance};
    for (Index i = 0;
         const Path& path : MetricManifold(metric, codes).paths(codes.topRows(8), codes.bottomRows(8), options)) {
      const double distance = (images.row(i) - images.row(8 + i)).norm();
      EXPECT_EQ(path.status, Status::converged);
      EXPECT_NEAR(path.length, distance, tolerance * distance);
      ++i;
    }
    return metric->drafts;
  }

  Matrix codes = normal_matrix(16, Turned::latents, 1) / 2;
};

TEST_F(Draft, PathsOnItMatchTheClosedForm) { EXPECT_GT(drafted(0, 0.01), 0); }

TEST_F(Draft, ThatRoundsBadlyIsGivenUp) { EXPECT_LT(drafted(100, 0.01), drafted(0, 0.01)); }

TEST_F(Draft, ServesATightToleranceOnlyWhileItIsExactEnough) { EXPECT_LT(drafted(5, 1e-4), drafted(0, 1e-3)); }

TEST_F(Draft, ANarrowDecoderHasNone) {
  EXPECT_FALSE(decoder(3, [](const Value& z) { return net::Values{curved(z)}; })->has_draft());
}

}  // namespace
}  // namespace geodesica::testing
