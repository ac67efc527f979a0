#pragma once

#include "geodesica/net/graph/graph.h"

namespace geodesica::flows {

/// A rising rational-quadratic spline for each value (Durkan et al., 2019). It maps [−bound, bound] to itself, and is
/// the identity outside, and everywhere if its parameters are 0.
class Spline {
 public:
  static constexpr Index bins = 16;

  /// Each has the shape (values, bins), and is unconstrained.
  Spline(const net::Value& widths, const net::Value& heights, const net::Value& slopes);

  /// The images of x, (values, 1), and the logarithms of the slopes there.
  [[nodiscard]] std::pair<net::Value, net::Value> forward(const net::Value& x) const;
  [[nodiscard]] net::Value inverse(const net::Value& y) const;

 private:
  struct Knots {
    net::Value starts;
    net::Value sizes;
  };
  struct Bin;

  [[nodiscard]] static Knots place_knots(const net::Value& logits);
  [[nodiscard]] Bin find(const net::Value& value, const Knots& knots) const;

  Knots across_;
  Knots up_;
  net::Value log_slopes_;  ///< At the start of each bin.
};

}  // namespace geodesica::flows
