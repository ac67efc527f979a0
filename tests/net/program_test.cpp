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

}  // namespace
}  // namespace geodesica::testing
