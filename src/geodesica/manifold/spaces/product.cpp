#include <cmath>
#include <numeric>
#include <utility>

#include "geodesica/manifold/formulas.h"

namespace geodesica {
namespace {

Index total(const std::vector<SharedFormulas>& factors, const Index Formulas::* count) {
  return std::accumulate(factors.begin(), factors.end(), Index{0},
                         [&](Index sum, const SharedFormulas& factor) { return sum + *factor.*count; });
}

class Product final : public Formulas {
 public:
  explicit Product(std::vector<SharedFormulas> factors)
      : Formulas(total(factors, &Formulas::dim), total(factors, &Formulas::coordinates)),
        factors_(std::move(factors)) {}

  [[nodiscard]] const char* fault(Row x) const override {
    const char* found = nullptr;
    for_each([&](const Formulas& factor, auto part) { found = found != nullptr ? found : factor.fault(x(part)); });
    return found;
  }
  [[nodiscard]] RowVector tangent(Row x, Row v) const override { return side_by_side(&Formulas::tangent, x, v); }
  [[nodiscard]] RowVector lower(Row x, Row v) const override { return side_by_side(&Formulas::lower, x, v); }
  [[nodiscard]] double log_volume(Row x) const override {
    double sum = 0;
    for_each([&](const Formulas& factor, auto part) { sum += factor.log_volume(x(part)); });
    return sum;
  }
  /// A product of two curves is flat.
  [[nodiscard]] double curvature() const override { return 0; }

  [[nodiscard]] double distance(Row x, Row y) const override {
    double length = 0;
    for_each(
        [&](const Formulas& factor, auto part) { length = std::hypot(length, factor.distance(x(part), y(part))); });
    return length;
  }
  [[nodiscard]] RowVector exp(Row x, Row v) const override { return side_by_side(&Formulas::exp, x, v); }
  [[nodiscard]] RowVector log(Row x, Row y) const override { return side_by_side(&Formulas::log, x, y); }
  [[nodiscard]] RowVector transport(Row x, Row y, Row v) const override {
    return side_by_side(&Formulas::transport, x, y, v);
  }

 private:
  template <class Visit>
  void for_each(const Visit& visit) const {
    Index first = 0;
    for (const SharedFormulas& factor : factors_)
      visit(*factor, Eigen::seqN(std::exchange(first, first + factor->coordinates), factor->coordinates));
  }

  template <class Formula, class... Arguments>
  RowVector side_by_side(Formula formula, const Arguments&... arguments) const {
    RowVector result(coordinates);
    for_each([&](const Formulas& factor, auto part) { result(part) = (factor.*formula)(arguments(part)...); });
    return result;
  }

  std::vector<SharedFormulas> factors_;
};

}  // namespace

SharedFormulas product_formulas(std::vector<SharedFormulas> factors) {
  return factors.size() == 1 ? factors[0] : std::make_shared<Product>(std::move(factors));
}

}  // namespace geodesica
