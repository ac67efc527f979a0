#include "geodesica/latent/tangent_map.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/geodesic/maps/curvature.h"
#include "geodesica/kernels/rows.h"
#include "geodesica/net/graph/differentiate.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica {
namespace {

/// Up to this dimension, a tensor comes from dot products; above it, from one adjoint pass for each axis.
constexpr Index max_gram_dim = 64;
/// The floats that all values of all columns of J may take.
constexpr Index max_gram_floats = Index{1} << 27;

}  // namespace

TangentMap::TangentMap(const Embedding& embedding, std::shared_ptr<const Backend> backend)
    : backend_(std::move(backend)),
      map_(embedding.map),
      vector_(net::input(map_.inputs[0]->shape)),
      steps_(net::jvp(map_, {vector_})),
      lowered_(steps_) {
  if (!embedding.form) return;
  const net::Graph& form = *embedding.form;
  const net::Values form_steps(form.inputs.begin() + std::ssize(steps_), form.inputs.end());
  const net::Values slopes = net::vjp({form_steps, form.outputs}, {net::filled(form.outputs[0]->shape, 0.5)});
  net::Values arguments = map_.outputs;
  arguments.insert(arguments.end(), steps_.begin(), steps_.end());
  lowered_ = net::call({form.inputs, slopes}, arguments);
}

Matrix TangentMap::tensors(ConstMatrixView points) const {
  const Index dim = vector_->size;
  Index floats = 0;
  for (const net::Value& value : net::topological_order(map_.outputs)) floats += value->op ? value->size : 0;
  if (backend_ == cpu_backend() && dim <= max_gram_dim && dim * floats <= max_gram_floats) return gram_matrices(points);
  Matrix result(points.rows(), dim * dim);
  for (Index i = 0; i < points.rows(); ++i) {
    const Matrix tensor = apply(points.row(i).replicate(dim, 1), Matrix::Identity(dim, dim));
    Eigen::Map<Matrix>(result.row(i).data(), dim, dim) = (tensor + tensor.transpose()) / 2;
  }
  return result;
}

Matrix TangentMap::gram_matrices(ConstMatrixView points) const {
  const net::Program& program = forward_.get([&] {
    net::Values outputs = steps_;
    outputs.insert(outputs.end(), lowered_.begin(), lowered_.end());
    return net::compile({map_.inputs[0], vector_}, {outputs});
  });
  const Index dim = vector_->size;
  const Index block = std::max<Index>(1, std::min(program.block_rows() / dim, ceil_div(points.rows(), thread_count())));
  const WorkspacePool<net::Executor> executors([&] { return program.executor(block * dim); });
  Matrix result = Matrix::Zero(points.rows(), dim * dim);
  parallel_for(ceil_div(points.rows(), block), [&](Index b) {
    executors.use([&](net::Executor& executor) {
      const Index count = std::min(block, points.rows() - b * block);
      Eigen::Map<FloatMatrix>(executor.input(0), count, dim * dim) =
          points.middleRows(b * block, count).cast<float>().replicate(1, dim);
      Eigen::Map<FloatMatrix>(executor.input(1), count * dim, dim) =
          FloatMatrix::Identity(dim, dim).replicate(count, 1);
      executor.run(0, count * dim);
      for (Index p = 0; p < count; ++p) {
        Eigen::Map<Matrix> tensor(result.row(b * block + p).data(), dim, dim);
        for (size_t k = 0; k < steps_.size(); ++k) {
          const Index size = steps_[k]->size;
          const float* steps = executor.output(k) + p * dim * size;
          const float* lowered = executor.output(steps_.size() + k) + p * dim * size;
          for (Index i = 0; i < dim; ++i) {
            for (Index j = 0; j <= i; ++j)
              tensor(j, i) = tensor(i, j) += kernels::dot(steps + i * size, lowered + j * size, size);
          }
        }
      }
    });
  });
  return result;
}

Matrix TangentMap::apply(ConstMatrixView points, ConstMatrixView vectors) const {
  const Backend::Function& round_trip = round_trip_.get([&] {
    return std::make_unique<Backend::Function>(
        backend_->compile({{map_.inputs[0], vector_}, net::vjp(map_, lowered_)}));
  });
  const FloatMatrix places = points.cast<float>();
  const FloatMatrix directions = vectors.cast<float>();
  FloatMatrix result(points.rows(), points.cols());
  round_trip({places.data(), directions.data()}, result.data(), points.rows());
  return result.cast<double>();
}

Vector TangentMap::curvatures(ConstMatrixView points) const {
  // From z, w, p and q to M·w, its derivative along p, and the derivative of that along q.
  const Backend::Function& derivatives = derivatives_.get([&] {
    const net::Value& z = map_.inputs[0];
    const net::Values along = net::inputs_like({z, z});
    const net::Values lowered = net::vjp(map_, lowered_);
    const net::Values first = net::jvp({{z}, lowered}, {along[0]});
    const net::Values second = net::jvp({{z}, first}, {along[1]});
    return std::make_unique<Backend::Function>(backend_->compile(
        {{z, vector_, along[0], along[1]}, {net::concatenate({lowered[0], first[0], second[0]}, 0)}}));
  });
  const Index count = points.rows();
  const auto axes = [&](const std::array<Index, 4>& chosen) -> FloatMatrix {
    return FloatMatrix(FloatMatrix::Identity(2, 2)(chosen, Eigen::all)).replicate(count, 1);
  };
  const FloatMatrix places = points.cast<float>().replicate(1, 4);
  const std::array wpq{axes({0, 1, 0, 1}), axes({1, 0, 0, 1}), axes({1, 0, 1, 0})};
  FloatMatrix rows(4 * count, 6);
  derivatives({places.data(), wpq[0].data(), wpq[1].data(), wpq[2].data()}, rows.data(), rows.rows());
  Vector result(count);
  for (Index i = 0; i < count; ++i) {
    const Eigen::Matrix<double, 4, 6> r = rows.middleRows(4 * i, 4).cast<double>();
    result[i] = brioschi({.tensor = {r(0, 0), r(0, 1), r(1, 1)},
                          .along_u = {r(2, 2), r(2, 3), r(1, 3)},
                          .along_v = {r(0, 2), r(0, 3), r(3, 3)},
                          .second = r(2, 5) - r(0, 4) / 2 - r(1, 5) / 2});
  }
  return result;
}

}  // namespace geodesica
