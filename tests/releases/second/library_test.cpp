// The names that the second release adds to docs/cpp.md.

#include <geodesica/geodesica.h>

#include <cmath>

#include "tests/releases/scratch_folder.h"

namespace {

using namespace geodesica;
using SecondRelease = InScratchFolder;

/// 40 points on the unit circle, from the angle 0 to 3.9.
Matrix arc() {
  Matrix points(40, 2);
  for (int i = 0; i < 40; ++i) points.row(i) << std::cos(0.1 * i), std::sin(0.1 * i);
  return points;
}

io::Data data_of(const Matrix& rows) {
  io::write_array("data.npy", rows);
  return io::read_data("data.npy");
}

/// Accepts the rows whose first value is negative.
Vector to_the_left(const Matrix& rows, const std::vector<Index>& /*sources*/) {
  return (1 + (5 * rows.col(0).array()).exp()).inverse();
}

TEST_F(SecondRelease, Tether) {
  const Matrix codes = arc();
  const Space space = Space::of_points(codes).with_tether(0);
  EXPECT_TRUE(space.notes().empty());
  const auto flat = [](ConstMatrixView points) -> Matrix { return Matrix{{1, 0, 0, 1}}.replicate(points.rows(), 1); };
  const MetricManifold tethered(std::make_shared<TensorField>(2, flat), codes, 0.01);
  EXPECT_NEAR(tethered.paths(codes.row(0), codes.row(20))[0].length, 2 * std::sin(1), 0.02);
}

TEST_F(SecondRelease, Trajectories) {
  const Matrix codes = arc();
  const Space space = Space::of_points(codes);
  const auto manifold = space.manifold();
  EXPECT_NEAR(pseudotime(*manifold, codes, {0}, {}, true).values[20], 2 * std::sin(1), 0.02);
  const std::vector<Path> paths = ThroughData(*manifold, codes).paths(codes.row(0), Matrix(0, 2), codes.row(39));
  EXPECT_GT(paths[0].length, 3);
  EXPECT_EQ(find_trends(space, paths).peaking(1), std::vector<Index>{1});
  EXPECT_EQ(embed_in_disk(data_of(codes), {.neighbors = 5, .root = "0"}).model.points().rows(), 40);
}

TEST_F(SecondRelease, Counterfactuals) {
  const Matrix rows = arc(), refused = rows.middleRows(5, 1);
  const Space space = fit_space(data_of(rows), {.hidden = {8}, .training = {.epochs = 1}, .standardize = true}).space;
  EXPECT_TRUE(counterfactuals(space, {}, refused, to_the_left, {.probability = 0.6, .rising = {"2"}})[0].found);
  EXPECT_FALSE(unequal_pairs(space, {}, rows, to_the_left, {.neighbors = 3}).empty());
  const auto plane = Space::of_points(rows).manifold();
  EXPECT_NEAR(paths_to_class(*plane, rows, refused, to_the_left)[0].path.length, refused(0, 0), 0.03);
}

TEST_F(SecondRelease, Inference) {
  const Matrix x = arc(), observation = x.topRows(1);
  const Matrix theta = (x.col(0).array() > 0).cast<double>();
  const FlowOptions options{.blocks = 2, .hidden = 8, .training = {.epochs = 1}};
  const io::Dataset parameters = io::Dataset::of(theta.cast<float>()), simulated = io::Dataset::of(x.cast<float>());
  const Flow flow = fit_flow(parameters, simulated, options).flow;
  EXPECT_NEAR(flow.probabilities(observation)[0].probabilities.sum(), 1, 1e-3);
  EXPECT_GT(calibrate_near(flow, observation, theta, x).ranks.rows(), 0);
  EXPECT_EQ(check_predictions(flow, observation, x).p_values.size(), 2);
}

}  // namespace
