#pragma once

#include <optional>

#include "geodesica/net/graph/operators.h"

namespace geodesica::net {

/// Buffers for `rows` rows, each packed row after row. A constant input has one row, which serves for all.
struct Buffers {
  std::span<const float* const> inputs;
  float* out;
  float* scratch;
  Index rows;
  Index part = 0;  ///< Each of `parts` calls does a share of the work. The bytes do not depend on how many there are.
  Index parts = 1;

  /// This call's share of `count` independent pieces of work: the first, and one past the last.
  [[nodiscard]] std::pair<Index, Index> share(Index count) const {
    return {count * part / parts, count * (part + 1) / parts};
  }
};

/// An operator made ready for given shapes and weights. It may run on several threads at once, and never allocates.
struct Kernel {
  std::function<void(const Buffers&)> run;
  Index scratch_size = 0;
  std::function<void()> repack;  ///< Set by a layer: takes in the present values of its parameters.
};

/// Of any operator but a view.
[[nodiscard]] Kernel make_kernel(const Value& value);
/// A faster one that is good to about three digits, if there is one.
[[nodiscard]] std::optional<Kernel> make_draft_kernel(const Value& value);
/// In matrix products, for one row.
[[nodiscard]] double multiply_adds_of(const Value& value);

// elementwise_kernels.cpp
[[nodiscard]] Kernel kernel_of(const op::Unary& op, const Node& node);
[[nodiscard]] Kernel kernel_of(const op::Binary& op, const Node& node);
[[nodiscard]] Kernel kernel_of(const op::Sum& op, const Node& node);
[[nodiscard]] Kernel kernel_of(const op::Max& op, const Node& node);
[[nodiscard]] Kernel kernel_of(const op::Broadcast& op, const Node& node);
// moving_kernels.cpp
[[nodiscard]] Kernel kernel_of(const op::Transpose& op, const Node& node);
[[nodiscard]] Kernel kernel_of(const op::Resample& op, const Node& node);
[[nodiscard]] Kernel kernel_of(const op::Pick& op, const Node& node);
// tree_kernel.cpp
[[nodiscard]] Kernel kernel_of(const op::Trees& op, const Node& node);
// product_kernels.cpp
[[nodiscard]] Kernel kernel_of(const op::Dense& op, const Node& node);
[[nodiscard]] Kernel kernel_of(const op::Convolve& op, const Node& node);
[[nodiscard]] Kernel kernel_of(const op::MatMul& op, const Node& node);

/// From one row of an input to the next.
[[nodiscard]] inline Index row_stride(const Value& x) { return x->constant ? 0 : x->size; }

}  // namespace geodesica::net
