#include "geodesica/ambient/term.h"

namespace geodesica::ambient {
namespace {

struct Euclidean final : Term {
  Euclidean(const io::Settings& /*fitted*/, Index /*dim*/) {}

  [[nodiscard]] LocalTensor at(const Place& /*place*/) const override { return {.scale = net::scalar(1)}; }
  [[nodiscard]] Input input_kind() const override { return Input::nothing; }
};

TermKind euclidean_kind() {
  return {"euclidean", {}, [](const io::Settings&, const TermData&) { return io::Settings(); }, read_as<Euclidean>};
}

}  // namespace

const std::vector<TermKind>& term_kinds() {
  static const std::vector kinds{euclidean_kind(), support_kind(),  cost_kind(),     local_covariance_kind(),
                                 local_lda_kind(), mixture_kind(),  features_kind(), likeness_kind(),
                                 contrast_kind(),  nearness_kind(), class_kind(),    keep_out_kind()};
  return kinds;
}

io::Settings with_view(const Matrix& view) {
  if (view.size() == 0) return {};
  return {{"components", static_cast<double>(view.rows())}, {"view", view}};
}

Kernels::Kernels(const io::Settings& fitted, Index dim) : Bumps{fitted.rows("centers", dim)} {
  bandwidths = fitted.has("bandwidths") ? Vector(fitted.rows("bandwidths", centers.rows()).row(0))
                                        : Vector::Constant(centers.rows(), fitted.positive("bandwidth"));
}

void Kernels::convert(const RowVector& origin, double unit) {
  centers = (centers.rowwise() - origin) / unit;
  bandwidths /= unit;
}

void require_alone(const io::Settings& term, std::string_view key, std::initializer_list<std::string_view> others) {
  for (const std::string_view other : others) {
    if (term.has(key) && term.has(other))
      throw InputError("{}: this does not go with '{}'; remove one", term.place(other), key);
  }
}

}  // namespace geodesica::ambient
