#pragma once

#include "geodesica/core/random.h"
#include "geodesica/flows/flow.h"
#include "geodesica/flows/warp.h"

namespace geodesica::flows {

/// What a flow's observations look like, and how they become the input of its summary network. An observation is
/// (members, channels), where a vector is one member. NaN stands for a missing value, and a member that is all NaN is
/// absent from a set, or past the end of a series if none follows it.
struct Observed {
  /// Throws InputError unless the simulations have the shape of that kind.
  [[nodiscard]] static Observed of_shape(const Shape& shape, Summary kind);

  [[nodiscard]] Index size() const { return members * channels; }
  /// Whether the network's input has, after the values, a 1 for each that is there and a 0 for each other.
  [[nodiscard]] bool is_masked() const { return least_members < members || may_lack.any(); }
  [[nodiscard]] Index input_size() const { return is_masked() ? 2 * size() : size(); }

  /// Whether a simulation can be learned from. If so, later observations may have its size and its gaps.
  bool admit(const FloatMatrix& row, Missing missing);
  /// Sets values to NaN at random, but not all.
  void hide(std::span<float> row, Random& draws) const;
  /// Makes an input of the first `size()` values, which are warped already.
  void mask(float* input) const;

  /// One flat row for each observation in the array, with NaN for the members that it lacks.
  [[nodiscard]] Matrix rows(const Array& array) const;
  /// Throws InputError for an observation with a size or with gaps that no simulation had.
  [[nodiscard]] FloatMatrix inputs(const Matrix& given) const;

  Summary kind = Summary::vector;
  Index members = 1;
  Index channels = 0;
  Index least_members = 1;
  RowVector may_lack;  ///< For each channel, 1 if its values may be missing.
  Warp warp;
};

}  // namespace geodesica::flows
