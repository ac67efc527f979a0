#include "geodesica/kernels/convolution.h"

#include "geodesica/kernels/winograd.h"
#include "tests/kernels/support.h"

namespace geodesica::kernels {
namespace {

using testing::any_size;

/// By the definition, in double precision.
Vector convolved(const Window& w, bool transposed, const Eigen::VectorXf& image, const Eigen::VectorXf& weights,
                 const Eigen::VectorXf& bias) {
  const Index outs = transposed ? w.fine_channels : w.coarse_channels;
  Vector out = bias.head(outs).cast<double>().replicate(element_count(transposed ? w.fine : w.coarse), 1);
  const Index taps = element_count(w.taps);
  const Index each = w.fine_channels / w.groups;
  for (Index pixel = 0; pixel < element_count(w.coarse); ++pixel) {
    for (Index tap = 0; tap < taps; ++tap) {
      const Index y = pixel / w.coarse[1] * w.strides[0] + tap / w.taps[1] * w.dilations[0] - w.pads[0];
      const Index x = pixel % w.coarse[1] * w.strides[1] + tap % w.taps[1] * w.dilations[1] - w.pads[1];
      if (y < 0 || y >= w.fine[0] || x < 0 || x >= w.fine[1]) continue;
      for (Index k = 0; k < w.coarse_channels * each; ++k) {
        const Index coarse = pixel * w.coarse_channels + k / each;
        const Index fine =
            (y * w.fine[1] + x) * w.fine_channels + k / each / (w.coarse_channels / w.groups) * each + k % each;
        out[transposed ? fine : coarse] += double{weights[k * taps + tap]} * image[transposed ? coarse : fine];
      }
    }
  }
  return out;
}

/// The largest error as a share of the largest output. The parts run backwards, on outputs that start as NaN.
template <class Plan>
double error_of(Window window, bool transposed, Index end_pad) {
  for (size_t axis = 0; axis < 2; ++axis) {
    window.fine.push_back((window.coarse[axis] - 1) * window.strides[axis] +
                          (window.taps[axis] - 1) * window.dilations[axis] + 1 - window.pads[axis] - end_pad);
  }
  const Eigen::VectorXf image = Eigen::VectorXf::Random(element_count(transposed ? window.coarse : window.fine) *
                                                        (transposed ? window.coarse_channels : window.fine_channels));
  const Eigen::VectorXf bias = Eigen::VectorXf::Random(256);
  const Eigen::VectorXf weights = Eigen::VectorXf::Random(element_count(window.taps) * window.coarse_channels *
                                                          window.fine_channels / window.groups);
  const Vector expected = convolved(window, transposed, image, weights, bias);
  const Plan plan(window, transposed, weights.data(), bias.data());
  Eigen::VectorXf out = Eigen::VectorXf::Constant(expected.size(), NAN);
  const Buffer scratch(plan.scratch_size());
  for (Index part = plan.parts(); part-- > 0;) plan.apply(image.data(), part, out.data(), scratch.data());
  return (out.cast<double>() - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() / expected.cwiseAbs().maxCoeff();
}

using Convolutions = testing::OnEachTarget;
INSTANTIATE_TEST_SUITE_P(Targets, Convolutions, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST_P(Convolutions, BandsGroupsAndDepthwiseOnesMatchTheDefinition) {
  EXPECT_TRUE(rc::check([](bool transposed, bool depthwise) {
    const Index groups = any_size(depthwise ? 40 : 3);
    Window window{.fine_channels = groups * (depthwise ? 1 : any_size(8)),
                  .coarse_channels = groups * (depthwise ? 1 : any_size(8)),
                  .groups = groups};
    for (int axis = 0; axis < 2; ++axis) {
      window.coarse.push_back(any_size(60) + 3);
      window.taps.push_back(any_size(3));
      window.strides.push_back(any_size(3));
      window.dilations.push_back(any_size(2));
      window.pads.push_back(any_size(2) - 1);
    }
    RC_ASSERT(error_of<Convolution>(window, transposed, any_size(2) - 1) < 2e-6);
  }));
}

TEST_P(Convolutions, WinogradsMatchesTheDefinition) {
  for (const Index side : {17, 38}) {
    for (const Index pad : {0, 1, 2}) {
      const Window window{{}, {side, side + 3}, {3, 3}, {1, 1}, {1, 1}, {pad, 2 - pad}, 32, 48};
      ASSERT_TRUE(Winograd::suits(window));
      for (const bool transposed : {false, true}) EXPECT_LT(error_of<Winograd>(window, transposed, pad % 2), 1e-5);
    }
  }
}

}  // namespace
}  // namespace geodesica::kernels
