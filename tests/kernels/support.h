#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <rapidcheck.h>

#include "geodesica/core/matrix.h"

namespace geodesica::testing {

inline Index any_size(Index most) { return *rc::gen::resize(100, rc::gen::inRange<Index>(1, most + 1)); }

/// Runs on each instruction set that this processor has.
class OnEachTarget : public ::testing::TestWithParam<std::int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam() | HWY_STATIC_TARGET); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

/// Runs on the instruction set that has rounded products.
class WithRounding : public ::testing::Test {
  void SetUp() override {
    if ((hwy::SupportedTargets() & HWY_AVX2) == 0) GTEST_SKIP() << "needs AVX2";
    hwy::SetSupportedTargetsForTest(HWY_AVX2 | HWY_STATIC_TARGET);
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace geodesica::testing
