#include "geodesica/latent/graph_decoder.h"

#include "geodesica/core/error.h"
#include "geodesica/latent/rounding.h"
#include "geodesica/latent/space_metric.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/differentiate.h"
#include "geodesica/net/graph/operators.h"
#include "geodesica/net/onnx/lower.h"

namespace geodesica::latent {
namespace {

std::vector<net::Graph> lower_members(const std::vector<std::string>& models) {
  if (models.empty()) throw InputError("the space has no decoder; give one");
  std::vector<net::Graph> members;
  for (const std::string& model : models) {
    net::Graph decoder = onnx::lower(onnx::parse_model(model));
    if (!members.empty()) {
      const net::Graph& first = members[0];
      if (decoder.inputs[0]->size != first.inputs[0]->size || decoder.outputs[0]->shape != first.outputs[0]->shape) {
        throw InputError("decoder {} maps {} to {}, unlike the first; give an ensemble one latent and one data space",
                         members.size() + 1, to_string(decoder.inputs[0]->shape), to_string(decoder.outputs[0]->shape));
      }
      decoder = {first.inputs, net::call(decoder, first.inputs)};
    }
    if (decoder.outputs.size() > 1 && decoder.outputs[1]->size != decoder.outputs[0]->size) {
      with_place("the standard deviation",
                 [&] { return net::broadcast(decoder.outputs[1], decoder.outputs[0]->shape); });
    }
    members.push_back(decoder);
  }
  return members;
}

net::Graph mean_of_members(const std::vector<net::Graph>& members) {
  net::Value sum;
  for (const net::Graph& member : members) net::accumulate(sum, member.outputs[0]);
  return {members[0].inputs, {sum * net::scalar(1 / static_cast<double>(members.size()))}};
}

}  // namespace

GraphDecoder::GraphDecoder(const std::vector<std::string>& models) : GraphDecoder(lower_members(models)) {}

GraphDecoder::GraphDecoder(std::vector<net::Graph> members, std::shared_ptr<const Backend> backend)
    : members_(std::move(members)), smooth_(members_), backend_(std::move(backend)) {
  for (net::Graph& member : smooth_) {
    const net::Value rounded = std::exchange(member.outputs[0], without_final_rounding(member.outputs[0]));
    rounds_ = rounds_ || rounded != member.outputs[0];
  }
}

std::shared_ptr<const GraphDecoder> GraphDecoder::on(std::shared_ptr<const Backend> backend) const {
  return std::make_shared<GraphDecoder>(members_, std::move(backend));
}

std::shared_ptr<const GraphDecoder> GraphDecoder::shrunk(const Pooling& pooling) const {
  std::vector<net::Graph> members = smooth_;
  for (net::Graph& member : members) {
    for (net::Value& output : member.outputs) output = output->size > 1 ? pooling(output) : output;
  }
  return std::make_shared<GraphDecoder>(std::move(members), backend_);
}

bool GraphDecoder::is_identity() const { return latent::is_identity(smooth_); }

bool GraphDecoder::may_jump() const {
  return std::ranges::any_of(net::topological_order(smooth_mean().outputs), [](const net::Value& value) {
    const auto arithmetic = net::arithmetic_of(value);
    return is_rounding(value) || arithmetic == net::Arithmetic::greater || arithmetic == net::Arithmetic::equal;
  });
}

net::Graph GraphDecoder::smooth_mean() const { return mean_of_members(smooth_); }

void GraphDecoder::decode(ConstMatrixView points, float* means) const {
  const Backend::Function& function =
      decode_.get([&] { return std::make_unique<Backend::Function>(backend_->compile(mean_of_members(members_))); });
  function({FloatMatrix(points.cast<float>()).data()}, means, points.rows());
}

FloatMatrix GraphDecoder::deviations(ConstMatrixView points) const {
  const net::Value& std = smooth_[0].outputs[1];
  const net::Graph graph{smooth_[0].inputs, {std->size == size() ? std : net::broadcast(std, shape())}};
  return as_rows(net::evaluate(graph, {FloatMatrix(points.cast<float>()).data()}, points.rows())[0]);
}

Matrix GraphDecoder::pull(const Matrix& points, const FloatMatrix& cotangents) const {
  const Backend::Function& function = pull_.get([&] {
    const net::Graph mean = smooth_mean();
    const net::Value cotangent = net::input(shape());
    const net::Graph adjoint{{mean.inputs[0], cotangent}, net::vjp(mean, {cotangent})};
    return std::make_unique<Backend::Function>(backend_->compile(adjoint));
  });
  FloatMatrix gradients(points.rows(), points.cols());
  function({FloatMatrix(points.cast<float>()).data(), cotangents.data()}, gradients.data(), points.rows());
  return gradients.cast<double>();
}

Misfit GraphDecoder::misfit(double white, const RowVector& factors) const {
  const net::Graph mean = smooth_mean();
  const net::Value target = net::input({size()});
  const net::Value square =
      net::squared_norm((net::flatten(mean.outputs[0]) * net::scalar(white) - target) * net::as_values(factors));
  const std::shared_ptr<const net::Program> program =
      net::compile({mean.inputs[0], target}, {{square, net::vjp({mean.inputs, {square}}, {net::filled({1}, 1)})[0]}});
  const Index block = 2 * program->block_rows();
  const auto executors = std::make_shared<WorkspacePool<net::Executor>>([=] { return program->executor(block); });
  const auto at = [executors](const Matrix& points, const FloatMatrix& targets) {
    std::pair<Vector, Matrix> result;
    executors->use([&](net::Executor& executor) {
      Eigen::Map<FloatMatrix>(executor.input(0), points.rows(), points.cols()) = points.cast<float>();
      std::copy_n(targets.data(), targets.size(), executor.input(1));
      executor.run(0, points.rows());
      result = {Eigen::Map<const Eigen::VectorXf>(executor.output(0), points.rows()).cast<double>(),
                Eigen::Map<const FloatMatrix>(executor.output(1), points.rows(), points.cols()).cast<double>()};
    });
    return result;
  };
  return {at, block, true};
}

std::shared_ptr<const Metric> GraphDecoder::pull_back(const SpaceParts& parts, const AmbientMetric& metric,
                                                      bool mean_only) const {
  if (!mean_only) return space_metric(smooth_, parts, metric, backend_);
  if (!parts.process) return space_metric({smooth_mean()}, parts, metric, backend_);
  SpaceParts certain = parts;
  certain.process.reset();
  return space_metric({smooth_mean()}, certain, metric, backend_);
}

}  // namespace geodesica::latent
