#pragma once

#include "geodesica/core/matrix.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::flows {

/// A fixed map of each column, taken in float64, that leaves values which a float32 network can resolve:
/// y = asinh((x − center) / knee), which is linear within the knee and a logarithm beyond (Johnson, 1949), or
/// y = x − center where the knee is 0. A longer row repeats the columns. An empty warp is the identity.
struct Warp {
  /// Shifts the columns that lie far from 0, and with `bends`, bends those that are far from normal. It skips NaN.
  [[nodiscard]] static Warp fit(const Matrix& sample, bool bends);

  [[nodiscard]] bool empty() const { return centers.size() == 0; }
  [[nodiscard]] Matrix apply(Matrix x) const;
  /// For each row, the sum of log dy/dx.
  [[nodiscard]] Vector log_slopes(const Matrix& x) const;
  [[nodiscard]] Matrix undo(Matrix y) const;
  /// The same in a graph, in float32.
  [[nodiscard]] net::Value undo(const net::Value& y) const;

  RowVector centers;
  RowVector knees;
};

}  // namespace geodesica::flows
