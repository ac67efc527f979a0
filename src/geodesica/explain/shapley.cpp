#include "geodesica/explain/shapley.h"

#include <algorithm>

#include "geodesica/core/random.h"

namespace geodesica {
namespace {

/// Of all walks of one row. A wide table takes fewer walks.
constexpr Index usual_steps = 4096;

}  // namespace

ShapleyWalks::ShapleyWalks(const net::Graph& graph, const Matrix& references)
    : references_(references.cast<float>()),
      program_(net::compile(graph.inputs, {graph.outputs})),
      executors_([this] { return program_->executor(program_->block_rows()); }) {
  const Index size = references.cols();
  for (Index k = 0; k < std::clamp<Index>(usual_steps / (2 * size), 1, references.rows()); ++k) {
    const std::vector<Index> order = Random(k).choose(size, size);
    orders_.insert(orders_.end(), {order, {order.rbegin(), order.rend()}});
  }
}

Matrix ShapleyWalks::shares(const Eigen::RowVectorXf& row, const RowVector& totals) const {
  const Index size = row.size();
  const Index steps = std::ssize(orders_) * (size + 1);
  FloatMatrix outputs(steps, totals.size());
  executors_.use([&](net::Executor& executor) {
    Eigen::RowVectorXf now(size);
    for (Index first = 0, walk = 0, step = 0; first < steps; first += program_->block_rows()) {
      const Index count = std::min(program_->block_rows(), steps - first);
      float* const points = executor.input(0);
      for (Index i = 0; i < count; ++i) {
        if (step == 0) std::ranges::copy(references_.row(walk / 2), now.data());
        std::copy_n(now.data(), size, points + i * size);
        if (step == size) {
          std::tie(walk, step) = std::pair(walk + 1, 0);
        } else {
          const Index column = orders_[walk][step++];
          now[column] = row[column];
        }
      }
      executor.run(0, count);
      std::copy_n(executor.output(0), count * outputs.cols(), &outputs(first, 0));
    }
  });
  Matrix sums = Matrix::Zero(size, totals.size());
  for (Index at = 0; const std::vector<Index>& order : orders_) {
    for (const Index column : order) {
      for (Index k = 0; k < sums.cols(); ++k) sums(column, k) += outputs(at + 1, k) - outputs(at, k);
      ++at;
    }
    ++at;
  }
  sums /= static_cast<double>(orders_.size());
  return (sums.rowwise() + RowVector((totals - sums.colwise().sum()) / static_cast<double>(size))).transpose();
}

}  // namespace geodesica
