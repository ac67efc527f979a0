// One suite that every manifold must pass.

#include <numbers>

#include "geodesica/core/algebra.h"
#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/manifold/closed_form.h"
#include "tests/support.h"

namespace geodesica::testing {
namespace {

struct Specimen {
  std::string name;
  std::function<std::shared_ptr<const Manifold>()> make;
  RowVector origin;
  double precision;
};

Specimen closed(const char* name, const char* space, const RowVector& origin) {
  return {name, [=] { return closed_form_space(space); }, origin, 1e-9};
}

Specimen learned(const char* name, const std::function<std::shared_ptr<const Metric>()>& metric,
                 const RowVector& origin) {
  return {name, [=] { return std::make_shared<MetricManifold>(metric()); }, origin, 0.01};
}

std::shared_ptr<const Metric> curved_decoder(Index dim) {
  return decoder(dim, [](const net::Value& z) { return net::Values{curved(z, 24), z * net::scalar(0.3)}; });
}

class AnyManifold : public ::testing::TestWithParam<Specimen> {
 protected:
  static constexpr Index count = 6;

  /// Of length `length`, in random directions.
  [[nodiscard]] Matrix tangents(const Matrix& points, double length, std::uint64_t seed) const {
    Matrix vectors = points;
    for (Index i = 0; i < count; ++i) {
      vectors.row(i) =
          length * product(normal_matrix(1, space->dim(), seed * count + i).normalized(), space->frame(points.row(i)));
    }
    return vectors;
  }
  template <class Values>
  static Values converged(const Estimates<Values>& result) {
    EXPECT_EQ(result.status, std::vector(result.values.rows(), Status::converged));
    return result.values;
  }
  [[nodiscard]] Matrix near_origin(std::uint64_t seed) const {
    const Matrix origins = GetParam().origin.replicate(count, 1);
    return converged(space->exp(origins, tangents(origins, 0.4, seed)));
  }
  [[nodiscard]] Vector norms(const Matrix& points, const Matrix& vectors) const {
    return space->inner(points, vectors, vectors).cwiseAbs().cwiseSqrt();
  }
  static void expect_small(const Vector& errors, double factor = 1) {
    EXPECT_LT(errors.cwiseAbs().maxCoeff<Eigen::PropagateNaN>(), factor * GetParam().precision);
  }

  std::shared_ptr<const Manifold> space = GetParam().make();
  Matrix a = near_origin(1);
  Matrix b = near_origin(2);
};

INSTANTIATE_TEST_SUITE_P(
    Spaces, AnyManifold,
    ::testing::Values(closed("Euclidean", "euclidean:3", RowVector{{1, 2, 3}}),
                      closed("Sphere", "sphere:3", RowVector{{0.6, 0, 0.8, 0}}),
                      closed("Poincare", "poincare:3", RowVector{{0.5, -0.4, 0.1}}),
                      closed("Lorentz", "lorentz:2", RowVector{{3, 2, -2}}),
                      closed("Product", "sphere:1,poincare:2,lorentz:1", RowVector{{0, 1, 0.3, 0.3, 1, 0}}),
                      learned("HalfPlane", half_plane, RowVector{{0, 1}}),
                      learned("Stereographic", stereographic_sphere, RowVector{{0.5, 0.2}}),
                      learned(
                          "Decoder2", [] { return curved_decoder(2); }, RowVector{{0.2, -0.1}}),
                      learned(
                          "Decoder5", [] { return curved_decoder(5); }, RowVector::Constant(5, 0.1))),
    [](const auto& each) { return each.param.name; });

TEST_P(AnyManifold, ExpUndoesLog) {
  expect_small(converged(space->distance(converged(space->exp(a, converged(space->log(a, b)))), b)));
}

TEST_P(AnyManifold, LogUndoesExp) {
  const Matrix v = tangents(a, 0.5, 3);
  expect_small(norms(a, converged(space->log(a, converged(space->exp(a, v)))) - v));
}

TEST_P(AnyManifold, ALogIsAsLongAsTheDistanceEitherWay) {
  expect_small(norms(a, converged(space->log(a, b))) - converged(space->distance(b, a)));
}

TEST_P(AnyManifold, DistancesMeetTheTriangleInequality) {
  const Matrix c = near_origin(4);
  expect_small(
      (space->distance(a, b).values - space->distance(a, c).values - space->distance(c, b).values).cwiseMax(0));
}

TEST_P(AnyManifold, TransportKeepsInnerProductsAndTheWayBackUndoesIt) {
  const Matrix u = tangents(a, 1, 5);
  const Matrix v = tangents(a, 1, 6);
  const Matrix moved = converged(space->transport(a, b, u));
  expect_small(space->inner(b, moved, converged(space->transport(a, b, v))) - space->inner(a, u, v));
  expect_small(norms(a, converged(space->transport(b, a, moved)) - u));
}

TEST_P(AnyManifold, AGeodesicCarriesItsOwnVelocity) {
  expect_small(norms(b, converged(space->transport(a, b, space->log(a, b).values)) + space->log(b, a).values));
}

TEST_P(AnyManifold, NothingMovesBetweenAPointAndItself) {
  const Matrix v = tangents(a, 1, 7);
  EXPECT_TRUE(converged(space->log(a, a)).isZero(1e-12));
  EXPECT_TRUE(converged(space->exp(a, 0 * v)).isApprox(a));
  EXPECT_TRUE(converged(space->transport(a, a, v)).isApprox(v));
}

TEST_P(AnyManifold, ATinyStepIsAStraightOne) {
  const Matrix v = tangents(a, 1e-7, 8);
  EXPECT_TRUE((converged(space->exp(a, v)) - a).isApprox(v, 1e-2));
  EXPECT_TRUE(converged(space->log(a, space->exp(a, v).values)).isApprox(v, 1e-2));
}

TEST_P(AnyManifold, AFrameIsOrthonormalAndGivesTheVolume) {
  const Matrix frame = space->frame(a.row(0));
  const Matrix tensors = space->tensors(a);
  EXPECT_TRUE(product(product(frame, tensor_at(tensors, 0)), frame.transpose()).isIdentity(1e-4));
  if (space->coordinates() == space->dim()) {
    EXPECT_NEAR(space->log_volume(a)[0], -std::log(std::abs(determinant(frame))), 1e-4);
  }
}

TEST_P(AnyManifold, APathThroughWaypointsIsAsLongAsItsLegs) {
  const Matrix stops = near_origin(9).topRows(2);
  const Path path = paths_via(*space, a, stops, b)[1];
  EXPECT_NEAR(path.length, space->distance(stack_rows(a.row(1), stops), stack_rows(stops, b.row(1))).values.sum(),
              1e-9);
  EXPECT_EQ(path.points.bottomRows(1), b.row(1));
  EXPECT_EQ(path.points.rows(), path.steps.size() + 1);
}

TEST_P(AnyManifold, WrongArgumentsAreRefused) {
  EXPECT_THROW(static_cast<void>(space->log(a, b.topRows(2))), InputError);
  EXPECT_THROW(static_cast<void>(space->exp(a, b.leftCols(1))), InputError);
  EXPECT_THROW(static_cast<void>(space->distance(a * std::nan(""), b)), InputError);
}

TEST(HalfPlane, LogMatchesTheClosedForm) {
  const Rows log = MetricManifold(half_plane()).log(RowVector{{-1, 1}}, RowVector{{1, 1}}, {.tolerance = 5e-4});
  EXPECT_EQ(log.status[0], Status::converged);
  EXPECT_TRUE(log.values.isApproxToConstant(1.246450, 1e-3)) << log.values;
}

TEST(FoldedSheet, ExpRefractsAtTheCrease) {
  const MetricManifold sheet(folded_sheet());
  const Matrix ends{{-1, -2}, {1, 2}};
  const Rows log = sheet.log(ends, ends.colwise().reverse(), {.tolerance = 5e-4});
  const Rows exp = sheet.exp(ends, log.values, {.tolerance = 5e-4});
  EXPECT_EQ(log.status, std::vector(2, Status::converged));
  EXPECT_TRUE(log.values.row(0).isApprox(RowVector{{1 + std::sqrt(10), 4}}, 1e-3)) << log.values;
  EXPECT_TRUE(exp.values.isApprox(ends.colwise().reverse(), 1e-3)) << exp.values;
  const Rows moved = sheet.transport(ends.row(0), ends.row(1), RowVector{{1, 1}});
  EXPECT_TRUE(moved.values.isApprox(RowVector{{1 / std::sqrt(10), 1}}, 1e-3)) << moved.values;
}

double turn_around(const Manifold& space, const Matrix& corners) {
  const Matrix first = space.frame(corners.row(0)).row(0);
  Matrix vector = first;
  for (Index i = 0; i < 3; ++i)
    vector = space.transport(corners.row(i), corners.row((i + 1) % 3), vector, {.tolerance = 5e-4}).values;
  return std::acos(space.inner(corners.row(0), first, vector)[0]);
}

TEST(Sphere, TransportAroundAnOctantIsAQuarterTurn) {
  EXPECT_NEAR(turn_around(*sphere(2), Matrix::Identity(3, 3)), std::numbers::pi / 2, 1e-12);
  EXPECT_NEAR(turn_around(MetricManifold(stereographic_sphere()), Matrix{{0, 0}, {1, 0}, {0, 1}}), std::numbers::pi / 2,
              1.5e-3);
}

TEST(Sphere, ALogReachesTheAntipode) {
  const RowVector pole{{0, 0.6, 0.8}};
  EXPECT_TRUE(sphere(2)->exp(pole, sphere(2)->log(pole, -pole).values).values.isApprox(-pole));
}

TEST(PoincareBall, AgreesWithItsOwnTensorsAndWithTheLorentzModel) {
  const auto ball = poincare_ball(3);
  const MetricManifold solved(std::make_shared<TensorField>(3, [](ConstMatrixView z) -> Matrix {
    return (2 / (1 - z.rowwise().squaredNorm().array()).sqrt().square()).square().matrix() *
           RowVector(Matrix::Identity(3, 3).reshaped());
  }));
  const Matrix x{{0.5, 0.1, -0.3}, {-0.2, 0.6, 0.4}};
  const RowVector v{{0.3, -0.2, 0.5}};
  EXPECT_TRUE(
      solved.transport(x.row(0), x.row(1), v).values.isApprox(ball->transport(x.row(0), x.row(1), v).values, 0.01));
  EXPECT_TRUE(solved.exp(x.row(0), v).values.isApprox(ball->exp(x.row(0), v).values, 0.01));
  Matrix lifted(2, 4);
  lifted << 1 + x.rowwise().squaredNorm().array(), 2 * x;
  lifted.array().colwise() /= 1 - x.rowwise().squaredNorm().array();
  EXPECT_NEAR(lorentz_space(3)->distance(lifted.row(0), lifted.row(1)).values[0],
              ball->distance(x.row(0), x.row(1)).values[0], 1e-12);
}

TEST(Exp, SaysSoWhenTheGeodesicLeavesTheDomain) {
  const MetricManifold disc(
      field(2, [](const RowVector& z) { return RowVector::Constant(2, z.norm() < 1 ? 1 : std::nan("")); }));
  EXPECT_EQ(disc.exp(Matrix::Zero(2, 2), Matrix{{0.5, 0}, {2, 0}}).status,
            (std::vector{Status::converged, Status::not_finite}));
}

TEST(Curvature, MatchesClosedForms) {
  const Matrix points{{0.3, 0.5}, {-1, 2}, {0.1, 0.05}};
  EXPECT_TRUE(MetricManifold(half_plane()).curvature(points).values.isApproxToConstant(-1, 1e-4));
  EXPECT_TRUE(MetricManifold(stereographic_sphere()).curvature(points).values.isApproxToConstant(1, 1e-4));
  // The saddle z = xy has K = −1 / (1 + x² + y²)².
  const Scalars saddle = MetricManifold(decoder(2, [](const net::Value& z) {
                           return net::Values{z, net::slice(z, 0, 0, 1) * net::slice(z, 0, 1, 1)};
                         })).curvature(points);
  EXPECT_EQ(saddle.status, std::vector(3, Status::converged));
  EXPECT_TRUE(saddle.values.isApprox(-(1 + points.rowwise().squaredNorm().array()).pow(-2).matrix(), 2e-3));
}

}  // namespace
}  // namespace geodesica::testing
