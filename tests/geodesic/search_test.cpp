#include "geodesica/geodesic/metric_manifold.h"

#include <numbers>

#include "geodesica/core/points.h"
#include "geodesica/geodesic/context/mean_metric.h"
#include "tests/support.h"

namespace geodesica::testing {
namespace {

using net::Value;
using net::Values;

Path tight_path(const std::shared_ptr<const Metric>& metric, const RowVector& a, const RowVector& b) {
  Path path = MetricManifold(metric).paths(a, b, {.tolerance = 5e-4})[0];
  EXPECT_EQ(path.status, Status::converged);
  return path;
}

void expect_length(const Path& path, double length) { EXPECT_NEAR(path.length, length, 1e-3 * length); }

Vector lengths(const std::shared_ptr<const Metric>& metric, ConstMatrixView from, ConstMatrixView to,
               const Matrix& codes = {}) {
  Vector result(from.rows());
  for (Index i = 0; const Path& path : MetricManifold(metric, codes).paths(from, to)) {
    EXPECT_EQ(path.status, Status::converged);
    result[i++] = path.length;
  }
  return result;
}

TEST(HalfPlane, DistanceMatchesTheClosedForm) {
  expect_length(tight_path(half_plane(), RowVector{{-1, 1}}, RowVector{{1, 1}}), 1.762747);
}

TEST(HalfPlane, APathNearTheBoundaryStaysInTheDomain) {
  const Path path = tight_path(half_plane(), RowVector{{-10, 0.1}}, RowVector{{10, 0.1}});
  expect_length(path, 10.596685);
  EXPECT_GT(path.points.col(1).minCoeff(), 0);
}

TEST(HalfPlane, RandomPairsMatchTheClosedFormWithinTheirError) {
  Matrix points = normal_matrix(80, 2, 3);
  points.col(1) = points.col(1).array().exp();
  const std::vector<Path> paths = MetricManifold(half_plane()).paths(points.topRows(40), points.bottomRows(40));
  for (Index i = 0; i < 40; ++i) {
    const RowVector a = points.row(i);
    const RowVector b = points.row(40 + i);
    EXPECT_EQ(paths[i].status, Status::converged);
    EXPECT_NEAR(paths[i].length, std::acosh(1 + (a - b).squaredNorm() / (2 * a[1] * b[1])), paths[i].error);
  }
}

TEST(Line, DistanceIsTheIntegralBothWays) {
  const auto metric = field(1, [](const RowVector& z) -> RowVector { return (2 * z).array().exp(); });
  expect_length(tight_path(metric, RowVector::Zero(1), RowVector::Constant(1, 3)), 19.085537);
  expect_length(tight_path(metric, RowVector::Constant(1, 3), RowVector::Zero(1)), 19.085537);
}

TEST(Sphere, AntipodesAreHalfATurnApart) {
  expect_length(tight_path(stereographic_sphere(), RowVector{{1, 0}}, RowVector{{-1, 0}}), std::numbers::pi);
}

TEST(Sphere, ThousandsOfPathsFromOnePointMatchTheClosedForm) {
  const MetricManifold sphere(decoder(4, [](const Value& z) {
    const Value factor = net::scalar(2) / (net::sum(z * z, {0}) + net::scalar(1));
    return Values{z * factor, factor};
  }));
  const auto on_sphere = [](const RowVector& z) -> RowVector {
    return (RowVector(5) << 2 * z, 1 - z.squaredNorm()).finished() / (1 + z.squaredNorm());
  };
  const RowVector root{{0.5, 0, 0, 0}};
  // The root's antipode is at z₁ = −2. Shortest paths to points beyond it leave every bounded region.
  Matrix ends = normal_matrix(4200, 4, 1) * RowVector{{0.4, 0.4, 0.05, 0.05}}.asDiagonal();
  ends.topRows(2).rowwise() = root;
  const Matrix starts = root.replicate(ends.rows(), 1);
  Index last_report = 0;
  const Progress progress = [&](Index done, Index) { EXPECT_LE(std::exchange(last_report, done), done); };
  for (Index i = 0; const Path& path : sphere.paths(starts, ends, {.progress = progress})) {
    const double angle = 2 * std::asin((on_sphere(root) - on_sphere(ends.row(i))).norm() / 2);
    ASSERT_EQ(path.status, Status::converged);
    ASSERT_NEAR(path.length, angle, 0.01 * angle);
    ASSERT_EQ(path.points.row(0), root);
    ASSERT_EQ(path.points.bottomRows(1), ends.row(i++));
  }
  EXPECT_EQ(last_report, ends.rows());
  const Scalars cut_short = sphere.distance(starts, ends, {.time_limit = 1e-9});
  EXPECT_EQ(cut_short.status.back(), Status::time_limit);
}

TEST(PolarPlane, DistanceIsTheChord) {
  const auto metric = field(2, [](const RowVector& z) { return RowVector{{1, z[0] * z[0]}}; });
  expect_length(tight_path(metric, RowVector{{1, 0}}, RowVector{{1, std::numbers::pi / 2}}), std::numbers::sqrt2);
}

TEST(FoldedSheet, APathRefractsAtTheCrease) {
  expect_length(tight_path(folded_sheet(), RowVector{{-1, -2}}, RowVector{{1, 2}}), 5.772742);
}

TEST(Bump, APathLeavesTheStationaryStraightLine) {
  const auto metric = decoder(5, [](const Value& z) {
    return Values{z, net::map(net::Function::exp, -net::sum(z * z, {0})) * net::scalar(5)};
  });
  const RowVector end = 3 * RowVector::Unit(5, 0);
  expect_length(tight_path(metric, -end, end), 6.905187);
  EXPECT_NEAR(lengths(metric, -end, end)[0], 6.905187, 0.069);
}

TEST(Paths, APointIsAtDistanceZeroFromItself) {
  for (const auto& metric : {half_plane(), folded_sheet()}) {
    const Path path = tight_path(metric, RowVector{{1, 1}}, RowVector{{1, 1}});
    EXPECT_EQ(path.length, 0);
    EXPECT_TRUE(path.points.allFinite());
  }
}

TEST(Paths, PointsCloserThanFloatResolutionGetTheirTrueDistance) {
  expect_length(tight_path(folded_sheet(), RowVector{{1, 1}}, RowVector{{1 + 1e-9, 1}}), 1e-9 * std::sqrt(10));
}

TEST(Paths, ALatentOf512DimensionsConverges) {
  const auto metric = decoder(512, [](const Value& z) { return Values{z * z * z + z}; });
  const Matrix points = normal_matrix(2, 512, 1) / 2;
  const Matrix images = points.array().cube() + points.array();
  const double distance = (images.row(0) - images.row(1)).norm();
  EXPECT_NEAR(lengths(metric, points.row(0), points.row(1))[0], distance, 0.01 * distance);
}

TEST(CreasedSpace, PathsInManyDimensionsAreWithinTheTolerance) {
  // The decoder is invertible, so a distance is that between the images.
  constexpr Index dim = 24;
  constexpr Index pairs = 200;
  const FloatMatrix mix = FloatMatrix::Identity(dim, dim) + 0.12F * normal_matrix(dim, dim, 1).cast<float>();
  const auto metric = decoder(dim, [&](const Value& z) {
    const Value weights = net::constant({dim, dim}, {mix.data(), mix.data() + mix.size()});
    return Values{net::map(net::Function::leaky_relu, net::dense(z, weights), 0.3F)};
  });
  const Matrix codes = normal_matrix(2 * pairs, dim, 2);
  const Matrix mixed = codes.lazyProduct(mix.cast<double>());
  const Matrix images = mixed.cwiseMax(0.3 * mixed);
  const Eigen::ArrayXd excess = lengths(metric, codes.topRows(pairs), codes.bottomRows(pairs), codes).array() /
                                    (images.topRows(pairs) - images.bottomRows(pairs)).rowwise().norm().array() -
                                1;
  EXPECT_LE((excess > 0.01).count(), pairs / 100);
  EXPECT_LT(excess.abs().maxCoeff(), 0.015);
}

/// The parameter is the latent dimension.
class CurvedSpace : public ::testing::TestWithParam<Index> {
 protected:
  [[nodiscard]] Vector lengths_under(const std::function<Value(const Value&)>& map) const {
    return lengths(decoder(GetParam(), [&](const Value& z) { return Values{map(z)}; }), a, b, codes);
  }
  void expect_unchanged(const Vector& other) const {
    EXPECT_LT((other.cwiseQuotient(plain).array() - 1).abs().maxCoeff(), 0.01);
  }

  Matrix codes = normal_matrix(36, GetParam(), 5);
  Matrix a = codes.topRows(12);
  Matrix b = codes.middleRows(12, 12);
  Matrix c = codes.bottomRows(12);
  std::shared_ptr<const Metric> metric = decoder(GetParam(), [](const Value& z) { return Values{curved(z)}; });
  Vector plain = lengths(metric, a, b, codes);
};
INSTANTIATE_TEST_SUITE_P(Dimensions, CurvedSpace, ::testing::Values(2, 3, 6));

TEST_P(CurvedSpace, APairAloneGivesTheSameLength) {
  EXPECT_EQ(lengths(metric, a.row(7), b.row(7), codes)[0], plain[7]);
}

TEST_P(CurvedSpace, DistancesAreSymmetricAndMeetTheTriangleInequality) {
  EXPECT_EQ(lengths(metric, b, a, codes), plain);
  EXPECT_GT((1.01 * (lengths(metric, a, c, codes) + lengths(metric, c, b, codes)) - plain).minCoeff(), 0);
}

TEST_P(CurvedSpace, ScalingTheDecoderScalesLengths) {
  for (const double scale : {1e6, 1e-6}) {
    expect_unchanged(lengths_under([&](const Value& z) { return curved(z) * net::scalar(scale); }) / scale);
  }
}

TEST_P(CurvedSpace, AChangeOfCoordinatesChangesNoDistance) {
  // z = sinh(w / scale), with scales from 0.01 to 100.
  const Eigen::RowVectorXf scales = Eigen::RowVectorXf::LinSpaced(GetParam(), -4.6F, 4.6F).array().exp();
  const auto warped = decoder(GetParam(), [&](const Value& w) {
    const Value x = w / net::constant({scales.size()}, {scales.begin(), scales.end()});
    return Values{curved((net::map(net::Function::exp, x) - net::map(net::Function::exp, -x)) * net::scalar(0.5))};
  });
  const Matrix moved = codes.array().asinh().matrix() * scales.cast<double>().asDiagonal();
  expect_unchanged(lengths(warped, moved.topRows(12), moved.middleRows(12, 12), moved));
}

TEST_P(CurvedSpace, AnIgnoredLatentChangesNoDistance) {
  const auto wider =
      decoder(GetParam() + 1, [](const Value& z) { return Values{curved(net::slice(z, 0, 0, z->size - 1))}; });
  Matrix padded(codes.rows(), codes.cols() + 1);
  padded << codes, normal_matrix(codes.rows(), 1, 9);
  expect_unchanged(lengths(wider, padded.topRows(12), padded.middleRows(12, 12), padded));
}

TEST_P(CurvedSpace, ATimeLimitGivesTheBestCurveSoFar) {
  const Path path = MetricManifold(metric, codes).paths(a, b, {.time_limit = 0})[0];
  EXPECT_EQ(path.status, Status::time_limit);
  EXPECT_GT(path.length, 0.99 * plain[0]);
  EXPECT_EQ(path.points.bottomRows(1), b.row(0));
}

TEST(MeanMetric, ASketchFindsAFewStiffDirectionsAmongMany) {
  constexpr Index dim = 600;
  const net::Value stiff = normal_weights(dim, 12, 3) * net::scalar(100);
  const auto metric = decoder(dim, [&](const net::Value& z) { return net::Values{z, net::dense(z, stiff)}; });
  const MeanMetric mean = MeanMetric::sketch(*metric, RowVector::Zero(dim), RowVector::Ones(dim));
  // Under the right tensor, all whitened directions are equally long. Without one, these differ a hundredfold.
  const Matrix hard = metric->apply(Matrix::Zero(5, dim), normal_matrix(5, dim, 4));
  const Matrix steps = mean.form.unwhiten(stack_rows(hard, normal_matrix(5, dim, 5)).rowwise().normalized());
  const Vector lengths = metric->apply(Matrix::Zero(10, dim), steps).cwiseProduct(steps).rowwise().sum().cwiseSqrt();
  EXPECT_LT(lengths.maxCoeff(), 5 * lengths.minCoeff());
}

TEST(Grid, APathGoesAroundASpikeAtALoneCode) {
  constexpr double width = 0.01;
  for (const double x : {0.13, 0.31, -0.83}) {
    const auto metric = decoder(2, [&](const Value& z) {
      const Value along = net::slice(z, 0, 0, 1) - net::scalar(x);
      const Value across = net::slice(z, 0, 1, 1) - net::scalar(0.1);
      const Value square = (along * along + across * across) * net::scalar(-0.5 / (width * width));
      return Values{z, net::map(net::Function::exp, square) * net::scalar(100)};
    });
    const RowVector spike{{x, 0.1}};
    const MetricManifold manifold(metric, stack_rows(3 * normal_matrix(200, 2, 1).rowwise().normalized(), spike));
    const Path path = manifold.paths(RowVector{{-2, 0.1}}, RowVector{{2, 0.1}})[0];
    EXPECT_EQ(path.status, Status::converged);
    EXPECT_NEAR(path.length, 4, 0.04);
    // At four widths the spike is 0.03 high.
    EXPECT_GT((fill_up(path.points, 20000).rowwise() - spike).rowwise().norm().minCoeff(), 4 * width) << x;
  }
}

TEST(Grid, APathGoesAroundAWallThatReachesFarBeyondTheCodes) {
  // The codes lie within ±1, and the wall ends at ±1.8.
  const auto metric = field(2, [](const RowVector& z) -> RowVector {
    const double beyond = std::max(std::abs(z[1]) - 1.8, 0.0);
    return RowVector::Constant(2, 1 + 1e5 * std::exp(-(z[0] * z[0] + beyond * beyond) / 0.002));
  });
  const Matrix codes = normal_matrix(200, 2, 1).array().tanh();
  const double length = lengths(metric, RowVector{{-1, 0}}, RowVector{{1, 0}}, codes)[0];
  EXPECT_GT(length, 2 * std::hypot(1, 1.8));
  EXPECT_LT(length, 2 * std::hypot(1, 2.0) + 0.1);
}

/// Counts the nodes that a metric decodes.
class Counted final : public Metric {
 public:
  explicit Counted(std::shared_ptr<const Metric> metric) : metric_(std::move(metric)) {}

  [[nodiscard]] Index dim() const override { return metric_->dim(); }
  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override { return metric_->tensors(points); }
  [[nodiscard]] Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const override {
    return metric_->apply(points, vectors);
  }
  [[nodiscard]] Vector link_energies(ConstMatrixView points, std::span<const Link> links) const override {
    return metric_->link_energies(points, links);
  }
  void measure(std::span<Polyline* const> lines) const override {
    for (const Polyline* line : lines) nodes += line->nodes.rows();
    metric_->measure(lines);
  }

  mutable Index nodes = 0;

 private:
  std::shared_ptr<const Metric> metric_;
};

TEST(MeanMetric, APathTakesNoMoreRowsInManyDimensions) {
  const auto rows = [](Index dim) {
    const auto metric = std::make_shared<Counted>(decoder(dim, [](const Value& z) {
      return Values{
          net::dense(net::map(net::Function::tanh, curved(z * net::scalar(0.6), 64)), normal_weights(64, 100, 3))};
    }));
    const Matrix codes = normal_matrix(300, dim, 1);
    for (const Path& path : MetricManifold(metric, codes, 0.001).paths(codes.topRows(6), codes.bottomRows(6)))
      EXPECT_EQ(path.status, Status::converged);
    return metric->nodes;
  };
  EXPECT_LT(rows(1024), 2 * rows(128));
}

}  // namespace
}  // namespace geodesica::testing
