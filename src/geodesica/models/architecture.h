#pragma once

#include "geodesica/core/random.h"
#include "geodesica/models/generator.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::models {

/// A stack of layers between flat rows of data and a few features, in either direction.
class Architecture {
 public:
  using Activation = std::function<net::Value(const net::Value&)>;

  /// `usual` are the dense widths if the options name none.
  Architecture(const Task& task, const std::vector<Index>& usual);

  /// The last hidden layer.
  [[nodiscard]] net::Value down(const net::Value& x, const Activation& activation, Random& random) const;
  /// A flat row, with no activation after the last layer, whose weights start with the gain `last_gain`.
  [[nodiscard]] net::Value up(const net::Value& z, const Activation& activation, Random& random,
                              double last_gain) const;

 private:
  Index size_;
  std::vector<Index> widths_;
  std::vector<Shape> images_;  ///< (1, height, width, channels) before each convolution, and after the last.
  bool channels_first_ = false;
};

}  // namespace geodesica::models
