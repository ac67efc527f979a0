#include "geodesica/kernels/convolution.h"

#include <algorithm>
#include <map>
#include <utility>

#include "geodesica/core/indices.h"

namespace geodesica::kernels {
namespace {

/// One phase along one axis: output `targets[i]` reads the input at `starts[i] + shifts[k]` with the tap `taps[k]`.
struct Line {
  Shape targets;
  Shape starts;
  Shape taps;
  Shape shifts;  ///< Rising.
  /// So many adjacent outputs read the same inputs, each with the taps one past those of the one before.
  Index width = 1;
};

std::vector<Line> lines_along(const Window& window, size_t axis, bool transposed) {
  const Index stride = window.strides[axis];
  const Index taps = window.taps[axis];
  const auto reach = [&](Index tap) { return tap * window.dilations[axis] - window.pads[axis]; };
  if (!transposed) {
    Line line{index_range(0, window.coarse[axis]), strided_offsets({window.coarse[axis]}, {stride}),
              index_range(0, taps)};
    for (const Index tap : line.taps) line.shifts.push_back(reach(tap));
    return {line};
  }
  // Adjacent pixels are adjacent columns of one product, which fills its vectors if there are few channels.
  const bool joins = axis > 0 && axis + 1 == window.taps.size() && window.dilations[axis] == 1 && window.groups == 1 &&
                     window.fine_channels * window.coarse_channels > 1;
  const auto line_at = [&](Index phase) {
    Line line;
    for (Index tap = taps - 1; tap >= 0; --tap) {
      if ((phase - reach(tap)) % stride != 0) continue;
      line.taps.push_back(tap);
      line.shifts.push_back((phase - reach(tap)) / stride);
    }
    return line;
  };
  const auto inputs = [&](Index fine) { return line_at(fine).shifts; };
  std::map<std::pair<Index, Index>, Line> alike;
  for (Index fine = 0, width = 1; fine < window.fine[axis]; fine += std::exchange(width, 1)) {
    while (joins && fine + width < window.fine[axis] && width < stride && inputs(fine + width) == inputs(fine)) ++width;
    Line& line = alike.try_emplace({fine % stride, width}, line_at(fine % stride)).first->second;
    line.width = width;
    line.targets.push_back(fine);
    line.starts.push_back(fine / stride);
  }
  std::vector<Line> lines;
  for (auto& [key, line] : alike) lines.push_back(std::move(line));
  return lines;
}

/// Each of `outer` plus each of `inner` times `step`.
Shape all_sums(const Shape& outer, const Shape& inner, Index step) {
  Shape sums;
  sums.reserve(element_count(Shape{std::ssize(outer), std::ssize(inner)}));
  for (const Index first : outer) {
    for (const Index second : inner) sums.push_back(first + second * step);
  }
  return sums;
}

/// A band's inputs and its outputs should each take no more floats than this, which is an eighth of a small cache.
constexpr Index band_floats = Index{1} << 15;

/// Copies an image, (sides…, floats of a pixel), into a frame that starts `before` it and has the shape `padded`. What
/// sticks out on the first axis is left out, and the rest of the frame is cleared.
std::vector<Run> padding_runs(Shape image, Shape before, const Shape& padded) {
  const Shape from_strides = row_major_strides(image);
  const Shape to_strides = row_major_strides(padded);
  const Index skipped = std::max<Index>(-before[0], 0);
  before[0] += skipped;
  image[0] = std::max<Index>(std::min(image[0] - skipped, padded[0] - before[0]), 0);
  Index corner = 0;
  for (size_t axis = 0; axis < before.size(); ++axis) corner += before[axis] * to_strides[axis];
  const auto line = static_cast<std::int32_t>(image[image.size() - 2] * image.back());
  auto from = static_cast<std::int32_t>(skipped * from_strides[0]);
  std::int32_t end = 0;
  std::vector<Run> runs;
  for (const Index start : strided_offsets({image.begin(), image.end() - 2}, to_strides)) {
    if (line == 0) break;
    const auto to = static_cast<std::int32_t>(corner + start);
    runs.insert(runs.end(), {{-1, end, to - end}, {from, to, line}});
    from += line;
    end = to + line;
  }
  runs.push_back({-1, end, static_cast<std::int32_t>(element_count(padded) - end)});
  return runs;
}

Index band_height(const Window& window, bool transposed) {
  const Index floats = std::max(element_count(window.fine) * window.fine_channels,
                                element_count(window.coarse) * window.coarse_channels);
  const Index height = transposed ? window.fine[0] : window.coarse[0];
  // Each band reads all weights, and copies the rows that it shares with its neighbours again.
  const Index pixels = element_count(transposed ? window.fine : window.coarse);
  const Index least = std::max(ceil_div(96 * height, pixels), 2 * (window.taps[0] - 1) * window.dilations[0]);
  const Index step = transposed ? window.strides[0] : 1;
  return std::min(height, ceil_div(std::max(least, ceil_div(height * band_floats, floats)), step) * step);
}

}  // namespace

Convolution::Convolution(const Window& window, bool transposed, const float* weights, const float* bias, bool rounded)
    : ins_((transposed ? window.coarse_channels : window.fine_channels) / window.groups),
      outs_((transposed ? window.fine_channels : window.coarse_channels) / window.groups),
      groups_(window.groups),
      group_weights_(ins_ * outs_ * element_count(window.taps)) {
  const Shape& sides = transposed ? window.coarse : window.fine;
  const Index height = rounded ? (transposed ? window.fine : window.coarse)[0] : band_height(window, transposed);
  Window band = window;
  (transposed ? band.fine : band.coarse)[0] = height;
  std::vector<std::vector<Line>> lines;
  Shape before(sides.size(), 0);
  Shape padded = sides;
  padded[0] = 1;
  for (size_t axis = 0; axis < sides.size(); ++axis) {
    for (const Line& line : lines.emplace_back(lines_along(band, axis, transposed))) {
      if (line.taps.empty()) continue;
      before[axis] = std::max(before[axis], -line.shifts.front());
      padded[axis] = std::max(padded[axis], line.starts.back() + line.shifts.back() + 1);
    }
    padded[axis] += before[axis];
  }
  if (rounded) rounded_size_ = element_count(sides) * ins_;
  const Index pixel_floats = rounded ? ins_ / 2 : ins_;
  padded.push_back(pixel_floats * window.groups);
  padded_size_ = element_count(padded);
  const Shape strides = row_major_strides(padded);
  Index corner = 0;
  for (size_t axis = 0; axis < sides.size(); ++axis) corner += before[axis] * strides[axis];

  Shape out_shape = transposed ? window.fine : window.coarse;
  out_shape.push_back(outs_ * window.groups);
  const Shape out_strides = row_major_strides(out_shape);
  const Shape tap_strides = row_major_strides(window.taps);
  phases_.push_back({{{corner}, {0}, {0}}, {0}});
  for (size_t axis = 0; axis < sides.size(); ++axis) {
    for (const Phase& phase : std::exchange(phases_, {})) {
      for (const Line& line : lines[axis]) {
        Patches patches;
        patches.starts = all_sums(phase.patches.starts, line.starts, strides[axis]);
        patches.offsets = all_sums(phase.patches.offsets, line.shifts, strides[axis]);
        patches.targets = all_sums(phase.patches.targets, line.targets, out_strides[axis]);
        phases_.push_back({std::move(patches), all_sums(phase.weight_rows, line.taps, tap_strides[axis]),
                           index_range(0, line.width)});
      }
    }
  }

  const Index taps = element_count(window.taps);
  for (Phase& phase : phases_) {
    phase.weight_columns = all_sums(phase.weight_columns, index_range(0, outs_), transposed ? taps : ins_ * taps);
    const Index columns = std::ssize(phase.weight_columns);
    phase.patches.offsets = all_sums(phase.patches.offsets, index_range(0, pixel_floats), 1);
    phase.weight_rows = all_sums(phase.weight_rows, index_range(0, ins_), transposed ? outs_ * taps : taps);
    deepest_ = std::max(deepest_, std::ssize(phase.weight_rows));
    if (rounded || group_weights_ == taps) continue;
    const bool narrow = NarrowMatrix::suits(phase.patches, columns);
    for (Index group = 0; group < window.groups; ++group) {
      if (narrow) {
        phase.narrow_groups.emplace_back(phase.patches, columns);
      } else {
        phase.groups.emplace_back(std::ssize(phase.weight_rows), columns);
      }
    }
  }
  set_weights(weights, bias);
  Shape in_shape = sides;
  in_shape.push_back(padded.back());
  add_bands(in_shape, out_shape, height, transposed ? height / window.strides[0] : height * window.strides[0], before,
            padded);
}

void Convolution::add_bands(const Shape& in, const Shape& out, Index height, Index advance, const Shape& before,
                            const Shape& padded) {
  const Index in_row = element_count(in) / in[0];
  const Index out_row = element_count(out) / out[0];
  // A narrow matrix reads past its patches, and so needs the copy.
  const bool as_given = rounded_size_ == 0 && std::equal(in.begin() + 1, in.end(), padded.begin() + 1) &&
                        std::ranges::all_of(phases_, [](const Phase& phase) { return phase.narrow_groups.empty(); });
  for (Shape start = before; std::ssize(bands_) * height < out[0]; start[0] -= advance) {
    const Index top = std::ssize(bands_) * height;
    const bool in_place = as_given && start[0] <= 0 && padded[0] - start[0] <= in[0];
    bands_.push_back({in_place ? std::vector<Run>() : padding_runs(in, start, padded), -start[0] * in_row,
                      top * out_row, std::min(height, out[0] - top) * out_row});
  }
}

void Convolution::set_weights(const float* weights, const float* bias) {
  for (Phase& phase : phases_) {
    std::vector<float> repeated(phase.weight_columns.size());
    const auto bias_of = [&](Index group) {
      for (Index n = 0; bias != nullptr && n < std::ssize(repeated); ++n) repeated[n] = bias[group * outs_ + n % outs_];
      return repeated.data();
    };
    const auto assign = [&](auto& groups) {
      for (Index i = 0; i < std::ssize(groups); ++i)
        groups[i].assign(weights + i * group_weights_, phase.weight_rows, phase.weight_columns, bias_of(i));
    };
    if (rounded_size_ > 0)
      phase.rounded.emplace(weights, phase.weight_rows, phase.weight_columns, bias_of(0), deepest_);
    if (ins_ == 1 && outs_ == 1) phase.depthwise.emplace(weights, phase.weight_rows, groups_, group_weights_, bias);
    assign(phase.groups);
    assign(phase.narrow_groups);
  }
}

void Convolution::apply(const float* image, Index part, float* out, float* scratch) const {
  const Band& band = bands_[part];
  float* const pairs = scratch + padded_size_ + line_floats;
  const float unit = rounded_size_ > 0 ? round_to_pairs(image, rounded_size_, deepest_, pairs) : 1;
  copy_runs(band.padding, rounded_size_ > 0 ? pairs : image, scratch);
  const float* const left = band.padding.empty() ? image + band.in_offset : scratch;
  out += band.out_offset;
  for (const Phase& phase : phases_) {
    const Index rows = std::ranges::lower_bound(phase.patches.targets, band.out_size) - phase.patches.targets.begin();
    if (rows == 0) continue;
    if (phase.rounded) phase.rounded->multiply(left, phase.patches, rows, &unit, 0, out);
    if (phase.depthwise) phase.depthwise->multiply(left, phase.patches, rows, out);
    const auto multiply = [&](const auto& groups) {
      for (Index i = 0; i < std::ssize(groups); ++i)
        groups[i].multiply(left + i * ins_, phase.patches, rows, out + i * outs_);
    };
    multiply(phase.groups);
    multiply(phase.narrow_groups);
  }
}

}  // namespace geodesica::kernels
