#pragma once

#include <functional>
#include <vector>

#include "geodesica/core/random.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::flows {

using net::Value;

/// An invertible network while it is built: each map adds to the forward expression and leaves its inverse.
struct Chain {
  struct Inverse {
    Shape from;
    /// With several passes, the inverse is the fixed point in `guess`. With one, `guess` is null.
    std::function<Value(const Value& y, const Value& guess)> map;
    Index passes = 1;
  };

  /// `given`, if not null, holds features that every map may read.
  Chain(const Value& x, Value given, Random stream);

  /// `gain` is log|det J|, as terms to be summed; null for 0.
  void add(const Value& y, const Value& gain, std::function<Value(const Value&)> inverse);
  void reshape(const Shape& shape);
  /// x·scales + shifts, with fixed values.
  void rescale(const RowVector& scales, const RowVector& shifts);
  /// x·matrix, on the last axis, for a fixed matrix with the given inverse.
  void mix(const Matrix& matrix, const Matrix& inverse, double log_determinant);

  /// The inverse as one expression. No map may need several passes.
  [[nodiscard]] Value invert(const Value& z) const;
  /// Brings the parameters back to where the maps are invertible.
  void constrain() const;

  Value value;
  Value log_det;
  Value context;
  Value probe;  ///< An input of random signs, if some map estimates its determinant.
  Random random;
  std::vector<Inverse> inverses;
  std::vector<std::function<void()>> constraints;
};

/// Throws InputError unless a chain can have that many blocks of that width. 0 leaves the choice open.
void require_size(Index blocks, Index hidden);

/// Layers from `x` and perhaps a context to `outputs` channels, which start at 0. They are convolutions if `x` is an
/// image (1, height, width, channels). `x` may be null.
[[nodiscard]] Value conditioner(const Value& x, const Value& context, Index hidden, Index outputs, Random& random);

/// A scale and a shift for each value, which depend on the context alone.
void add_normalization(Chain& chain);

enum class Coupling : std::uint8_t {
  affine,             ///< RealNVP (Dinh, Sohl-Dickstein and Bengio, 2017).
  volume_preserving,  ///< The same with log scales that sum to 0 (Sorrenson, Rother and Köthe, 2020).
  spline,             ///< Rational-quadratic (Durkan et al., 2019).
};

/// `count` couplings on the first `active` channels. Each pair splits them along a new orthogonal basis, and changes
/// one half and then the other. All start as the identity.
void add_couplings(Chain& chain, Coupling kind, Index count, Index hidden, Index active);

/// Couplings on an image at several scales. The chain's value goes from (1, height, width, channels) to a coarse image
/// with as many values. `count` and `hidden` are those of the coarsest scale.
void add_pyramid(Chain& chain, Coupling kind, Index count, Index hidden);

/// A masked autoregressive flow (Papamakarios, Pavlakou and Murray, 2017), in the order of the values or `reversed`.
void add_autoregression(Chain& chain, Index hidden, bool reversed);

/// x + g(x), where g is a contraction (Behrmann et al., 2019).
void add_residual(Chain& chain, Index hidden);

}  // namespace geodesica::flows
