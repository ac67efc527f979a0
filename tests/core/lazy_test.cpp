#include <gtest/gtest.h>

#include <atomic>

#include "geodesica/core/parallel.h"
#include "geodesica/core/watchdog.h"

namespace geodesica {
namespace {

TEST(Lazy, IsMadeOnceAfterAnAttemptThatRanOutOfTime) {
  const Lazy<int> lazy;
  std::atomic<int> attempts = 0;
  const auto make = [&] {
    if (++attempts == 1) throw TimeIsUp();
    return std::make_unique<int>(7);
  };
  EXPECT_FALSE(in_time([&] { lazy.get(make); }));
  parallel_for(100, [&](Index /*task*/) { EXPECT_EQ(lazy.get(make), 7); });
  EXPECT_EQ(attempts, 2);
}

}  // namespace
}  // namespace geodesica
