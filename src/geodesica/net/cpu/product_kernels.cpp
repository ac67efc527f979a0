// Matrix products and convolutions.

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/kernels/convolution.h"
#include "geodesica/kernels/winograd.h"
#include "geodesica/net/cpu/kernel.h"

namespace geodesica::net {
namespace {

using kernels::strip_columns;

/// The rows of a left factor that meet each strip of the right one in turn. They should stay in the second-level cache,
/// and be enough to outlast the reading of a strip.
Index left_block(Index depth) { return std::clamp<Index>((Index{3} << 17) / depth, 48, 264) / 6 * 6; }

/// Where the rows and the columns of a (depth, columns) matrix begin, which may be stored transposed.
struct MatrixOffsets {
  MatrixOffsets(Index depth, Index width, Index stored_width, bool transposed)
      : rows(strided_offsets({depth}, {transposed ? 1 : stored_width})),
        columns(strided_offsets({width}, {transposed ? depth : 1})) {}

  Shape rows;
  Shape columns;
};

/// `Plan` is a Convolution or a Winograd.
template <class Plan>
Kernel convolving(const std::shared_ptr<const Plan>& plan, const Node& node) {
  const Index images = node.shape[0];
  return {[plan, images, in_size = node.inputs[0]->size / images, out_size = node.size / images](const Buffers& b) {
            for (auto [unit, end] = b.share(b.rows * images * plan->parts()); unit < end; ++unit) {
              const Index image = unit / plan->parts();
              plan->apply(b.inputs[0] + image * in_size, unit % plan->parts(), b.out + image * out_size, b.scratch);
            }
          },
          plan->scratch_size()};
}

std::optional<Kernel> rounded_kernel(const op::Dense& op, const Node& node) {
  const Index ins = node.inputs[0]->shape.back();
  const Index outs = node.shape.back();
  const std::vector<float>& weights = *node.inputs[1]->constant;
  if (node.inputs[0]->constant || !kernels::RoundedMatrix::suits(weights, ins, outs)) return std::nullopt;
  const MatrixOffsets offsets(ins, outs, outs, op.transposed);
  const auto matrix = std::make_shared<kernels::RoundedMatrix>(weights.data(), offsets.rows, offsets.columns,
                                                               node.inputs[2]->fixed(), ins);
  constexpr Index batch = 96;
  const kernels::Patches rows{strided_offsets({batch}, {ins / 2}), index_range(0, ins / 2),
                              strided_offsets({batch}, {outs})};
  const auto run = [=, vectors = node.size / outs](const Buffers& b) {
    float* const units = b.scratch;
    float* const pairs = b.scratch + batch;
    for (auto [first, end] = b.share(b.rows * vectors); first < end; first += batch) {
      const Index count = std::min(end - first, Index{batch});
      for (Index i = 0; i < count; ++i)
        units[i] = kernels::round_to_pairs(b.inputs[0] + (first + i) * ins, ins, ins, pairs + rows.starts[i]);
      matrix->multiply(pairs, rows, count, units, 1, b.out + first * outs);
    }
  };
  return Kernel{run, batch * (1 + ins / 2)};
}

std::optional<Kernel> rounded_kernel(const op::Convolve& op, const Node& node) {
  const kernels::Window& window = op.window;
  const Index ins = node.inputs[0]->shape.back();
  const Index taps = ceil_div(element_count(window.taps), op.transposed ? element_count(window.strides) : 1);
  if (window.groups > 1 || ins % 2 != 0 || kernels::Winograd::suits(window) ||
      !kernels::RoundedMatrix::suits(*node.inputs[1]->constant, ins * taps, node.shape.back()))
    return std::nullopt;
  return convolving(std::make_shared<const kernels::Convolution>(window, op.transposed, node.inputs[1]->fixed(),
                                                                 node.inputs[2]->fixed(), true),
                    node);
}

}  // namespace

Kernel kernel_of(const op::Dense& op, const Node& node) {
  const Index ins = node.inputs[0]->shape.back();
  const Index outs = node.shape.back();
  const auto packed = std::make_shared<kernels::PackedMatrix>(ins, outs);
  const auto repack = [packed, weights = node.inputs[1], bias = node.inputs[2],
                       offsets = MatrixOffsets(ins, outs, outs, op.transposed)] {
    packed->assign(weights->fixed(), offsets.rows, offsets.columns, bias->fixed());
  };
  repack();
  const Index vectors = node.size / outs;
  const auto once = [=](const Buffers& b) {
    if (b.part > 0) return;
    packed->multiply(b.inputs[0], ins, vectors, b.out, outs);
    for (Index row = 1; row < b.rows; ++row) std::copy_n(b.out, vectors * outs, b.out + row * vectors * outs);
  };
  if (node.inputs[0]->constant) return {once, 0, repack};
  const auto run = [=, block = left_block(ins), strips = ceil_div(outs, strip_columns)](const Buffers& b) {
    const Index rows = b.rows * vectors;
    const Index blocks = ceil_div(rows, block);
    const Index height = ceil_div(rows, 6 * blocks) * 6;
    for (auto [unit, end] = b.share(ceil_div(rows, height) * strips); unit < end;) {
      const Index row = unit / strips * height;
      const Index column = unit % strips * strip_columns;
      const Index count = std::min(end - unit, strips - unit % strips);
      kernels::multiply_packed({b.inputs[0] + row * ins, ins, std::min(height, rows - row), ins},
                               packed->panels(column), std::min(count * strip_columns, outs - column),
                               b.out + row * outs + column, outs);
      unit += count;
    }
  };
  return {run, 0, repack};
}

Kernel kernel_of(const op::Convolve& op, const Node& node) {
  const Value& weights = node.inputs[1];
  const Value& bias = node.inputs[2];
  if (weights->constant && bias->constant && kernels::Winograd::suits(op.window)) {
    return convolving(
        std::make_shared<const kernels::Winograd>(op.window, op.transposed, weights->fixed(), bias->fixed()), node);
  }
  const auto plan = std::make_shared<kernels::Convolution>(op.window, op.transposed, weights->fixed(), bias->fixed());
  Kernel kernel = convolving<kernels::Convolution>(plan, node);
  kernel.repack = [plan, weights, bias] { plan->set_weights(weights->fixed(), bias->fixed()); };
  return kernel;
}

// The right factor changes from row to row, as in attention. Each strip of it is packed when its turn comes.
Kernel kernel_of(const op::MatMul& op, const Node& node) {
  const Index m = node.shape[node.rank() - 2];
  const Index n = node.shape.back();
  const Index k = node.inputs[0]->shape.back();
  const Index matrices = node.size / (m * n);
  const auto run = [=, strips = ceil_div(n, strip_columns), offsets = MatrixOffsets(k, n, n, op.transposed),
                    left_stride = row_stride(node.inputs[0]),
                    right_stride = row_stride(node.inputs[1])](const Buffers& b) {
    for (auto [unit, end] = b.share(b.rows * matrices * strips); unit < end; ++unit) {
      const Index row = unit / strips / matrices;
      const Index matrix = unit / strips % matrices;
      const Index column = unit % strips * strip_columns;
      const Index width = std::min(strip_columns, n - column);
      kernels::pack(b.inputs[1] + row * right_stride + matrix * k * n, offsets.rows,
                    std::span(offsets.columns).subspan(column, width), nullptr, b.scratch);
      kernels::multiply_packed({b.inputs[0] + row * left_stride + matrix * m * k, k, m, k}, b.scratch, width,
                               b.out + unit / strips * m * n + column, n);
    }
  };
  return {run, kernels::packed_size(k, std::min(n, strip_columns))};
}

std::optional<Kernel> make_draft_kernel(const Value& value) {
  if (!is_layer(value) || !value->inputs[1]->constant) return std::nullopt;
  const auto* product = operator_as<op::Dense>(value);
  return product != nullptr ? rounded_kernel(*product, *value)
                            : rounded_kernel(*operator_as<op::Convolve>(value), *value);
}

}  // namespace geodesica::net
