#include "geodesica/kernels/gradients.h"

#include <algorithm>
#include <stdexcept>

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/kernels/processor.h"

namespace geodesica::kernels {
namespace {

constexpr Index strip_rows = 48;
constexpr Index image_shares = 8;

}  // namespace

void OuterProducts::sum(const float* a, const float* b, Index rows, float* out) {
  if (std::ssize(row_offsets_) != rows) {
    row_offsets_ = strided_offsets({rows}, {b_columns_});
    column_offsets_ = index_range(0, b_columns_);
    packed_.emplace(rows, b_columns_);
    transposed_ = Buffer(rows * a_columns_);
  }
  packed_->assign(b, row_offsets_, column_offsets_);
  parallel_for(ceil_div(a_columns_, strip_rows), [&](Index strip) {
    const FlushSubnormals flush;
    const Index first = strip * strip_rows;
    const Index count = std::min(strip_rows, a_columns_ - first);
    float* const left = transposed_.data() + first * rows;
    transpose(a + first, a_columns_, rows, count, left, rows);
    packed_->multiply(left, rows, count, out + first * b_columns_, b_columns_);
  });
}

ConvolutionGradient::ConvolutionGradient(const Window& window) : window_(window) {
  if (window.groups != 1) throw std::logic_error("a grouped convolution cannot be trained");
  const size_t rank = window.taps.size();
  Shape padded(rank + 1, window.fine_channels);
  for (size_t i = 0; i < rank; ++i) {
    const Index reach = (window.coarse[i] - 1) * window.strides[i] + (window.taps[i] - 1) * window.dilations[i] + 1;
    padded[i] = std::max(reach, window.pads[i] + window.fine[i]);
  }
  padded_size_ = element_count(padded);
  const Shape strides = row_major_strides(padded);
  Shape pixel_strides(rank);
  Shape tap_strides = strides;
  Index corner = 0;
  for (size_t i = 0; i < rank; ++i) {
    pixel_strides[i] = strides[i] * window.strides[i];
    tap_strides[i] *= window.dilations[i];
    corner += window.pads[i] * strides[i];
  }
  const auto line = static_cast<std::int32_t>(window.fine.back() * window.fine_channels);
  for (const Index start :
       strided_offsets(Shape(window.fine.begin(), window.fine.end() - 1), Shape(strides.begin(), strides.end() - 2))) {
    padding_.push_back(
        {static_cast<std::int32_t>(padding_.size()) * line, static_cast<std::int32_t>(corner + start), line});
  }
  Shape patch = window.taps;
  patch.push_back(window.fine_channels);
  patch_starts_ = strided_offsets(window.coarse, pixel_strides);
  patch_offsets_ = strided_offsets(patch, tap_strides);

  const Index pixels = std::ssize(patch_starts_);
  const Index size = window.coarse_channels * std::ssize(patch_offsets_);
  for (Index i = 0; i < image_shares; ++i) {
    shares_.push_back({std::vector<float>(padded_size_),
                       {pixels, std::ssize(patch_offsets_)},
                       Buffer(pixels * window.coarse_channels),
                       Buffer(size),
                       std::vector<float>(size)});
  }
}

void ConvolutionGradient::sum(const float* fine, const float* coarse, Index images, float* out) {
  const Index pixels = std::ssize(patch_starts_);
  const Index channels = window_.coarse_channels;
  const Index patch = std::ssize(patch_offsets_);
  const Index fine_size = element_count(window_.fine) * window_.fine_channels;
  parallel_for(image_shares, [&](Index i) {
    const FlushSubnormals flush;
    Share& share = shares_[i];
    std::ranges::fill(share.total, 0.0F);
    for (Index image = i; image < images; image += image_shares) {
      copy_runs(padding_, fine + image * fine_size, share.padded.data());
      share.patches.assign(share.padded.data(), patch_starts_, patch_offsets_);
      transpose(coarse + image * pixels * channels, channels, pixels, channels, share.transposed.data(), pixels);
      share.patches.multiply(share.transposed.data(), pixels, channels, share.product.data(), patch);
      add_scaled(1, share.product.data(), share.total.data(), channels * patch);
    }
  });
  float* const total = shares_[0].total.data();
  for (Index i = 1; i < image_shares; ++i) add_scaled(1, shares_[i].total.data(), total, channels * patch);
  // From (taps, fine channels) to the weights' order.
  for (Index c = 0; c < channels; ++c) {
    transpose(total + c * patch, window_.fine_channels, element_count(window_.taps), window_.fine_channels,
              out + c * patch, element_count(window_.taps));
  }
}

}  // namespace geodesica::kernels
