#include "geodesica/latent/pooling.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/io/picture.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::latent {
namespace {

/// At 64 pixels, 16 chords give the length of a line between two faces within 3%. At 1,024, that takes over 100.
constexpr Index usual_side = 64;
constexpr Index largest_whole_side = 128;

std::vector<net::Tap> overlaps(Index from, Index to) {
  std::vector<net::Tap> taps;
  for (Index i = 0; i < to; ++i) {
    for (Index k = i * from / to; k * to < (i + 1) * from; ++k) {
      const Index shared = std::min((k + 1) * to, (i + 1) * from) - std::max(k * to, i * from);
      taps.push_back({i, k, static_cast<float>(shared) / static_cast<float>(from)});
    }
  }
  return taps;
}

/// A flat row is as likely a table's.
std::optional<std::array<Index, 2>> picture_axes(const Shape& shape) {
  std::vector<Index> axes = index_range(0, std::ssize(shape));
  std::erase_if(axes, [&](Index axis) { return shape[axis] == 1; });
  const std::optional<io::FrameLayout> layout = io::frame_layout(shape);
  if (!layout || axes.size() < 2) return std::nullopt;
  const size_t first = layout->channels_first ? 1 : 0;
  return std::array{axes[first], axes[first + 1]};
}

/// A narrow array, such as a cloud of points or a few long series, is no picture.
Index usual_resolution(const Shape& shape) {
  const auto axes = picture_axes(shape);
  if (!axes) return 0;
  const auto [shorter, longer] = std::minmax(shape[(*axes)[0]], shape[(*axes)[1]]);
  return shorter > usual_side && longer > largest_whole_side ? usual_side : 0;
}

}  // namespace

net::Value stretched(const net::Value& x, Index axis, Index extent) {
  return x->shape[axis] == extent ? x : net::resample(x, axis, extent, overlaps(x->shape[axis], extent));
}

std::optional<Pooling> Pooling::of(const Shape& shape, Index side) {
  const auto axes = picture_axes(shape);
  const Index longer = axes ? std::max(shape[(*axes)[0]], shape[(*axes)[1]]) : 0;
  if (!axes || side == 0 || side >= longer) return std::nullopt;
  Pooling pooling;
  std::tie(pooling.from_, pooling.to_, pooling.axes_) = std::tie(shape, shape, *axes);
  for (const Index axis : *axes) pooling.to_[axis] = std::max<Index>((shape[axis] * side + longer / 2) / longer, 1);
  return pooling;
}

double Pooling::unit() const {
  return std::sqrt(static_cast<double>(element_count(from_)) / static_cast<double>(element_count(to_)));
}

Matrix Pooling::weights(Index axis) const {
  Matrix weights = Matrix::Zero(to_[axis], from_[axis]);
  for (const net::Tap& tap : overlaps(from_[axis], to_[axis])) weights(tap.to, tap.from) = tap.weight;
  return weights;
}

net::Value Pooling::operator()(const net::Value& picture) const {
  net::Value x = picture->size == element_count(from_) ? net::reshape(picture, from_) : net::broadcast(picture, from_);
  for (const Index axis : axes_) x = stretched(x, axis, to_[axis]);
  return x;
}

net::Value Pooling::enlarge(const net::Value& small) const {
  return stretched(stretched(net::reshape(small, to_), axes_[1], from_[axes_[1]]), axes_[0], from_[axes_[0]]);
}

io::Dataset Pooling::operator()(const io::Dataset& pictures, const std::vector<Index>& rows) const {
  const net::Value x = net::input(from_);
  const auto program = net::compile({x}, {{(*this)(x)}});
  const net::Runner runner(*program, 1);
  Shape shape = to_;
  shape.insert(shape.begin(), std::ssize(rows));
  FloatArray small{shape, std::vector<float>(element_count(shape))};
  std::vector<float> picture(x->size);
  for (Index i = 0; const Index row : rows) {
    pictures.read(row, picture.data());
    runner.run({picture.data()}, {&small.values[i++ * element_count(to_)]}, 1);
  }
  const io::NumberType type = pictures.type();
  if (type.kind != io::NumberType::Kind::unsigned_integer || type.bytes != 1) return io::Dataset(std::move(small));
  const auto bytes = std::make_shared<std::string>();
  for (const float value : small.values) bytes->push_back(static_cast<char>(std::lround(value)));
  return {bytes, *bytes, type, shape};
}

// Probabilities of classes and counts have no neighbours to be averaged with.
std::optional<Pooling> pooling_of(const SpaceParts& parts, const Shape& shape) {
  const bool may_pool = (parts.likelihood == Likelihood::gaussian || parts.likelihood == Likelihood::bernoulli) &&
                        !parts.process && parts.units.size() == 0;
  const Index side = parts.resolution.value_or(may_pool ? usual_resolution(shape) : 0);
  if (side < 0 || side == 1) throw InputError("the resolution is {}; give 2 pixels or more, or 0 for all", side);
  if (side > 0 && !(may_pool && Pooling::of(shape, 1))) {
    throw InputError(
        "a resolution is for a network's Gaussian or Bernoulli pictures that are not standardized, and these outputs "
        "of shape {} are none; leave it out",
        to_string(shape));
  }
  return Pooling::of(shape, side);
}

}  // namespace geodesica::latent
