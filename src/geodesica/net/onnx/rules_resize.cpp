#include <algorithm>
#include <cmath>

#include "geodesica/core/indices.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using namespace net;

/// One axis of a resize. Positions are worked out in float, as exporters assume: rounding picks the nearest pixel.
struct Stretch {
  Index axis;
  Index from;
  Index to;
  float scale;
};

float source_position(const std::string& mode, const Stretch& stretch, Index index) {
  const auto i = static_cast<float>(index);
  const auto from = static_cast<float>(stretch.from);
  const auto to = static_cast<float>(stretch.to);
  const float centered = (i + 0.5F) / stretch.scale - 0.5F;
  if (mode == "half_pixel") return centered;
  if (mode == "pytorch_half_pixel") return stretch.to > 1 ? centered : 0;
  if (mode == "half_pixel_symmetric") return from / 2 * (1 - to / (from * stretch.scale)) + centered;
  if (mode == "align_corners") return stretch.to > 1 ? i * (from - 1) / (to - 1) : 0;
  if (mode == "asymmetric") return i / stretch.scale;
  if (mode == "tf_half_pixel_for_nn") return (i + 0.5F) / stretch.scale;
  throw InputError("coordinate_transformation_mode '{}' is not supported; crop with a slice, then resize", mode);
}

float nearest(const std::string& mode, float position) {
  if (mode == "floor") return std::floor(position);
  if (mode == "ceil") return std::ceil(position);
  return mode == "round_prefer_ceil" ? std::floor(position + 0.5F) : std::ceil(position - 0.5F);
}

/// Keys (1981), equation 4.
float cubic_weight(float t, float a) {
  if (t <= 1) return ((a + 2) * t - (a + 3)) * t * t + 1;
  return t < 2 ? a * (((t - 5) * t + 8) * t - 4) : 0;
}

void add_filter_taps(const Site& s, const Stretch& stretch, Index i, float position, std::vector<Tap>& taps) {
  const bool cubic = s.text("mode", "") == "cubic";
  const bool antialias = s.integer("antialias", 0) != 0;
  const float width = antialias ? std::max(1.0F, 1 / stretch.scale) : 1;
  const float reach = (cubic ? 2.0F : 1.0F) * width;
  const size_t first = taps.size();
  float total = 0;
  for (Index at = std::lround(std::ceil(position - reach)); static_cast<float>(at) < position + reach; ++at) {
    const Index inside = std::clamp<Index>(at, 0, stretch.from - 1);
    if (inside != at && s.integer("exclude_outside", 0) != 0) continue;
    const float t = std::abs(static_cast<float>(at) - position) / width;
    taps.push_back({i, inside, cubic ? cubic_weight(t, s.real("cubic_coeff_a", -0.75F)) : std::max(0.0F, 1 - t)});
    total += taps.back().weight;
  }
  for (size_t tap = first; tap < taps.size(); ++tap) taps[tap].weight /= total;
}

std::vector<Stretch> read_stretches(const Site& s) {
  const Shape& shape = s.x()->shape;
  const Axes axes = s.axes(s.integers("axes", Site::no_input, index_range(0, s.x()->rank())));
  const Shape sizes = s.integers("", 3);
  std::vector<float> scales;
  if (const Attribute* attribute = s.find("scales")) {
    scales = attribute->reals;
  } else if (sizes.empty()) {
    scales = *s.fixed(s.opset < 11 ? 1 : 2)->constant;
  }
  if (std::max(sizes.size(), scales.size()) != axes.size()) throw InputError("give one scale or size for each axis");
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto from = static_cast<float>(shape[axes[i]]);
    const Index size = sizes.empty() ? shape[axes[i]] : sizes[i];
    const float scale = sizes.empty() ? scales[i] : static_cast<float>(size) / from;
    if (!(scale * from >= 0.5F && scale * from < 1e6F)) throw InputError("the scale {} is out of range", scale);
    stretches.push_back({axes[i], shape[axes[i]], sizes.empty() ? static_cast<Index>(scale * from) : size, scale});
  }
  if (const std::string policy = s.text("keep_aspect_ratio_policy", "stretch"); policy != "stretch" && !sizes.empty()) {
    const auto [least, most] = std::ranges::minmax(stretches, {}, &Stretch::scale);
    for (Stretch& stretch : stretches) {
      stretch.scale = policy == "not_larger" ? least.scale : most.scale;
      stretch.to = std::lround(stretch.scale * static_cast<float>(stretch.from));
    }
  }
  return stretches;
}

Value resize(const Site& s) {
  const std::string mode = s.text("mode", "nearest");
  if (mode != "nearest" && mode != "linear" && mode != "bilinear" && mode != "cubic") {
    throw InputError("mode '{}' is not supported; export with 'nearest', 'linear' or 'cubic'", mode);
  }
  const bool early = s.opset < 11;
  const std::string transform = s.text("coordinate_transformation_mode", early ? "asymmetric" : "half_pixel");
  Value x = s.x();
  for (const Stretch& stretch : read_stretches(s)) {
    if (stretch.scale == 1 && source_position(transform, stretch, 0) == 0) continue;
    const std::string early_rounding = stretch.scale < 1 ? "ceil" : "floor";
    const std::string rounding = s.text("nearest_mode", early ? early_rounding : "round_prefer_floor");
    Budget::spend(4 * std::max(stretch.from, stretch.to), 2 * Budget::index_cost);
    std::vector<Tap> taps;
    for (Index i = 0; i < stretch.to; ++i) {
      const float position = source_position(transform, stretch, i);
      if (mode == "nearest") {
        taps.push_back({i, std::clamp<Index>(std::lround(nearest(rounding, position)), 0, stretch.from - 1)});
      } else {
        add_filter_taps(s, stretch, i, position, taps);
      }
    }
    x = resample(x, stretch.axis, stretch.to, std::move(taps));
  }
  return x;
}

}  // namespace

void add_resize_rules(Rules& rules) {
  rules.add("Resize", resize);
  rules.add("Upsample", resize);
}

}  // namespace geodesica::onnx
