#pragma once

#include <memory>
#include <vector>

#include "geodesica/core/matrix.h"

namespace geodesica {

/// The geometry of a space with closed forms, for one point at a time. Each space has a file in spaces/.
class Formulas {
 public:
  using Row = const Eigen::Ref<const RowVector>&;

  Formulas(Index own_dim, Index own_coordinates) : dim(own_dim), coordinates(own_coordinates) {}
  virtual ~Formulas() = default;

  /// What is wrong with a point, and the cure; null if nothing is.
  [[nodiscard]] virtual const char* fault(Row /*x*/) const { return nullptr; }
  /// The tangent part of a vector.
  [[nodiscard]] virtual RowVector tangent(Row /*x*/, Row v) const { return v; }
  /// The vector times the matrix of the inner product.
  [[nodiscard]] virtual RowVector lower(Row /*x*/, Row v) const { return v; }
  [[nodiscard]] virtual double log_volume(Row /*x*/) const { return 0; }
  [[nodiscard]] virtual double curvature() const = 0;
  [[nodiscard]] virtual bool is_euclidean() const { return false; }

  [[nodiscard]] virtual double distance(Row x, Row y) const = 0;
  [[nodiscard]] virtual RowVector exp(Row x, Row v) const = 0;
  [[nodiscard]] virtual RowVector log(Row x, Row y) const = 0;
  [[nodiscard]] virtual RowVector transport(Row x, Row y, Row v) const = 0;

  const Index dim;
  const Index coordinates;

 protected:
  /// Points that were stored as float32 lie this near to their surface.
  static constexpr double slack = 1e-5;
};

using SharedFormulas = std::shared_ptr<const Formulas>;
[[nodiscard]] SharedFormulas euclidean_formulas(Index dim);
[[nodiscard]] SharedFormulas sphere_formulas(Index dim);
[[nodiscard]] SharedFormulas poincare_formulas(Index dim);
[[nodiscard]] SharedFormulas lorentz_formulas(Index dim);
[[nodiscard]] SharedFormulas product_formulas(std::vector<SharedFormulas> factors);

}  // namespace geodesica
