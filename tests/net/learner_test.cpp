#include "geodesica/net/train/learner.h"

#include <gtest/gtest.h>

#include "geodesica/net/graph/differentiate.h"
#include "geodesica/net/train/layers.h"
#include "geodesica/net/train/training.h"

namespace geodesica::net {
namespace {

constexpr Index rows = 11;

Learner::Fill normal_rows(Index size) {
  return [size](Index row, std::span<float* const> inputs) { Random(7).fork(row).fill_normal(inputs[0], size); };
}

void expect_finite_differences(const Value& x, const Value& loss) {
  const Values parameters = parameters_of({loss});
  Learner learner({{x}, {loss}}, parameters, rows);
  const auto gradients = learner.gradients(rows, normal_rows(x->size));
  Random random(1);
  for (size_t i = 0; i < parameters.size(); ++i) {
    Parameter& parameter = *parameters[i]->parameter;
    const Eigen::RowVectorXf start = Eigen::Map<Eigen::RowVectorXf>(parameter.values.data(), parameters[i]->size);
    const Eigen::Map<const Eigen::RowVectorXf> gradient(gradients[i].data(), start.size());
    // Half along the gradient, so that the slope is not lost in rounding.
    const Eigen::RowVectorXf direction =
        random.normals(1, start.size()).cast<float>().normalized() / 2 + gradient.normalized();
    const auto loss_at = [&](float step) {
      std::ranges::copy(Eigen::RowVectorXf(start + step * direction), parameter.values.begin());
      ++parameter.version;
      return rows * learner.evaluate(rows, normal_rows(x->size))[0];
    };
    const double slope = (loss_at(0.01F) - loss_at(-0.01F)) / 0.02;
    EXPECT_NEAR(slope, gradient.dot(direction), 0.01 * gradient.norm() + 2e-5 * std::abs(loss_at(0)))
        << "parameter " << i;
  }
}

TEST(Learner, DenseGradientsMatchFiniteDifferences) {
  Random random(0);
  const Value x = input({53});
  const Value y = linear_layer(silu(linear_layer(x, 70, random)), 5, random);
  expect_finite_differences(x, squared_norm(y * map(Function::exp, free_values(5)) - scalar(1)));
}

TEST(Learner, ConvolutionGradientsMatchFiniteDifferences) {
  for (const Shape& sides : {Shape{8, 8}, Shape{7, 10}}) {
    Random random(0);
    const Value x = input({1, sides[0], sides[1], 3});
    expect_finite_differences(x,
                              squared_norm(doubling_layer(silu(halving_layer(x, 18, random)), sides, 3, random) - x));
  }
}

TEST(Learner, AGradientPenaltyHasTheRightGradient) {
  Random random(0);
  const Value x = input({1, 6, 6, 2});
  const Value score =
      linear_layer(silu(linear_layer(flatten(silu(halving_layer(x, 4, random))), 9, random)), 1, random);
  expect_finite_differences(x, squared_norm(vjp({{x}, {score}}, {filled({1}, 1)})[0]) + score);
}

TEST(LogGamma, MatchesTheStandardLibrary) {
  for (const float x : {0.01F, 0.5F, 1.0F, 2.5F, 40.0F, 3000.0F}) {
    EXPECT_NEAR(log_gamma(scalar(x))->fixed()[0], std::lgamma(x), 1e-5 * (1 + std::abs(std::lgamma(x))));
  }
}

TEST(Adam, TheFirstStepIsTheRateAgainstTheSign) {
  const Value weights = parameter({3}, {1, 1, 1});
  std::vector<float> gradient{5, -0.01F, 0};
  Adam({weights}).step(0, 0.1, {{gradient.data()}});
  EXPECT_TRUE(Eigen::Vector3f(weights->fixed()).isApprox(Eigen::Vector3f(0.9, 1.1, 1), 1e-4));
}

TEST(Training, StopsEarlyAndKeepsTheBestWeights) {
  const Value weight = parameter({1}, {0});
  float& value = weight->parameter->values[0];
  const Lesson lesson{.parameters = {weight},
                      .learn = [&](const Batch& /*batch*/) { return ++value; },
                      .assess = [&](std::span<const Index> /*rows*/) { return std::abs(value - 31); }};
  const TrainingReport report = train(lesson, 1000, {.epochs = 24, .batch = 95, .learning_rate = 1});
  EXPECT_EQ(value, 30);
  EXPECT_EQ(report.validation_loss, 1);
  EXPECT_LT(report.steps, report.planned_steps / 2);
}

}  // namespace
}  // namespace geodesica::net
