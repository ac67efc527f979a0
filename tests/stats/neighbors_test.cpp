#include "geodesica/fitting/neighbors.h"

#include <rapidcheck.h>

#include "geodesica/core/indices.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/manifold/closed_form.h"
#include "tests/kernels/support.h"
#include "tests/support.h"

namespace geodesica::testing {
namespace {

/// The places of the `count` least values. Ties go to the lower place.
std::vector<Index> least(const Vector& values, Index count) {
  std::vector<Index> order = index_range(0, values.size());
  std::ranges::partial_sort(order, order.begin() + count, {}, [&](Index i) { return std::pair(values[i], i); });
  order.resize(count);
  return order;
}

TEST(Nearest, RowsOfATableAreThoseOfAFullSearchWithCategoriesAndMissingCells) {
  EXPECT_TRUE(rc::check([](bool whole, bool has_gaps) {
    Matrix rows = 3 * normal_matrix(any_size(700), 1 + any_size(6), any_size(100));
    if (whole) rows = rows.array().round();
    rows.col(0) = rows.col(0).array().abs().round();
    if (has_gaps) rows = (normal_matrix(rows.rows(), rows.cols(), 0).array() > 1).select(std::nan(""), rows);
    RowVector spreads = RowVector::LinSpaced(rows.cols(), 0, 4);
    const fitting::Neighbors found = fitting::nearest_rows(rows, spreads, any_size(9));
    for (const Index i : thin_out(index_range(0, rows.rows()), 20)) {
      Vector sums = Vector::Zero(rows.rows());
      for (Index k = 0; k < rows.size(); ++k) {
        const auto [other, j] = std::div(k, rows.cols());
        const double gap = std::abs(rows(i, j) - rows(other, j));
        if (gap == 0 || (std::isnan(rows(i, j)) && std::isnan(rows(other, j)))) continue;
        sums[other] += j == 0 || std::isnan(gap) ? 1 : gap / spreads[j];
      }
      const Vector expected = sums(least(sums, found.indices.cols()));
      RC_ASSERT((found.distances.row(i).transpose() - expected).norm() < 1e-9);
      RC_ASSERT((Vector(sums(found.indices.row(i))) - expected).norm() < 1e-9);
    }
  }));
}

TEST(Nearest, AreThoseOfAFullSearchAtAnyOffsetAndWithTies) {
  EXPECT_TRUE(rc::check([](bool whole, bool far) {
    Matrix points = 3 * normal_matrix(any_size(1500), any_size(12), any_size(100));
    if (whole) points = points.array().round();
    if (far) points.topRows(points.rows() / 2).array() += 1e7;
    const Matrix queries = points(thin_out(index_range(0, points.rows()), 20), Eigen::all).array() + 0.5;
    const fitting::Neighbors found = fitting::nearest(queries, points, any_size(9));
    for (Index i = 0; i < queries.rows(); ++i) {
      const Vector squares = (points.rowwise() - queries.row(i)).rowwise().squaredNorm();
      RC_ASSERT(std::ranges::equal(found.indices.row(i), least(squares, found.indices.cols())));
    }
  }));
}

TEST(Neighbors, OnClosedFormsAreThoseOfAFullSearch) {
  for (const auto& manifold : {poincare_ball(3), sphere(2), euclidean_space(3)}) {
    Matrix points = normal_matrix(700, 3, 2).rowwise().normalized();
    if (manifold->dim() == 3) points = normal_matrix(700, 1, 3).array().tanh().matrix().col(0).asDiagonal() * points;
    points.bottomRows(20) = points.topRows(20).eval();
    const NeighborGraph graph = manifold->neighbors(points, 5);
    for (Index i = 0; i < points.rows(); ++i) {
      Vector all = manifold->distance(points.row(i).replicate(points.rows(), 1), points).values;
      all[i] = HUGE_VAL;
      ASSERT_TRUE(std::ranges::equal(graph.indices.row(i), least(all, 5))) << i;
      ASSERT_EQ(graph.distances(i, 4), all[graph.indices(i, 4)]);
    }
  }
}

TEST(Neighbors, MatchTheSolvedMatrixInFiveDimensions) {
  const Matrix points = 0.5 * normal_matrix(80, 5, 8);
  const MetricManifold manifold(decoder(5, [](const net::Value& z) { return net::Values{curved(z, 24)}; }), points);
  const NeighborGraph graph = manifold.neighbors(points, 4);
  const NeighborGraph expected = manifold.Manifold::neighbors(points, 4, {.start = Start::straight});
  EXPECT_LT((graph.distances.cwiseQuotient(expected.distances).array() - 1).abs().maxCoeff(), 0.015);
}

// Each latent is bent or folded, and the result is flat. So a pair on one side of all folds is its chord apart.
TEST(Neighbors, AreWithinTheirErrorsAtAnySpacingAndAcrossFolds) {
  for (const double spread : {1.0, 0.3, 1e-6}) {
    const Matrix points = (spread * normal_matrix(300, 4, 5)).rowwise() + RowVector{{0, 1, 1, 1}};
    const auto bent = [](const net::Value& z) { return z * z * z + z; };
    const MetricManifold manifold(decoder(4,
                                          [&](const net::Value& z) {
                                            return net::Values{net::map(net::Function::abs, net::slice(z, 0, 0, 1)),
                                                               bent(net::slice(z, 0, 1, 3))};
                                          }),
                                  points);
    Matrix unfolded = points.array().cube() + points.array();
    unfolded.col(0) = points.col(0);
    const NeighborGraph graph = manifold.neighbors(points, 3);
    Index converged = 0;
    Index missed = 0;
    for (Index k = 0; k < graph.indices.size(); ++k) {
      if (graph.status[k] != Status::converged) continue;
      const double exact = (unfolded.row(k / 3) - unfolded.row(graph.indices(k / 3, k % 3))).norm();
      ++converged;
      missed += std::abs(graph.distances(k / 3, k % 3) / exact - 1) > 0.01 ? 1 : 0;
    }
    EXPECT_GT(converged, 0) << spread;
    EXPECT_LE(missed, converged / 100) << spread;
  }
}

}  // namespace
}  // namespace geodesica::testing
