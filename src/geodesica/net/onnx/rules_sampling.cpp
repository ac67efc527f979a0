// Images read at computed places, and Fourier transforms.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "geodesica/core/indices.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using namespace net;

/// A pixel that a sample reads: its index, and its weight, which is 0 if it lies outside.
struct Neighbor {
  Value index;
  Value weight;
};

/// One axis of an image that is sampled.
class SampledAxis {
 public:
  SampledAxis(const Site& s, Index extent)
      : last_(scalar(static_cast<double>(extent - 1))),
        margin_(scalar(s.integer("align_corners", 0) != 0 ? 0 : 0.5)),
        span_(last_ + margin_ + margin_),
        mode_(s.text("mode", "linear")),
        padding_(s.text("padding_mode", "zeros")) {}

  /// `place` runs from −1 to 1 over the image.
  [[nodiscard]] std::vector<Neighbor> neighbors(const Value& place) const {
    const Value position = (place + scalar(1)) * (span_ * scalar(0.5)) - margin_;
    const Value before = map(Function::floor, position);
    const Value t = position - before;
    if (mode_ == "nearest") return {neighbor(map(Function::round, moved_inside(position)), scalar(1))};
    if (mode_.ends_with("linear")) return {neighbor(before, scalar(1) - t), neighbor(before + scalar(1), t)};
    if (!mode_.ends_with("cubic"))
      throw InputError("mode '{}' is not supported; use 'linear', 'nearest' or 'cubic'", mode_);
    // Keys (1981), equation 4, with a = −0.75.
    const auto near = [](const Value& d) { return (d * scalar(1.25) - scalar(2.25)) * d * d + scalar(1); };
    const auto far = [](const Value& d) { return (((d - scalar(5)) * d + scalar(8)) * d - scalar(4)) * scalar(-0.75); };
    return {neighbor(before - scalar(1), far(t + scalar(1))), neighbor(before, near(t)),
            neighbor(before + scalar(1), near(scalar(1) - t)), neighbor(before + scalar(2), far(scalar(2) - t))};
  }

 private:
  [[nodiscard]] Value clamped(const Value& x) const { return minimum(maximum(x, scalar(0)), last_); }

  [[nodiscard]] Value moved_inside(const Value& x) const {
    if (padding_ == "zeros") return x;
    if (padding_ == "border" || span_->fixed()[0] == 0) return clamped(x);
    if (padding_ != "reflection") throw InputError("padding_mode '{}' is not supported", padding_);
    const Value period = span_ + span_;
    const Value shifted = x + margin_;
    return clamped(map(Function::abs, shifted - period * map(Function::round, shifted / period)) - margin_);
  }

  [[nodiscard]] Neighbor neighbor(const Value& pixel, const Value& weight) const {
    const Value inside = moved_inside(pixel);
    const Value index = clamped(inside);
    return {index, padding_ == "zeros" ? gate(weight, equal(index, inside)) : weight};
  }

  Value last_;
  Value margin_;
  Value span_;
  std::string mode_;
  std::string padding_;
};

Value sample_grid(const Site& s) {
  const Value& x = s.x();
  const Value& grid = s.x(1);
  const Index axes = x->rank() - 2;
  if (axes < 1 || axes > 3 || grid->rank() != x->rank() || grid->shape.back() != axes || x->size == 0 ||
      grid->size == 0)
    throw InputError("the grid {} does not fit {}", to_string(grid->shape), to_string(x->shape));
  const Index images = grid->shape[0];
  const Index samples = grid->size / images / axes;
  std::vector<Neighbor> corners{{scalar(0), scalar(1)}};
  for (Index axis = 0; axis < axes; ++axis) {
    const Index extent = x->shape[2 + axis];
    const Value place = entry(reshape(grid, {images, samples, axes}), 2, axes - 1 - axis);
    const std::vector<Neighbor> neighbors = SampledAxis(s, extent).neighbors(place);
    for (const Neighbor& corner : std::exchange(corners, {})) {
      for (const auto& [index, weight] : neighbors)
        corners.push_back({index + corner.index * scalar(static_cast<double>(extent)), weight * corner.weight});
    }
  }
  const Value pixels =
      reshape(move_axis(x, 1, axes + 1), {x->shape[0], x->size / x->shape[0] / x->shape[1], x->shape[1]});
  Value y;
  for (const auto& [index, weight] : corners)
    accumulate(y, pick(pixels, index) * reshape(broadcast(weight, index->shape), {images, samples, 1}));
  Shape shape = grid->shape;
  shape.back() = x->shape[1];
  return move_axis(reshape(y, shape), axes + 1, 1);
}

/// The places that the matrices in input 0 give to an image's pixels, as `sample_grid` takes them.
Value affine_grid(const Site& s) {
  Shape shape = s.integers("", 1);
  const Index axes = std::ssize(shape) - 2;
  if (axes < 2 || s.x()->shape != Shape{shape[0], axes, axes + 1})
    throw InputError("the matrices {} do not fit the size {}", to_string(s.x()->shape), to_string(shape));
  Shape sides(shape.begin() + 2, shape.end());
  sides.push_back(1);
  const double margin = s.integer("align_corners", 0) != 0 ? 0 : 0.5;
  Values places;
  for (Index axis = axes - 1; axis >= 0; --axis) {
    const double span = static_cast<double>(sides[axis] - 1) + 2 * margin;
    const Value place = (counting(sides[axis], axis, axes + 1) + scalar(margin)) * scalar(span > 0 ? 2 / span : 0);
    places.push_back(broadcast(place - scalar(1), sides));
  }
  places.push_back(filled(sides, 1));
  const Value pixels = reshape(concatenate(places, axes), {element_count(sides), axes + 1});
  sides.back() = axes;
  sides.insert(sides.begin(), shape[0]);
  return reshape(matmul(pixels, swap_last_axes(s.x())), sides);
}

/// As a dense layer on (frequencies or times, real and imaginary part).
Value fourier_transform(const Site& s) {
  const Value& x = s.x();
  const Index axis = s.axis(s.integers("axis", 2, {s.opset < 20 ? 1 : -2}).at(0));
  const Index parts = x->shape.back();
  if (axis == x->rank() - 1 || parts < 1 || parts > 2)
    throw InputError("its last axis must hold real or complex numbers");
  const bool inverse = s.integer("inverse", 0) != 0;
  const bool onesided = s.integer("onesided", 0) != 0;
  const bool to_real = inverse && onesided;
  const Index given = x->shape[axis];
  const Index length = s.integers("", 1, {to_real ? 2 * (given - 1) : given}).at(0);
  if (length < 1) throw InputError("its length is {}", length);
  const Index count = onesided && !inverse ? length / 2 + 1 : length;
  const Index out_parts = to_real ? 1 : 2;
  const Shape matrix{given * parts, count * out_parts};
  Budget::spend(row_size(matrix), 4);
  std::vector<float> weights(row_size(matrix));
  for (Index i = 0; i < std::min(given, to_real ? length / 2 + 1 : length); ++i) {
    // Each frequency of a real signal stands for its mirror image too.
    const double copies = to_real && i > 0 && 2 * i < length ? 2 : 1;
    const double scale = inverse ? copies / static_cast<double>(length) : 1;
    for (Index k = 0; k < count; ++k) {
      const double angle =
          (inverse ? 2 : -2) * std::numbers::pi * static_cast<double>(i * k % length) / static_cast<double>(length);
      const std::array rotation{std::cos(angle), std::sin(angle), -std::sin(angle), std::cos(angle)};
      for (Index from = 0; from < parts; ++from) {
        for (Index to = 0; to < out_parts; ++to)
          weights[(i * parts + from) * matrix[1] + k * out_parts + to] =
              static_cast<float>(scale * rotation.at(2 * from + to));
      }
    }
  }
  const Value moved = move_axis(x, axis, x->rank() - 2);
  Shape shape(moved->shape.begin(), moved->shape.end() - 2);
  const Value y = dense(reshape(moved, {element_count(shape), matrix[0]}), constant(matrix, std::move(weights)));
  shape.insert(shape.end(), {count, out_parts});
  return move_axis(reshape(y, shape), x->rank() - 2, axis);
}

}  // namespace

void add_sampling_rules(Rules& rules) {
  rules.add("GridSample", sample_grid);
  rules.add("AffineGrid", affine_grid);
  rules.add("DFT", fourier_transform);
}

}  // namespace geodesica::onnx
