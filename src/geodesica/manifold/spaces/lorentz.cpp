#include <cmath>

#include "geodesica/manifold/formulas.h"

namespace geodesica {
namespace {

class Lorentz final : public Formulas {
 public:
  using Formulas::Formulas;

  [[nodiscard]] const char* fault(Row x) const override {
    return std::abs(x[0] / height(x) - 1) <= slack
               ? nullptr
               : "is not on the hyperboloid; set its first value to sqrt(1 + the others' squares)";
  }
  [[nodiscard]] RowVector tangent(Row x, Row v) const override {
    RowVector result = v;
    result[0] = x.tail(dim).dot(v.tail(dim)) / height(x);
    return result;
  }
  [[nodiscard]] RowVector lower(Row /*x*/, Row v) const override {
    RowVector result = v;
    result[0] *= -1;
    return result;
  }
  [[nodiscard]] double log_volume(Row x) const override { return -std::log(height(x)); }
  [[nodiscard]] double curvature() const override { return -1; }

  [[nodiscard]] double distance(Row x, Row y) const override {
    return 2 * std::asinh(std::sqrt(squared_chord(x, y)) / 2);
  }
  [[nodiscard]] RowVector exp(Row x, Row v) const override {
    const double length = std::sqrt(std::max(0.0, lower(x, v).dot(v)));
    RowVector y = std::cosh(length) * x + sinhc(length) * v;
    y[0] = height(y);
    return y;
  }
  [[nodiscard]] RowVector log(Row x, Row y) const override {
    return tangent(x, (y - x - squared_chord(x, y) / 2 * x) / sinhc(distance(x, y)));
  }
  [[nodiscard]] RowVector transport(Row x, Row y, Row v) const override {
    return tangent(y, v + lower(x, v).dot(y - x) / (2 + squared_chord(x, y) / 2) * (x + y));
  }

 private:
  static double sinhc(double t) { return t > 0 ? std::sinh(t) / t : 1; }
  [[nodiscard]] double height(Row x) const { return std::sqrt(1 + x.tail(dim).squaredNorm()); }

  /// ⟨y − x, y − x⟩, by way of the Poincaré ball, in which it is a sum of squares.
  [[nodiscard]] double squared_chord(Row x, Row y) const {
    const double a = 1 + height(x);
    const double b = 1 + height(y);
    return a * b * (x.tail(dim) / a - y.tail(dim) / b).squaredNorm();
  }
};

}  // namespace

SharedFormulas lorentz_formulas(Index dim) { return std::make_shared<Lorentz>(dim, dim + 1); }

}  // namespace geodesica
