#include "geodesica/net/train/learner.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/kernels/gradients.h"
#include "geodesica/net/graph/differentiate.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {
namespace {

WeightGradient weight_gradient_of(const Value& layer) {
  const auto summing = [](const auto& plan, bool transposed, Index count) -> WeightGradient {
    return [=](const float* x, const float* cotangent, Index rows, float* gradient) {
      plan->sum(transposed ? cotangent : x, transposed ? x : cotangent, rows * count, gradient);
    };
  };
  if (const auto* convolution = operator_as<op::Convolve>(layer))
    return summing(std::make_shared<kernels::ConvolutionGradient>(convolution->window), convolution->transposed,
                   layer->shape[0]);
  const Shape& shape = layer->inputs[1]->shape;
  return summing(std::make_shared<kernels::OuterProducts>(shape[0], shape[1]),
                 operator_as<op::Dense>(layer)->transposed, layer->size / layer->shape.back());
}

}  // namespace

Learner::Learner(const Graph& objective, const Values& parameters, Index max_batch, const AdamOptions& options)
    : adam_(parameters, options),
      figures_(std::ssize(objective.outputs)),
      gradients_(parameters.size()),
      executors_([this] { return program_->executor(block_rows_); }) {
  std::vector<LayerUse> uses = layer_uses(objective.outputs[0], parameters);
  // The largest first, so that threads end together.
  std::ranges::stable_sort(uses, std::greater(), [](const LayerUse& use) { return use.layer->inputs[1]->size; });
  Values recorded;
  for (const auto& [layer, cotangent] : uses) {
    const Term& term =
        terms_.emplace_back(Term{layer, weight_gradient_of(layer), kernels::Buffer(layer->inputs[1]->size),
                                 kernels::Buffer(layer->inputs[2]->size)});
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i] == layer->inputs[1]) gradients_[i].push_back(term.weights.data());
      if (parameters[i] == layer->inputs[2]) gradients_[i].push_back(term.bias.data());
    }
    for (const Value& value : {layer->inputs[0], cotangent}) {
      recorded.push_back(value);
      records_.emplace_back(max_batch * value->size);
    }
  }
  program_ = compile(objective.inputs, {objective.outputs, recorded});
  block_rows_ = std::min<Index>(ceil_div(max_batch, thread_count()), 4 * program_->block_rows());
}

RowVector Learner::run(Index rows, const Fill& fill, bool differentiates) {
  program_->refresh();
  const Shape ins = program_->input_sizes();
  const Shape outs = program_->output_sizes();
  Eigen::MatrixXf figures(rows, figures_);
  parallel_for(ceil_div(rows, block_rows_), [&](Index block) {
    executors_.use([&](Executor& executor) {
      const Index first = block * block_rows_;
      const Index count = std::min(block_rows_, rows - first);
      std::vector<float*> inputs(ins.size());
      for (Index row = 0; row < count; ++row) {
        for (size_t i = 0; i < ins.size(); ++i) inputs[i] = executor.input(i) + row * ins[i];
        fill(first + row, inputs);
      }
      executor.run(0, count);
      for (Index i = 0; i < figures_; ++i) std::copy_n(executor.output(i), count, &figures(first, i));
      if (!differentiates) return;
      executor.run(1, count);
      for (size_t i = 0; i < records_.size(); ++i) {
        const Index size = outs[figures_ + i];
        std::copy_n(executor.output(figures_ + i), count * size, records_[i].data() + first * size);
      }
    });
  });
  return figures.cast<double>().colwise().mean();
}

void Learner::sum_gradients(Index rows) {
  parallel_for(std::ssize(terms_), [&](Index i) {
    const Term& term = terms_[i];
    const float* const cotangent = records_[2 * i + 1].data();
    term.weight_gradient(records_[2 * i].data(), cotangent, rows, term.weights.data());
    if (!term.layer->inputs[2]->parameter) return;
    const Index channels = term.layer->shape.back();
    Eigen::Map<Eigen::RowVectorXf> bias(term.bias.data(), channels);
    bias.setZero();
    for (Index at = 0; at < rows * term.layer->size; at += channels)
      bias += Eigen::Map<const Eigen::RowVectorXf>(cotangent + at, channels);
  });
}

RowVector Learner::evaluate(Index rows, const Fill& fill) { return run(rows, fill, false); }

RowVector Learner::step(Index number, double rate, Index rows, const Fill& fill) {
  RowVector figures = run(rows, fill, true);
  sum_gradients(rows);
  adam_.step(number, rate, gradients_);
  return figures;
}

std::vector<std::vector<float>> Learner::gradients(Index rows, const Fill& fill) {
  run(rows, fill, true);
  sum_gradients(rows);
  std::vector<std::vector<float>> sums;
  for (size_t i = 0; i < gradients_.size(); ++i) {
    std::vector<float>& sum = sums.emplace_back(adam_.parameters()[i]->size, 0.0F);
    for (const float* part : gradients_[i]) kernels::add_scaled(1, part, sum.data(), std::ssize(sum));
  }
  return sums;
}

}  // namespace geodesica::net
