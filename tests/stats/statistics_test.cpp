#include <gtest/gtest.h>

#include <numbers>

#include "geodesica/core/algebra.h"
#include "geodesica/core/points.h"
#include "geodesica/geodesica.h"
#include "tests/support.h"

namespace geodesica::testing {
namespace {

MetricManifold flat_plane() {
  return MetricManifold(decoder(2, [](const net::Value& z) { return net::Values{z}; }), 2 * normal_matrix(50, 2, 9));
}

/// Points at the given distances from a centre, in directions that cancel.
Matrix star(const Manifold& manifold, const RowVector& center, double reach) {
  const Matrix directions = reach * Matrix{{1, 0}, {-0.2, 0.7}, {-0.8, -0.7}};
  return manifold.exp(center.replicate(3, 1), product(directions, manifold.frame(center))).values;
}

Matrix to_half_plane(const Matrix& disk) {
  Matrix points = disk;
  for (auto p : points.rowwise())
    p = RowVector{{2 * p[0], 1 - p.squaredNorm()}} / (p[0] * p[0] + (1 - p[1]) * (1 - p[1]));
  return points;
}

TEST(Mean, OfOnePointOrOfIdenticalOnesIsThatPoint) {
  for (const Index copies : {1, 4}) {
    const Mean mean = frechet_mean(MetricManifold(half_plane()), RowVector{{0.3, 2}}.replicate(copies, 1));
    EXPECT_EQ(mean.point, (RowVector{{0.3, 2}}));
    EXPECT_EQ(mean.variance, 0);
    EXPECT_EQ(mean.status, Status::converged);
  }
}

TEST(Mean, OfTwoPointsIsTheMidpoint) {
  const Mean mean = frechet_mean(MetricManifold(half_plane()), Matrix{{-1, 1}, {1, 1}}, {{.tolerance = 1e-3}});
  EXPECT_LT((mean.point - RowVector{{0, std::numbers::sqrt2}}).norm(), 3e-3);
  EXPECT_NEAR(mean.variance, std::pow(1.762747 / 2, 2), 2e-3);
  EXPECT_EQ(mean.status, Status::converged);
}

TEST(Mean, InFlatSpaceIsTheWeightedAverage) {
  const Matrix points = normal_matrix(300, 2, 1);
  const Vector weights = normal_matrix(300, 1, 2).cwiseAbs();
  EXPECT_LT(
      (frechet_mean(flat_plane(), points, {.weights = weights}).point - weights.transpose() * points / weights.sum())
          .norm(),
      2e-3);
}

TEST(Mean, MatchesClosedFormsOnTheSphereAndTheHyperbolicPlane) {
  for (const auto& [name, center, reach] : {std::tuple("sphere:2", RowVector{{0.6, 0, 0.8}}, 1.0),
                                            {"poincare:2", RowVector{{0.3, -0.4}}, 4.0},
                                            {"lorentz:2", RowVector{{3, 2, 2}}, 2.0}}) {
    const auto manifold = closed_form_space(name);
    const Mean mean = frechet_mean(*manifold, star(*manifold, center, reach));
    EXPECT_LT((mean.point - center).norm(), 1e-6) << name;
    EXPECT_EQ(mean.status, Status::converged);
  }
  const RowVector center{{0.3, -0.4}};
  const Mean mean = frechet_mean(MetricManifold(half_plane()), to_half_plane(star(*poincare_ball(2), center, 1.5)));
  EXPECT_LT((mean.point - to_half_plane(center)).norm() / mean.point[1], 0.015);
  EXPECT_EQ(mean.status, Status::converged);
}

TEST(Mean, UnderAnExponentialDecoderIsTheLogarithmOfTheAverage) {
  for (const Index dim : {1, 2, 3, 6}) {
    const MetricManifold manifold(
        decoder(dim, [](const net::Value& z) { return net::Values{net::map(net::Function::exp, z)}; }));
    for (const int seed : {1, 2, 3}) {
      const Matrix points = normal_matrix(40, dim, seed);
      const Matrix images = points.array().exp();
      const Mean mean = frechet_mean(manifold, points);
      const double miss = (mean.point.array().exp().matrix() - images.colwise().mean()).norm();
      EXPECT_EQ(mean.status, Status::converged);
      EXPECT_LT(miss, 0.01 * (images.rowwise() - images.colwise().mean()).rowwise().norm().mean());
    }
  }
}

TEST(Mean, LeavesTheSaddlesOnAnEquator) {
  Matrix points = Matrix::Zero(40, 3);
  points.leftCols(2) = normal_matrix(40, 2, 1).rowwise().normalized();
  // In stereographic coordinates the equator is the unit circle, and the poles are at 0 and infinity.
  const Mean exact = frechet_mean(*closed_form_space("sphere:2"), points);
  const Mean learned = frechet_mean(MetricManifold(stereographic_sphere()), points.leftCols(2));
  EXPECT_EQ(exact.status, Status::converged);
  EXPECT_GT(std::abs(exact.point[2]), 0.5);
  EXPECT_LE(exact.variance, std::pow(std::numbers::pi / 2, 2));
  EXPECT_EQ(learned.status, Status::converged);
  EXPECT_NEAR(learned.variance, exact.variance, 0.01 * exact.variance);
}

TEST(PrincipalGeodesics, FindTheGreatCircleOfTheData) {
  Matrix points(9, 3);
  for (Index i = 0; i < 9; ++i)
    points.row(i) << std::cos(0.2 * static_cast<double>(i - 4)), 0, std::sin(0.2 * static_cast<double>(i - 4));
  const PrincipalGeodesics found = principal_geodesics(*sphere(2), points, 2);
  EXPECT_NEAR(std::abs(found.directions(0, 2)), 1, 1e-9);
  EXPECT_NEAR(found.variances[0], 0.04 * 60 / 9, 1e-9);
  EXPECT_NEAR(found.variances[1], 0, 1e-12);
  EXPECT_NEAR(std::abs(found.scores.values(0, 0)), 0.8, 1e-7);
}

TEST(Density, MatchesClosedFormsInTwoCharts) {
  const Matrix points = 0.2 * normal_matrix(12, 2, 3);
  const Matrix queries = 0.2 * normal_matrix(3, 2, 4);
  const Scalars hyperbolic = kernel_density(*poincare_ball(2), queries, points, 0.4);
  const Scalars learned =
      kernel_density(MetricManifold(half_plane()), to_half_plane(queries), to_half_plane(points), 0.4);
  const Scalars spherical = kernel_density(MetricManifold(stereographic_sphere()), queries, points, 0.4);
  for (Index i = 0; i < 3; ++i) {
    const Eigen::ArrayXd squares = (points.rowwise() - queries.row(i)).rowwise().squaredNorm();
    const auto sum = [](const Eigen::ArrayXd& distances) { return (distances.square() / -0.32).exp().sum(); };
    const double expected = sum(
        (1 + 2 * squares / (1 - queries.row(i).squaredNorm()) / (1 - points.rowwise().squaredNorm().array())).acosh());
    EXPECT_NEAR(hyperbolic.values[i], expected, 1e-9);
    EXPECT_NEAR(learned.values[i], expected, 0.01 * expected);
    EXPECT_NEAR(spherical.values[i] / sum((1 - 2 * squares / (1 + queries.row(i).squaredNorm()) /
                                                   (1 + points.rowwise().squaredNorm().array()))
                                              .acos()),
                1, 0.01);
  }
}

TEST(Land, HasTheKnownNormalizerOnTheHyperbolicPlaneInAnyChart) {
  const Matrix unit = Matrix::Identity(2, 2);
  EXPECT_NEAR(std::exp(make_land(*poincare_ball(2), RowVector{{0.5, 0.2}}, unit).log_normalizer), 8.8636, 0.03);
  EXPECT_NEAR(std::exp(make_land(*lorentz_space(2), RowVector{{3, 2, 2}}, unit).log_normalizer), 8.8636, 0.03);
  const auto disk = field(2, [](const RowVector& z) {
    return RowVector::Constant(2, z.norm() < 1 ? std::pow(2 / (1 - z.squaredNorm()), 2) : std::nan(""));
  });
  EXPECT_NEAR(
      std::exp(make_land(MetricManifold(disk), RowVector{{0.1, 0}}, unit, {{.start = Start::straight}}).log_normalizer),
      8.8636, 0.2);
}

TEST(Land, CountsNoPointOfTheSphereTwice) {
  EXPECT_NEAR(std::exp(make_land(*sphere(2), RowVector{{0, 0, 1}}, 4 * Matrix::Identity(2, 2)).log_normalizer), 9.0218,
              0.15);
}

TEST(Land, InFlatSpaceIsAGaussian) {
  const Matrix points = product(normal_matrix(400, 2, 5), Matrix{{1, 0.5}, {0, 0.4}});
  const RowVector middle = points.colwise().mean();
  const Matrix offsets = points.rowwise() - middle;
  const Matrix covariance = product(offsets.transpose(), offsets) / 400;
  const MetricManifold plane = flat_plane();
  for (const auto closed = euclidean_space(2);
       const Manifold* manifold : {closed.get(), static_cast<const Manifold*>(&plane)}) {
    const Land land = fit_lands(*manifold, points, 1)[0];
    EXPECT_EQ(land.status, Status::converged);
    EXPECT_LT((land.center - middle).norm(), 0.02);
    EXPECT_LT((land.covariance - covariance).norm(), 0.03);
    EXPECT_NEAR(land.log_normalizer, std::log(2 * std::numbers::pi * std::sqrt(determinant(land.covariance))), 0.01);
    const Matrix draws = sample_land(*manifold, land, 500).rowwise() - land.center;
    EXPECT_LT((product(draws.transpose(), draws) / 500 - land.covariance).norm(), 0.2);
  }
}

TEST(Land, AComponentThatLosesItsPointsIsReported) {
  const Matrix points = normal_matrix(100, 2, 6);
  const std::vector<Land> lands = fit_lands(*euclidean_space(2), points, 2, {}, Matrix{{0, 0}, {50, 50}});
  EXPECT_EQ(lands[0].weight, 1);
  EXPECT_EQ(lands[1].weight, 0);
  EXPECT_NE(lands[1].status, Status::converged);
  EXPECT_TRUE(lands[1].center.allFinite() && lands[1].covariance.allFinite());
  EXPECT_TRUE(land_log_joint(*euclidean_space(2), lands, points).values.col(0).allFinite());
}

TEST(Clusters, AllMethodsSeparateCapsOfTheSphere) {
  const Matrix points =
      (Matrix::Identity(3, 3).replicate(30, 1) + 0.12 * normal_matrix(90, 3, 7)).rowwise().normalized();
  Matrix centers(3, 3);
  for (Index k = 0; const Land& land : fit_lands(*sphere(2), points, 3)) centers.row(k++) = land.center;
  for (const Clustering& found :
       {kmeans(*sphere(2), points, 3), kmedoids(*sphere(2), points, 3), assign(*sphere(2), points, centers)}) {
    for (Index i = 0; i < 90; ++i) EXPECT_GT(found.centers(found.members[i], i % 3), 0.98);
  }
}

TEST(Medoids, FromRoughDistancesAreAsGoodAsTheBestOfAllPairs) {
  Matrix points = 0.4 * normal_matrix(60, 4, 3);
  points.topRows(30).array() += 1;
  const MetricManifold manifold(decoder(4, [](const net::Value& z) { return net::Values{curved(z, 24)}; }), points);
  const Matrix all = distances(manifold, points).values;
  double least = HUGE_VAL;
  for (Index i = 0; i < all.rows(); ++i) {
    for (Index j = 0; j < i; ++j) least = std::min(least, all.row(i).cwiseMin(all.row(j)).sum());
  }
  const Clustering found = kmedoids(manifold, points, 2);
  EXPECT_LT(found.distances.values.sum(), 1.01 * least);
  const Vector nearest = all(found.medoids, Eigen::all).colwise().minCoeff();
  EXPECT_LT((found.distances.values - 1.01 * nearest).maxCoeff(), 1e-9);
}

TEST(Tables, GiveHyperbolicDistancesWithinTheirErrors) {
  Matrix points = normal_matrix(40, 2, 10);
  points.col(1) = 2 + points.col(1).array().tanh();
  const MetricManifold manifold(half_plane(), stack_rows(points, Matrix{{0, 6}}));
  const Distances found = distances(manifold, points);
  EXPECT_EQ(found.values, found.values.transpose());
  for (Index i = 0; i < 40; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double exact =
          std::acosh(1 + (points.row(i) - points.row(j)).squaredNorm() / (2 * points(i, 1) * points(j, 1)));
      EXPECT_NEAR(found.values(i, j) / exact, 1, std::min(found.errors[i], 0.003));
    }
  }
}

}  // namespace
}  // namespace geodesica::testing
