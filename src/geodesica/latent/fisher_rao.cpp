#include "geodesica/latent/fisher_rao.h"

#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica {
namespace {

using namespace net;

/// With a finite slope where a probability has underflowed to zero.
Value root(const Value& x) { return map(Function::sqrt, x + scalar(1e-30)); }

/// √(p / (1 − p)); from the logit if there is one, since p saturates.
Value root_odds(const Value& p) {
  const Value source = beneath_views(p);
  if (function_of(source) != Function::sigmoid) return root(p) / root(scalar(1 + 1e-7) - p);
  return map(Function::exp, minimum(source->inputs[0], scalar(80)) * scalar(0.5));
}

/// log(1 + u) is softplus(log u), which keeps the digits of a small u.
Value asinh_of_root(const Value& square) {
  const Value u = root(square) + square / (root(square + scalar(1)) + scalar(1));
  return map(Function::softplus, map(Function::log, u));
}

}  // namespace

Value fisher_rao_coordinates(Likelihood likelihood, const Value& mean, const RowVector& dispersion) {
  switch (likelihood) {
    case Likelihood::gaussian: return flatten(beneath_views(mean));
    case Likelihood::bernoulli: return flatten(map(Function::atan, root_odds(mean))) * scalar(2);
    case Likelihood::categorical:
    case Likelihood::poisson: return flatten(root(beneath_views(mean))) * scalar(2);
    case Likelihood::negative_binomial: break;
  }
  const Value r = net::as_constant(dispersion, {dispersion.size()});
  return asinh_of_root(flatten(mean) / r) * (root(r) * scalar(2));
}

Value with_root_probabilities(const io::Schema& schema, const Value& mean) {
  const Value categories = as_values(schema.category_mask());
  const Value numbers = scalar(1) - categories;
  return flatten(mean) * numbers + root(flatten(mean) * categories + numbers) * categories;
}

}  // namespace geodesica
