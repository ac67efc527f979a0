// Convolutions and pooling. ONNX puts channels first and the kernels put them last.

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using namespace net;

struct Sliding {
  kernels::Window window;
  Shape end_pads;

  [[nodiscard]] Index reach(size_t axis) const { return (window.taps[axis] - 1) * window.dilations[axis] + 1; }
};

Shape pixel_extents(const Value& x) {
  if (x->rank() < 3 || x->size == 0) throw InputError("{} is not (batch, channels, pixels…)", to_string(x->shape));
  return {x->shape.begin() + 2, x->shape.end()};
}

Sliding read_sliding(const Site& s, Shape taps) {
  const Index rank = std::ssize(pixel_extents(s.x()));
  Shape pads = s.integers_each("pads", 2 * rank, 0);
  if (s.text("auto_pad", "NOTSET") != "NOTSET") pads.assign(2 * rank, 0);
  Sliding sliding{{.taps = std::move(taps),
                   .strides = s.integers_each("strides", rank, 1),
                   .dilations = s.integers_each("dilations", rank, 1),
                   .pads = {pads.begin(), pads.begin() + rank},
                   .groups = s.integer("group", 1)},
                  {pads.begin() + rank, pads.end()}};
  const kernels::Window& w = sliding.window;
  if (std::ranges::min(pads) < 0) throw InputError("a pad is negative; crop with a slice");
  if (std::ssize(w.taps) != rank ||
      std::min({std::ranges::min(w.taps), std::ranges::min(w.strides), std::ranges::min(w.dilations), w.groups}) < 1) {
    throw InputError("the kernel, strides, dilations or groups do not fit the input {}", to_string(s.x()->shape));
  }
  return sliding;
}

/// The odd pixel of padding goes to the end for SAME_UPPER, and otherwise to the start.
void split_padding(const Site& s, Sliding& sliding, size_t axis, Index total) {
  sliding.window.pads[axis] = s.text("auto_pad", "") == "SAME_UPPER" ? total / 2 : total - total / 2;
  sliding.end_pads[axis] = total - sliding.window.pads[axis];
}

/// For an operator that maps a fine image to a coarse one.
Sliding slide_down(const Site& s, Shape taps) {
  Sliding sliding = read_sliding(s, std::move(taps));
  kernels::Window& w = sliding.window;
  w.fine = pixel_extents(s.x());
  for (size_t axis = 0; axis < w.fine.size(); ++axis) {
    const Index stride = w.strides[axis];
    if (s.text("auto_pad", "").starts_with("SAME")) {
      const Index covered = (ceil_div(w.fine[axis], stride) - 1) * stride + sliding.reach(axis);
      split_padding(s, sliding, axis, std::max<Index>(0, covered - w.fine[axis]));
    }
    const Index travel = w.fine[axis] + w.pads[axis] + sliding.end_pads[axis] - sliding.reach(axis);
    if (travel < 0) throw InputError("the kernel is larger than the padded input {}", to_string(s.x()->shape));
    const bool partial = s.integer("ceil_mode", 0) != 0 && travel % stride != 0 &&
                         ceil_div(travel, stride) * stride < w.fine[axis] + w.pads[axis];
    w.coarse.push_back(travel / stride + (partial ? 2 : 1));
  }
  return sliding;
}

Sliding slide_up(const Site& s, Shape taps) {
  Sliding sliding = read_sliding(s, std::move(taps));
  kernels::Window& w = sliding.window;
  w.coarse = pixel_extents(s.x());
  const Index rank = std::ssize(w.coarse);
  const Shape extra = s.integers_each("output_padding", rank, 0);
  const Shape wanted = s.integers("output_shape");
  for (Index axis = 0; axis < rank; ++axis) {
    const Index full = (w.coarse[axis] - 1) * w.strides[axis] + sliding.reach(axis) + extra[axis];
    if (std::ssize(wanted) >= rank) {
      const Index extent = wanted[wanted.size() - rank + axis];
      split_padding(s, sliding, axis, std::max<Index>(0, full - extent));
      w.fine.push_back(extent);
      continue;
    }
    if (s.text("auto_pad", "").starts_with("SAME")) {
      split_padding(s, sliding, axis, std::max<Index>(0, full - w.coarse[axis] * w.strides[axis]));
    }
    w.fine.push_back(full - w.pads[axis] - sliding.end_pads[axis]);
  }
  return sliding;
}

/// The kernels copy an image with its padding, and keep tables for each pixel and for each phase of the strides.
void pay_for_tables(const kernels::Window& w) {
  Budget::spend(element_count(w.strides), 1024);
  Shape padded;
  for (size_t axis = 0; axis < w.fine.size(); ++axis) {
    const Index reach = (w.taps[axis] - 1) * w.dilations[axis];
    const Index covered = (w.coarse[axis] - 1) * w.strides[axis] + reach + 1;
    padded.push_back(std::max(covered, w.fine[axis] + w.pads[axis]));
    Budget::spend(row_size({w.fine[axis]}) + row_size({w.coarse[axis]}),
                  Budget::index_cost * static_cast<double>(w.taps[axis]));
  }
  Budget::spend(row_size(padded) - row_size(w.fine), static_cast<double>(w.fine_channels));
}

Value convolution(const Site& s, bool transposed) {
  const Value& weights = s.x(1);
  kernels::Window window = (transposed ? slide_up : slide_down)(s, pixel_extents(weights)).window;
  window.coarse_channels = weights->shape[0];
  window.fine_channels = weights->shape[1] * window.groups;
  pay_for_tables(window);
  const Index last = s.x()->rank() - 1;
  const Value x = move_axis(s.x(), 1, last);
  const Value bias = s.optional(2) ? flatten(s.x(2)) : scalar(0);
  if (!weights->constant) return move_axis(convolve_varying(x, window, transposed, weights) + bias, last, 1);
  if (!bias->constant) return move_axis(convolve(x, window, transposed, weights) + bias, last, 1);
  return move_axis(convolve(x, window, transposed, weights, s.optional(2)), last, 1);
}

/// Adds up the blocks in (batch, channels·taps, blocks) where they lie in an image. It goes one axis at a time.
Value fold_blocks(const Site& s) {
  const Shape sides = s.integers("", 1);
  const Shape taps = s.integers("", 2);
  const Index rank = std::ssize(sides);
  const Shape pads = s.integers_each("pads", 2 * rank, 0);
  const Shape strides = s.integers_each("strides", rank, 1);
  const Shape dilations = s.integers_each("dilations", rank, 1);
  if (s.x()->rank() != 3 || std::ssize(taps) != rank || element_count(taps) < 1 || element_count(strides) < 1)
    throw InputError("the blocks {} do not fit {}", to_string(taps), to_string(s.x()->shape));
  Shape split{s.x()->shape[0], s.x()->shape[1] / element_count(taps)};
  Shape merged = split;
  split.insert(split.end(), taps.begin(), taps.end());
  Axes order{0, 1};
  for (Index axis = 0; axis < rank; ++axis) {
    const Index travel = sides[axis] + pads[axis] + pads[rank + axis] - (taps[axis] - 1) * dilations[axis] - 1;
    merged.push_back(taps[axis] * split.emplace_back(travel / strides[axis] + 1));
    order.insert(order.end(), {2 + axis, 2 + rank + axis});
  }
  Value x = reshape(transpose(reshape(s.x(), split), order), merged);
  for (Index axis = 0; axis < rank; ++axis) {
    Budget::spend(merged[2 + axis], Budget::index_cost);
    std::vector<Tap> places;
    for (Index i = 0;
         const Index at : strided_offsets({taps[axis], split[2 + rank + axis]}, {dilations[axis], strides[axis]})) {
      if (at >= pads[axis] && at < pads[axis] + sides[axis]) places.push_back({at - pads[axis], i});
      ++i;
    }
    x = resample(x, 2 + axis, sides[axis], std::move(places));
  }
  return x;
}

/// The pixels under the window at coarse position `i`, leaving out those more than the given margins outside.
std::vector<Index> covered_pixels(const kernels::Window& w, size_t axis, Index i, Index before = 0, Index after = 0) {
  Budget::spend(w.taps[axis] + 2, Budget::index_cost / 2);
  std::vector<Index> pixels;
  for (Index tap = 0; tap < w.taps[axis]; ++tap) {
    const Index at = i * w.strides[axis] + tap * w.dilations[axis] - w.pads[axis];
    if (at >= -before && at < w.fine[axis] + after) pixels.push_back(at);
  }
  if (pixels.empty()) throw InputError("a window lies wholly in the padding; use less padding");
  return pixels;
}

// A box window is a product of intervals, so pooling goes one axis at a time.
Value average_pool(const Site& s) {
  const auto [w, end_pads] = slide_down(s, s.integers("kernel_shape"));
  const Index margin = s.integer("count_include_pad", 0) != 0 ? 1 : 0;
  Value x = s.x();
  for (Index axis = 0; axis < std::ssize(w.fine); ++axis) {
    std::vector<Tap> taps;
    for (Index i = 0; i < w.coarse[axis]; ++i) {
      const size_t count = covered_pixels(w, axis, i, margin * w.pads[axis], margin * end_pads[axis]).size();
      for (const Index at : covered_pixels(w, axis, i)) taps.push_back({i, at, 1 / static_cast<float>(count)});
    }
    x = resample(x, axis + 2, w.coarse[axis], std::move(taps));
  }
  return x;
}

Value max_pool(const Site& s) {
  const kernels::Window w = slide_down(s, s.integers("kernel_shape")).window;
  Value x = s.x();
  for (Index axis = 0; axis < std::ssize(w.fine); ++axis) {
    std::vector<std::vector<Index>> windows;
    for (Index i = 0; i < w.coarse[axis]; ++i) windows.push_back(covered_pixels(w, axis, i));
    Value largest;
    for (Index tap = 0; tap < std::min(w.taps[axis], w.fine[axis]); ++tap) {
      std::vector<Index> picks;  // A window that sticks out repeats its last pixel.
      for (const std::vector<Index>& pixels : windows) picks.push_back(pixels[std::min(tap, std::ssize(pixels) - 1)]);
      const Value candidate = take(x, axis + 2, picks);
      largest = largest ? maximum(largest, candidate) : candidate;
    }
    x = largest;
  }
  return x;
}

}  // namespace

void add_window_rules(Rules& rules) {
  rules.add("Conv", [](const Site& s) { return convolution(s, false); });
  rules.add("ConvTranspose", [](const Site& s) { return convolution(s, true); });
  rules.add("AveragePool", average_pool);
  rules.add("Col2Im", fold_blocks);
  rules.add("MaxPool", max_pool);
}

}  // namespace geodesica::onnx
