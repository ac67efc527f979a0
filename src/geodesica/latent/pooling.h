#pragma once

#include <array>
#include <optional>

#include "geodesica/latent/space.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::latent {

/// Along one axis, each of `extent` equal stretches gets the mean of what it covers.
[[nodiscard]] net::Value stretched(const net::Value& x, Index axis, Index extent);

/// Averages pictures down, in whichever order their axes are.
class Pooling {
 public:
  /// To `side` pixels on the longer side. None if that is 0, or the shape is no larger picture.
  [[nodiscard]] static std::optional<Pooling> of(const Shape& shape, Index side);

  [[nodiscard]] const Shape& from() const { return from_; }
  [[nodiscard]] const Shape& to() const { return to_; }
  /// Those of the height and of the width.
  [[nodiscard]] const std::array<Index, 2>& axes() const { return axes_; }
  /// The longer side afterwards.
  [[nodiscard]] Index side() const { return std::max(to_[axes_[0]], to_[axes_[1]]); }
  /// A change that is even within each block of pixels is this many times as long in the whole picture.
  [[nodiscard]] double unit() const;
  /// (to, from) along one of those axes.
  [[nodiscard]] Matrix weights(Index axis) const;

  /// A value that broadcasts to a picture serves too.
  [[nodiscard]] net::Value operator()(const net::Value& picture) const;
  /// Bytes stay bytes.
  [[nodiscard]] io::Dataset operator()(const io::Dataset& pictures, const std::vector<Index>& rows) const;
  [[nodiscard]] net::Value enlarge(const net::Value& small) const;

 private:
  Shape from_;
  Shape to_;
  std::array<Index, 2> axes_{};
};

/// That of a space whose outputs have this shape. Throws InputError if they cannot have the resolution that it asks
/// for.
[[nodiscard]] std::optional<Pooling> pooling_of(const SpaceParts& parts, const Shape& shape);

}  // namespace geodesica::latent
