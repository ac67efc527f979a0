#include "geodesica/ambient/term.h"

#include "geodesica/fitting/rbf.h"
#include "geodesica/net/graph/constants.h"

namespace geodesica::ambient {
namespace {

TermKind euclidean_kind() {
  return {"euclidean",
          {},
          [](const io::Settings&, const Material&) { return io::Settings(); },
          [](const io::Settings&, const Place&) { return LocalTensor{.scale = net::scalar(1)}; }};
}

}  // namespace

const std::vector<TermKind>& term_kinds() {
  static const std::vector kinds{euclidean_kind(),        support_kind(),   cost_kind(),
                                 local_covariance_kind(), local_lda_kind(), mixture_kind(),
                                 features_kind(),         likeness_kind(),  contrast_kind()};
  return kinds;
}

net::Value Place::seen_by(const io::Settings& fitted) const {
  if (!fitted.has("view")) return projected;
  return net::dense(projected, net::as_constant(fitted.rows("view", projected->size)), true);
}

net::Value kernel_logs(const io::Settings& fitted, const net::Value& x) {
  fitting::Bumps bumps{fitted.rows("centers", x->size)};
  const Index count = bumps.centers.rows();
  bumps.bandwidths = fitted.has("bandwidths") ? Vector(fitted.rows("bandwidths", count).row(0))
                                              : Vector::Constant(count, fitted.positive("bandwidth"));
  return bumps.logs(x);
}

void require_alone(const io::Settings& term, std::string_view key, std::initializer_list<std::string_view> others) {
  for (const std::string_view other : others) {
    if (term.has(key) && term.has(other))
      throw InputError("{}: this does not go with '{}'; remove one", term.place(other), key);
  }
}

}  // namespace geodesica::ambient
