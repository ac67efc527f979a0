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

/// Runs on the widest instruction set that has rounded products.
class WithRounding : public ::testing::Test {
  void SetUp() override {
    if ((hwy::SupportedTargets() & HWY_AVX2) == 0) GTEST_SKIP() << "needs AVX2";
#if HWY_ARCH_X86
    if (__builtin_cpu_supports("avx512vnni") != 0) return;
#endif
    hwy::SetSupportedTargetsForTest(HWY_AVX2 | HWY_STATIC_TARGET);
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace geodesica::testing
