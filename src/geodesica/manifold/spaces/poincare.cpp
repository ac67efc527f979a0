#include <cmath>

#include "geodesica/manifold/formulas.h"

namespace geodesica {
namespace {

/// In terms of Möbius addition (Ganea, Bécigneul and Hofmann, 2018).
class Poincare final : public Formulas {
 public:
  using Formulas::Formulas;

  [[nodiscard]] const char* fault(Row x) const override {
    return x.squaredNorm() < 1 ? nullptr : "is not inside the unit ball; give points of a norm below 1";
  }
  [[nodiscard]] RowVector lower(Row x, Row v) const override { return std::pow(2 / room(x), 2) * v; }
  [[nodiscard]] double log_volume(Row x) const override { return static_cast<double>(dim) * std::log(2 / room(x)); }
  [[nodiscard]] double curvature() const override { return -1; }

  [[nodiscard]] double distance(Row x, Row y) const override {
    return 2 * std::asinh((x - y).norm() / std::sqrt(room(x) * room(y)));
  }
  [[nodiscard]] RowVector exp(Row x, Row v) const override {
    return add(x, std::tanh(v.norm() / room(x)) * v.normalized());
  }
  [[nodiscard]] RowVector log(Row x, Row y) const override {
    return distance(x, y) * room(x) / 2 * add(-x, y).normalized();
  }

  /// The gyration is two reflections: across the geodesic's first direction, and across the chord.
  [[nodiscard]] RowVector transport(Row x, Row y, Row v) const override {
    const auto reflect = [](Row normal, Row w) -> RowVector { return w - 2 * normal.dot(w) * normal; };
    return room(y) / room(x) * reflect((y - x).normalized(), reflect(add(-x, y).normalized(), v));
  }

 private:
  static double room(Row x) { return 1 - x.squaredNorm(); }

  /// x ⊕ y, written in x + y so that nothing cancels when y is near −x.
  static RowVector add(Row x, Row y) {
    const RowVector sum = x + y;
    return (room(x) * sum + sum.squaredNorm() * x) / (sum.squaredNorm() + room(x) * room(y));
  }
};

}  // namespace

SharedFormulas poincare_formulas(Index dim) { return std::make_shared<Poincare>(dim, dim); }

}  // namespace geodesica
