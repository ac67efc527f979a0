// One operator at a time, for rows that stay in the cache. Larger ones are fused (fused_loop.h).

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/kernels/rows.h"
#include "geodesica/net/cpu/axis_split.h"
#include "geodesica/net/cpu/kernel.h"

namespace geodesica::net {
namespace {

/// Folds the middle axis of (rows·outer, extent, inner).
Kernel folding(Arithmetic arithmetic, const AxisSplit& s) {
  return {[=](const Buffers& b) {
    const auto [first, end] = b.share(b.rows * s.outer);
    const float* x = b.inputs[0] + first * s.extent * s.inner;
    if (s.inner == 1) {
      (arithmetic == Arithmetic::add ? kernels::sum_rows : kernels::max_rows)(x, end - first, s.extent, b.out + first);
      return;
    }
    for (float* out = b.out + first * s.inner; out != b.out + end * s.inner; out += s.inner) {
      std::copy_n(x, s.inner, out);
      for (Index i = 1; i < s.extent; ++i) kernels::combine(arithmetic, {out}, {x + i * s.inner}, out, s.inner);
      x += s.extent * s.inner;
    }
  }};
}

}  // namespace

Kernel kernel_of(const op::Unary& op, const Node& node) {
  return {[activation = op.activation, size = node.size](const Buffers& b) {
    const auto [first, end] = b.share(b.rows);
    kernels::map(activation, b.inputs[0] + first * size, b.out + first * size, (end - first) * size);
  }};
}

Kernel kernel_of(const op::Binary& op, const Node& node) {
  const bool folds = node.inputs[0]->constant && node.inputs[1]->constant;
  const auto small = [&](const Value& x) { return x->constant && (x->size < node.size || !folds); };
  if (!small(node.inputs[0]) && !small(node.inputs[1])) {
    return {[arithmetic = op.arithmetic, size = node.size](const Buffers& b) {
      const auto [first, end] = b.share(b.rows);
      const Index at = first * size;
      kernels::combine(arithmetic, {b.inputs[0] + at}, {b.inputs[1] + at}, b.out + at, (end - first) * size);
    }};
  }
  const size_t fixed = small(node.inputs[0]) ? 0 : 1;
  std::vector<float> tile = repeating_values(node.inputs[fixed], node.shape);
  const Index period = std::ssize(tile);
  for (Index i = 0; period > 1 && (std::ssize(tile) < 512 || i % period != 0); ++i) tile.push_back(tile[i]);
  return {[arithmetic = op.arithmetic, size = node.size, fixed, tile = std::move(tile)](const Buffers& b) {
    const auto [first, end] = b.share(b.rows);
    const Index step = tile.size() == 1 ? b.rows * size : std::ssize(tile);
    for (Index i = first * size; i < end * size; i += step) {
      const kernels::Operand tiled{tile.data(), tile.size() == 1};
      const kernels::Operand other{b.inputs[1 - fixed] + i};
      kernels::combine(arithmetic, fixed == 0 ? tiled : other, fixed == 0 ? other : tiled, b.out + i,
                       std::min(step, end * size - i));
    }
  }};
}

Kernel kernel_of(const op::Sum& op, const Node& node) {
  return folding(Arithmetic::add, {node.inputs[0]->shape, op.first, op.end});
}

Kernel kernel_of(const op::Max& op, const Node& node) {
  return folding(Arithmetic::maximum, {node.inputs[0]->shape, op.first, op.end});
}

Kernel kernel_of(const op::Broadcast& op, const Node& node) {
  const AxisSplit s(node.shape, op.first, op.end);
  if (node.size <= 4096 && (s.inner == 1 ? s.extent : s.inner) < 16) {
    const std::vector<Index> offsets = strided_offsets({s.outer, s.extent, s.inner}, {s.inner, 0, 1});
    return {[s, table = std::vector<std::int32_t>(offsets.begin(), offsets.end())](const Buffers& b) {
      for (auto [row, end] = b.share(b.rows); row < end; ++row)
        kernels::gather(table, b.inputs[0] + row * s.outer * s.inner, b.out + row * std::ssize(table));
    }};
  }
  return {[s](const Buffers& b) {
    const auto [first, end] = b.share(b.rows * s.outer);
    float* out = b.out + first * s.extent * s.inner;
    if (s.inner == 1) return kernels::repeat_each(b.inputs[0] + first, end - first, s.extent, out);
    for (Index i = first * s.extent; i < end * s.extent; ++i)
      out = std::copy_n(b.inputs[0] + i / s.extent * s.inner, s.inner, out);
  }};
}

}  // namespace geodesica::net
