#include "geodesica/latent/backends/chords.h"

#include <algorithm>

#include "geodesica/kernels/rows.h"

namespace geodesica {

Chords::Chords(std::vector<Index> sizes, const net::Program* form, Index capacity)
    : sizes_(std::move(sizes)), form_(form != nullptr ? form->executor(capacity) : nullptr), energies_(capacity) {
  ends_.reserve(2 * capacity * sizes_.size());
  weights_.reserve(capacity);
}

void Chords::clear() {
  ends_.clear();
  weights_.clear();
}

Index Chords::add(NodeOutputs from, NodeOutputs to) {
  ends_.insert(ends_.end(), from.begin(), from.end());
  ends_.insert(ends_.end(), to.begin(), to.end());
  weights_.push_back(0);
  return std::ssize(weights_) - 1;
}

void Chords::run() {
  const Index count = std::ssize(weights_);
  for (Index i = 0; i < count; ++i) {
    energies_[i] = 0;
    for (size_t k = 0; k < sizes_.size(); ++k) {
      if (!form_) energies_[i] += kernels::squared_distance(end(i, 0, k), end(i, 1, k), sizes_[k]);
      for (size_t side = 0; form_ && side < 2; ++side) {
        std::copy_n(end(i, side, k), sizes_[k], form_->input(side * sizes_.size() + k) + i * sizes_[k]);
      }
    }
  }
  if (!form_) return;
  form_->run(0, count);
  std::copy_n(form_->output(0), count, energies_.begin());
}

void Chords::run_adjoint() {
  if (!form_) return;
  std::ranges::copy(weights_, form_->input(2 * sizes_.size()));
  form_->run(1, std::ssize(weights_));
}

void Chords::pull(Index before, Index after, size_t output, float* out) const {
  const Index size = sizes_[output];
  if (form_) {
    std::fill_n(out, size, 0.0F);
    if (before != none) kernels::add_scaled(1, form_->output(1 + sizes_.size() + output) + before * size, out, size);
    if (after != none) kernels::add_scaled(1, form_->output(1 + output) + after * size, out, size);
    return;
  }
  const float* node = before != none ? end(before, 1, output) : end(after, 0, output);
  kernels::spring_force(before != none ? end(before, 0, output) : node, node,
                        after != none ? end(after, 1, output) : node, before != none ? 2 * weights_[before] : 0,
                        after != none ? 2 * weights_[after] : 0, out, size);
}

}  // namespace geodesica
