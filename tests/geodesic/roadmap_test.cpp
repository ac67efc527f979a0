#include <rapidcheck.h>

#include <set>

#include "geodesica/geodesic/graph/frontier.h"
#include "geodesica/geodesic/grid/metric_table.h"
#include "tests/kernels/support.h"
#include "tests/support.h"

namespace geodesica::testing {
namespace {

TEST(Frontier, GivesNodesInTheOrderOfASortedSet) {
  EXPECT_TRUE(rc::check([] {
    const Index nodes = any_size(200);
    Random random(any_size(1000));
    Frontier frontier(nodes);
    std::vector<float> keys(nodes, 100);
    std::set<std::pair<float, std::int32_t>> open;
    for (Index step = 0; step < 5 * nodes || !open.empty(); ++step) {
      const auto node = static_cast<std::int32_t>(random.below(nodes));
      if (step < 5 * nodes && random.below(4) > 0 && !frontier.is_closed(node)) {
        open.erase({keys[node], node});
        keys[node] = std::min(keys[node], static_cast<float>(random.below(100)));
        open.emplace(keys[node], node);
        frontier.lower(node, keys[node]);
      } else if (!open.empty()) {
        RC_ASSERT(frontier.least_key() == open.begin()->first);
        RC_ASSERT(frontier.pop() == open.extract(open.begin()).value().second);
      }
      RC_ASSERT(frontier.empty() == open.empty());
    }
  }));
}

TEST(MetricTable, DerivativesMatchDifferencesOfLengths) {
  using Place = MetricTable::Place;
  const auto metric = decoder(2, [](const net::Value& z) { return net::Values{curved(z)}; });
  const MetricTable table(MetricGrid(*metric, {RowVector::Constant(2, -1), RowVector::Constant(2, 1)}, 64));
  const std::vector<Place> nodes{{0.2F, 0.2F}, {0.4F, 0.3F}, {0.5F, 0.55F}, {0.3F, 0.7F}, {0.6F, 0.8F}, {0.8F, 0.4F}};
  const std::vector samples{20, 25, 21, 30, 33};
  std::vector<MetricTable::Derivatives> derivatives(samples.size());
  table.differentiate(nodes, samples, derivatives);
  for (size_t i = 0; i < samples.size(); ++i) {
    const Place along = (nodes[i + 1] - nodes[i]).normalized();
    const Place across(-along.y(), along.x());
    constexpr float h = 0.02F;
    const auto length = [&](float first, float second) {
      float value = 0;
      table.measure(std::vector<Place>{nodes[i] + h * first * across, nodes[i + 1] + h * second * across},
                    {&samples[i], 1}, {&value, 1});
      return value;
    };
    const auto& [slopes, first, mixed, second] = derivatives[i];
    const float pace = length(0, 0) / (nodes[i + 1] - nodes[i]).norm();
    EXPECT_NEAR(slopes[0].dot(across), (length(1, 0) - length(-1, 0)) / (2 * h), 0.01 * pace);
    EXPECT_NEAR(slopes[1].dot(across), (length(0, 1) - length(0, -1)) / (2 * h), 0.01 * pace);
    EXPECT_NEAR(first, (length(1, 0) + length(-1, 0) - 2 * length(0, 0)) / (h * h), 0.05 * first);
    EXPECT_NEAR(second, (length(0, 1) + length(0, -1) - 2 * length(0, 0)) / (h * h), 0.05 * second);
    EXPECT_NEAR(mixed, (length(1, 1) + length(-1, -1) - length(1, -1) - length(-1, 1)) / (4 * h * h), 0.05 * first);
  }
}

}  // namespace
}  // namespace geodesica::testing
