#include "geodesica/manifold/formulas.h"

namespace geodesica {
namespace {

class Euclidean final : public Formulas {
 public:
  using Formulas::Formulas;
  [[nodiscard]] double curvature() const override { return 0; }
  [[nodiscard]] bool is_euclidean() const override { return true; }
  [[nodiscard]] double distance(Row x, Row y) const override { return (y - x).norm(); }
  [[nodiscard]] RowVector exp(Row x, Row v) const override { return x + v; }
  [[nodiscard]] RowVector log(Row x, Row y) const override { return y - x; }
  [[nodiscard]] RowVector transport(Row /*x*/, Row /*y*/, Row v) const override { return v; }
};

}  // namespace

SharedFormulas euclidean_formulas(Index dim) { return std::make_shared<Euclidean>(dim, dim); }

}  // namespace geodesica
