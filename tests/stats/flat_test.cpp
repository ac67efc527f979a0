#include <rapidcheck.h>

#include "geodesica/fitting/kmeans.h"
#include "geodesica/manifold/closed_form.h"
#include "geodesica/stats/clusters.h"
#include "geodesica/stats/distances.h"
#include "tests/kernels/support.h"
#include "tests/support.h"

namespace geodesica::testing {
namespace {

/// Lloyd's algorithm as the textbook has it. Gives each point's centre.
Matrix textbook_lloyd(const Matrix& points, Matrix centers, int rounds) {
  Eigen::ArrayX<Index> members(points.rows());
  for (int round = 0; round < rounds; ++round) {
    Matrix sums = Matrix::Zero(centers.rows(), centers.cols());
    for (Index i = 0; i < points.rows(); ++i) {
      (centers.rowwise() - points.row(i)).rowwise().squaredNorm().minCoeff(&members[i]);
      sums.row(members[i]) += points.row(i);
    }
    for (Index k = 0; k < centers.rows(); ++k) {
      if (const Index size = (members == k).count(); size > 0) centers.row(k) = sums.row(k) / size;
    }
  }
  return centers(members, Eigen::all);
}

TEST(FlatSpace, DistancesKeepTheirDigitsAtAnyOffsetAndSize) {
  EXPECT_TRUE(rc::check([](bool far, bool wide) {
    const Index dim = any_size(wide ? 200 : 9);
    const Matrix a = normal_matrix(any_size(150), dim, 1).array() + (far ? 1e9 : 0);
    const Matrix b = normal_matrix(any_size(600), dim, 2).array() + (far ? 1e9 : 0);
    const Matrix found = distances(*euclidean_space(dim), a, b).values;
    for (Index i = 0; i < a.rows(); ++i)
      RC_ASSERT(found.row(i).isApprox((b.rowwise() - a.row(i)).rowwise().norm().transpose(), 1e-14));
  }));
}

TEST(FlatSpace, SkippingPointsChangesNoRoundOfLloyds) {
  EXPECT_TRUE(rc::check([](bool has_idle_center) {
    const Matrix points = normal_matrix(20 + any_size(300), any_size(5), any_size(100));
    Matrix centers = points.topRows(any_size(12));
    if (has_idle_center) centers.bottomRows(1).array() += 100;
    const auto rounds = static_cast<int>(any_size(30));
    const fitting::Clusters found = fitting::settle(points, centers, 0, rounds);
    RC_ASSERT((found.centers(found.members, Eigen::all) - textbook_lloyd(points, centers, rounds)).norm() < 1e-9);
  }));
}

TEST(FlatSpace, KMeansSettlesOnDataWithoutClusters) {
  const Matrix points = normal_matrix(20'000, 8, 5);
  const Clustering found = kmeans(*euclidean_space(8), points, 4);
  EXPECT_EQ(found.status, std::vector(4, Status::converged));
  EXPECT_LT((found.centers(found.members, Eigen::all) - textbook_lloyd(points, found.centers, 1)).norm(), 1e-9);
}

}  // namespace
}  // namespace geodesica::testing
