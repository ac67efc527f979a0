#include <cmath>

#include "geodesica/manifold/formulas.h"

namespace geodesica {
namespace {

class Sphere final : public Formulas {
 public:
  using Formulas::Formulas;

  [[nodiscard]] const char* fault(Row x) const override {
    return std::abs(x.norm() - 1) <= slack ? nullptr : "is not on the unit sphere; divide it by its norm";
  }
  [[nodiscard]] RowVector tangent(Row x, Row v) const override { return v - x.dot(v) / x.squaredNorm() * x; }
  [[nodiscard]] double curvature() const override { return 1; }

  [[nodiscard]] double distance(Row x, Row y) const override { return 2 * std::atan2((x - y).norm(), (x + y).norm()); }
  [[nodiscard]] RowVector exp(Row x, Row v) const override {
    return (std::cos(v.norm()) * x + std::sin(v.norm()) * v.normalized()).normalized();
  }
  [[nodiscard]] RowVector log(Row x, Row y) const override { return distance(x, y) * heading(x, y); }
  [[nodiscard]] RowVector transport(Row x, Row y, Row v) const override {
    const RowVector u = heading(x, y);
    const double angle = distance(x, y);
    return v + u.dot(v) * ((std::cos(angle) - 1) * u - std::sin(angle) * x);
  }

 private:
  /// Towards the antipode, every direction is shortest, and a fixed one is taken.
  [[nodiscard]] RowVector heading(Row x, Row y) const {
    const RowVector u = tangent(x, x.dot(y) > 0 ? RowVector(y - x) : RowVector(y + x));
    if (x.dot(y) > 0 || u.norm() > 1e-14) return u.normalized();
    Index axis = 0;
    x.cwiseAbs().minCoeff(&axis);
    return tangent(x, RowVector::Unit(coordinates, axis)).normalized();
  }
};

}  // namespace

SharedFormulas sphere_formulas(Index dim) { return std::make_shared<Sphere>(dim, dim + 1); }

}  // namespace geodesica
