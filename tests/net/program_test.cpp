#include <algorithm>

#include "geodesica/net/cpu/schedule.h"
#include "geodesica/net/graph/differentiate.h"
#include "tests/support.h"

namespace geodesica::testing {
namespace {

TEST(Program, ABlockSharedAmongThreadsGivesTheSameBytes) {
  constexpr Index rows = 23;
  const net::Value z = net::input({5});
  const net::Value mean = curved(z, 1500);
  const auto program = net::compile({z}, {{mean}, {curved(mean * mean, 7)}});
  const FloatMatrix points = normal_matrix(rows, 5, 1).cast<float>();
  const auto result = [&](Index threads) -> FloatMatrix {
    const auto executor = program->executor(rows);
    std::copy_n(points.data(), points.size(), executor->input(0));
    executor->run_shared(0, rows, threads);
    executor->run_shared(1, rows, threads);
    return Eigen::Map<const FloatMatrix>(executor->output(1), rows, 7);
  };
  const FloatMatrix alone = result(1);
  for (const Index threads : {2, 5, 64}) EXPECT_EQ(result(threads), alone) << threads << " threads";
}

TEST(Program, RecomputingForTheAdjointGivesTheSameBytes) {
  const net::Value z = net::input({5});
  net::Value x = net::reshape(net::dense(z, normal_weights(5, 1 << 16, 1)), {1 << 12, 16});
  for (int layer = 0; layer < 12; ++layer)
    x = x + net::map(net::Function::tanh, net::dense(net::standardize(x, {0}, 0.1F), normal_weights(16, 16, layer)));
  const net::Value cotangent = net::input(x->shape);
  const std::vector<net::Values> stages{{x}, net::vjp({{z}, {x}}, {cotangent})};
  const auto gradient = [&](const net::Program& program, Index rows) -> Eigen::RowVectorXf {
    const auto executor = program.executor(rows);
    std::fill_n(executor->input(0), 5 * rows, 0.5F);
    executor->run_shared(0, rows, 2);
    std::copy_n(executor->output(0), rows * x->size, executor->input(1));
    executor->run_shared(1, rows, 2);
    return Eigen::Map<const Eigen::RowVectorXf>(executor->output(1) + 5 * (rows - 1), 5);
  };
  const auto keeping = net::compile({z, cotangent}, stages);
  const auto recomputing = net::compile({z, cotangent}, stages, 1 << 18);
  EXPECT_GT(recomputing->multiply_adds(), 1.2 * keeping->multiply_adds());
  EXPECT_LT(recomputing->multiply_adds(), 1.5 * keeping->multiply_adds());
  for (const Index rows : {1, 3}) EXPECT_EQ(gradient(*recomputing, rows), gradient(*keeping, 1));
  const auto arena = [&](Index kept) { return net::make_schedule({z, cotangent}, stages, kept).arena_size; };
  EXPECT_LT(arena(1 << 18), 2 * arena(1 << 30) / 3);
}

}  // namespace
}  // namespace geodesica::testing
