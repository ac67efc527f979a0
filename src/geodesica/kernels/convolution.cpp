#include "geodesica/kernels/convolution.h"

#include <algorithm>

namespace geodesica::kernels {
namespace {

/// For each pixel of one image and each tap, the pixel that it meets in the other image, or −1.
/// From the fine side, the strides must be 1.
std::vector<Index> partner_pixels(const Window& window, bool from_coarse) {
  const Shape& here = from_coarse ? window.coarse : window.fine;
  const Shape& there = from_coarse ? window.fine : window.coarse;
  const Index taps = element_count(window.taps);
  std::vector<Index> partners(element_count(Shape{element_count(here), taps}), 0);
  for (size_t axis = 0; axis < here.size(); ++axis) {
    Shape unit(here.size(), 0);
    unit[axis] = 1;
    const std::vector<Index> tap_positions = strided_offsets(window.taps, unit);
    Index* partner = partners.data();
    for (const Index position : strided_offsets(here, unit)) {
      for (const Index tap : tap_positions) {
        const Index shift = tap * window.dilations[axis] - window.pads[axis];
        const Index at = from_coarse ? position * window.strides[axis] + shift : position - shift;
        *partner = *partner < 0 || at < 0 || at >= there[axis] ? -1 : *partner * there[axis] + at;
        ++partner;
      }
    }
  }
  return partners;
}

void append_run(std::vector<Run>& runs, Index from, Index to, Index count) {
  if (!runs.empty()) {
    Run& last = runs.back();
    if (last.to + last.count == to && (last.from < 0 ? from < 0 : last.from + last.count == from)) {
      last.count += static_cast<std::int32_t>(count);
      return;
    }
  }
  runs.push_back({static_cast<std::int32_t>(from), static_cast<std::int32_t>(to), static_cast<std::int32_t>(count)});
}

}  // namespace

Convolution::Convolution(const Window& window, bool transposed, const float* weights, const float* bias)
    : in_channels_(transposed ? window.coarse_channels : window.fine_channels),
      out_channels_(transposed ? window.fine_channels : window.coarse_channels),
      out_pixels_(element_count(transposed ? window.fine : window.coarse)) {
  const Index taps = element_count(window.taps);
  const Index ins = in_channels_ / window.groups;
  const Index outs = out_channels_ / window.groups;
  // At stride 1 both forms exist, and the patches are smaller on the side with fewer channels.
  scatters_ = element_count(window.strides) == 1 ? outs < ins || outs == 1 : transposed;
  const Index patch_channels = scatters_ ? outs : ins;
  patch_size_ = taps * patch_channels;

  const Index coarse_stride = window.fine_channels / window.groups * taps;
  const Index in_stride = transposed ? coarse_stride : taps;
  const Index out_stride = transposed ? taps : coarse_stride;
  weight_rows_ = strided_offsets({scatters_ ? 1 : taps, ins}, {1, in_stride});
  weight_columns_ = strided_offsets({scatters_ ? taps : 1, outs}, {1, out_stride});
  for (Index group = 0; group < window.groups; ++group)
    groups_.emplace_back(std::ssize(weight_rows_), std::ssize(weight_columns_));
  if (scatters_) bias_.resize(out_channels_ * std::min(out_pixels_, ceil_div(1024, out_channels_)));
  set_weights(weights, bias);
  plan(partner_pixels(window, scatters_ == transposed), taps, scatters_ ? out_channels_ : in_channels_, patch_channels);
}

void Convolution::set_weights(const float* weights, const float* bias) {
  const Index outs = out_channels_ / std::ssize(groups_);
  for (Index group = 0; PackedMatrix & matrix : groups_) {
    matrix.assign(weights + group * matrix.depth() * matrix.columns(), weight_rows_, weight_columns_,
                  bias != nullptr && !scatters_ ? bias + group * outs : nullptr);
    ++group;
  }
  for (Index i = 0; bias != nullptr && i < std::ssize(bias_); ++i) bias_[i] = bias[i % out_channels_];
}

void Convolution::plan(const std::vector<Index>& partners, Index taps, Index image_channels, Index group_channels) {
  // Patches stay in the first-level cache if the weights are small; large weights are worth more rows a pass.
  const Index pixels = std::ssize(partners) / taps;
  const bool large_weights = groups_.front().depth() * groups_.front().columns() > 100'000;
  slab_pixels_ = std::min(pixels, std::max<Index>(large_weights ? 96 : 12, 4096 / patch_size_ / 6 * 6));
  for (Index first = 0; first < pixels; first += slab_pixels_) {
    Slab& slab = slabs_.emplace_back(Slab{first, std::min(slab_pixels_, pixels - first)});
    for (Index i = 0; i < slab.pixels * taps; ++i) {
      const Index partner = partners[first * taps + i];
      if (!scatters_) {
        append_run(slab.runs, partner * image_channels, i * group_channels, group_channels);
      } else if (partner >= 0) {
        append_run(slab.runs, i * group_channels, partner * image_channels, group_channels);
      }
    }
    if (group_channels < 8 && (!scatters_ || groups_.size() == 1)) tabulate(slab);
  }
}

void Convolution::tabulate(Slab& slab) const {
  if (slab.runs.empty()) return;
  Index end = 0;
  slab.first_target = slab.runs.front().to;
  for (const Run& run : slab.runs) {
    slab.first_target = std::min<Index>(slab.first_target, run.to);
    end = std::max<Index>(end, run.to + run.count);
  }
  slab.targets = end - slab.first_target;
  // A target's n-th source goes into the n-th table.
  std::vector<Index> sources(slab.targets, 0);
  for (const Run& run : slab.runs) {
    for (std::int32_t i = 0; i < run.count; ++i) {
      const Index target = run.to + i - slab.first_target;
      const Index table = sources[target]++;
      if (table * slab.targets >= std::ssize(slab.offsets)) slab.offsets.resize((table + 1) * slab.targets, -1);
      slab.offsets[table * slab.targets + target] = run.from < 0 ? -1 : run.from + i;
    }
  }
  slab.runs = {};
}

void Convolution::apply(const float* image, float* out, float* scratch) const {
  const Index out_size = out_pixels_ * out_channels_;
  for (Index i = 0; scatters_ && i < out_size; i += std::ssize(bias_)) {
    std::copy_n(bias_.data(), std::min(std::ssize(bias_), out_size - i), out + i);
  }
  for (const PackedMatrix& weights : groups_) {
    for (const Slab& slab : slabs_) {
      if (scatters_) {
        weights.multiply(image + slab.first * in_channels_, in_channels_, slab.pixels, scratch, patch_size_);
        add_runs(slab.runs, scratch, out);
        for (Index table = 0; table < std::ssize(slab.offsets); table += slab.targets) {
          gather(std::span(slab.offsets).subspan(table, slab.targets), scratch, out + slab.first_target, true);
        }
      } else {
        copy_runs(slab.runs, image, scratch);
        gather(slab.offsets, image, scratch);
        weights.multiply(scratch, patch_size_, slab.pixels, out + slab.first * out_channels_, out_channels_);
      }
    }
    image += in_channels_ / std::ssize(groups_);
    out += out_channels_ / std::ssize(groups_);
  }
}

}  // namespace geodesica::kernels
