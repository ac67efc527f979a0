#include "geodesica/flows/chain.h"
#include "geodesica/net/graph/differentiate.h"
#include "geodesica/net/train/layers.h"

namespace geodesica::flows {

using namespace net;

namespace {

/// The most that each of three layers may stretch. The margin below 1 covers the error of the power iteration.
constexpr float max_stretch = 0.97F;
constexpr Index max_exact_dim = 8;
/// Above that dimension, the series is cut after these terms. With this stretch, it then misses under 0.005 for an
/// eigenvalue at the limit, and far less for others.
constexpr int series_terms = 12;
constexpr float max_series_stretch = 0.9F;
/// sin(ωx)/ω has a slope of at most 1, and bends within the data's spread.
constexpr double frequency = 4;

/// The largest singular value, by power iteration from a fixed start until it stops growing.
float spectral_norm(const Eigen::Map<FloatMatrix>& weights) {
  Eigen::VectorXf v = Random(0).normals(weights.cols(), 1).cast<float>().normalized();
  float norm = 0;
  for (int round = 0; round < 100; ++round) {
    v = weights.transpose() * (weights * v);
    const float next = std::sqrt(v.norm());
    v.normalize();
    if (!(next > std::exchange(norm, next) * 1.0005F)) break;
  }
  return norm;
}

Value contracting_layer(Chain& chain, const Value& x, Index outputs, double gain) {
  Value layer = linear_layer(x, outputs, chain.random, gain);
  chain.constraints.emplace_back(
      [weights = layer->inputs[1], limit = chain.value->size > max_exact_dim ? max_series_stretch : max_stretch] {
        Eigen::Map<FloatMatrix> matrix(weights->parameter->values.data(), weights->shape[0], weights->shape[1]);
        matrix /= std::max(1.0F, spectral_norm(matrix) / limit);
        ++weights->parameter->version;
      });
  return layer;
}

/// log det(I + J), by Gaussian elimination. No pivot vanishes, since ‖J‖ < 1.
Value exact_log_det(const Graph& branch) {
  const Index dim = branch.inputs[0]->size;
  Values columns;
  for (Index i = 0; i < dim; ++i) {
    const Value axis = as_values(RowVector::Unit(dim, i));
    columns.push_back(jvp(branch, {axis})[0] + axis);
  }
  Value sum;
  for (Index i = 0; i < dim; ++i) {
    const Value pivot = slice(columns[i], 0, i, 1);
    accumulate(sum, map(Function::log, pivot));
    for (Index j = i + 1; j < dim; ++j) columns[j] = columns[j] - columns[i] * (slice(columns[j], 0, i, 1) / pivot);
  }
  return sum;
}

/// Σ (−1)ᵏ⁺¹·vᵀJᵏv / k, whose mean over random signs v is the same (Hutchinson, 1989).
Value estimated_log_det(const Graph& branch, const Value& probe) {
  const Graph times_jacobian{{probe}, jvp(branch, {probe})};
  Value power = probe;
  Value sum;
  for (int k = 1; k <= series_terms; ++k) {
    power = call(times_jacobian, {power})[0];
    accumulate(sum, total(power * probe) * scalar((k % 2 == 1 ? 1.0 : -1.0) / k));
  }
  return sum;
}

}  // namespace

void add_residual(Chain& chain, Index hidden) {
  const Index dim = chain.value->size;
  const auto wave = [](const Value& x) { return map(Function::sin, x * scalar(frequency)) * scalar(1 / frequency); };
  const Value seen = input({dim});
  Value h = contracting_layer(chain, seen, hidden, 1) + as_values(chain.random.normals(1, hidden) / frequency);
  if (chain.context) h = h + linear_layer(chain.context, hidden, chain.random, 0.3);
  h = wave(contracting_layer(chain, wave(h), hidden, 1));
  const Graph branch{{seen}, {contracting_layer(chain, h, dim, 0.01)}};

  if (dim > max_exact_dim && !chain.probe) chain.probe = input({dim});
  const Value log_det = chain.probe ? estimated_log_det(branch, chain.probe) : exact_log_det(branch);
  const Values results = call({{seen}, {branch.outputs[0], log_det}}, {chain.value});
  chain.value = chain.value + results[0];
  chain.log_det = chain.log_det + results[1];
  chain.inverses.push_back(
      {{dim}, [branch](const Value& y, const Value& guess) { return y - call(branch, {guess})[0]; }, 300});
}

}  // namespace geodesica::flows
