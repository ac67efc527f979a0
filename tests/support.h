#pragma once

#include <gtest/gtest.h>

#include "geodesica/core/random.h"
#include "geodesica/geodesic/tensor_field.h"
#include "geodesica/latent/pull_back.h"
#include "geodesica/manifold/curve.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::testing {

inline Matrix normal_matrix(Index rows, Index columns, std::uint64_t seed) {
  return Random(seed).normals(rows, columns);
}

inline net::Value normal_weights(Index rows, Index columns, std::uint64_t seed) {
  const FloatMatrix values = normal_matrix(rows, columns, seed).cast<float>() / std::sqrt(rows);
  return net::constant({rows, columns}, {values.data(), values.data() + values.size()});
}

/// A smooth map with random weights.
inline net::Value curved(const net::Value& z, Index outputs = 12) {
  const net::Value hidden = net::map(net::Function::tanh, net::dense(z, normal_weights(z->size, outputs, 1)));
  return net::dense(hidden, normal_weights(outputs, outputs, 2));
}

inline std::shared_ptr<const Metric> decoder(Index dim, const std::function<net::Values(const net::Value&)>& map) {
  const net::Value z = net::input({dim});
  return std::make_shared<PullBack>(Embedding{{{z}, map(z)}});
}

/// A metric with diagonal tensors.
inline std::shared_ptr<const Metric> field(Index dim, const std::function<RowVector(const RowVector&)>& diagonal) {
  return std::make_shared<TensorField>(dim, [=](ConstMatrixView points) {
    Matrix tensors = Matrix::Zero(points.rows(), dim * dim);
    for (Index i = 0; i < points.rows(); ++i) tensors.row(i)(Eigen::seqN(0, dim, dim + 1)) = diagonal(points.row(i));
    return tensors;
  });
}

inline std::shared_ptr<const Metric> half_plane() {
  return field(2,
               [](const RowVector& z) { return RowVector::Constant(2, z[1] > 0 ? 1 / (z[1] * z[1]) : std::nan("")); });
}

inline std::shared_ptr<const Metric> stereographic_sphere() {
  return field(2, [](const RowVector& z) { return RowVector::Constant(2, std::pow(2 / (1 + z.squaredNorm()), 2)); });
}

/// (z₁, z₂, 3·relu(z₁))
inline std::shared_ptr<const Metric> folded_sheet() {
  return decoder(2, [](const net::Value& z) {
    return net::Values{z, net::map(net::Function::relu, net::slice(z, 0, 0, 1)) * net::scalar(3)};
  });
}

}  // namespace geodesica::testing
