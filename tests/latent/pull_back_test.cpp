#include "geodesica/manifold/curve.h"
#include "tests/support.h"

namespace geodesica::testing {
namespace {

TEST(PullBack, TheGradientOfALongLineMatchesFiniteDifferences) {
  const auto metric = decoder(3, [](const net::Value& z) { return net::Values{curved(z), z * z}; });
  std::vector<Polyline> lines(3, {normal_matrix(251, 3, 1), normal_matrix(250, 1, 2).cwiseAbs(), true});
  const Matrix direction = normal_matrix(251, 3, 3);
  lines[1].nodes += 1e-3 * direction;
  lines[2].nodes -= 1e-3 * direction;
  measure_all(*metric, lines);
  const double slope = lines[0].weights.dot(lines[1].energies - lines[2].energies) / 2e-3;
  EXPECT_NEAR(lines[0].gradient.cwiseProduct(direction).sum(), slope, 1e-3 * std::abs(slope));
}

TEST(PullBack, AShortSegmentsEnergyIsGivenByTheTensor) {
  const auto metric = decoder(4, [](const net::Value& z) { return net::Values{curved(z)}; });
  const RowVector point = normal_matrix(1, 4, 1);
  const RowVector step = 0.01 * normal_matrix(1, 4, 2);
  Polyline line{straight_line(point - step / 2, point + step / 2, 1)};
  measure_all(*metric, {&line, 1});
  const Matrix tensors = metric->tensors(point);
  EXPECT_NEAR(step.dot(step * tensor_at(tensors, 0)), line.energies[0], 1e-3 * line.energies[0]);
  EXPECT_TRUE(metric->apply(point, step).isApprox(step * tensor_at(tensors, 0), 1e-5));
}

}  // namespace
}  // namespace geodesica::testing
