#include "geodesica/models/posterior.h"

#include "geodesica/net/train/layers.h"

namespace geodesica::models {
namespace {

using namespace net;

/// Farther from the origin, float32 could hardly tell a point of the ball from the boundary.
constexpr double max_radius = 7;

Value norm(const Value& x) { return map(Function::sqrt, squared_norm(x) + scalar(1e-6)); }
Value log_of(const Value& x) { return map(Function::log, x); }
Value sinh_of(const Value& x) { return (map(Function::expm1, x) - map(Function::expm1, -x)) * scalar(0.5); }
Value cosh_for(const Value& sinh) { return map(Function::sqrt, squared_norm(sinh) + scalar(1)); }

Value log_spreads(const Value& features, Index count, Random& random) {
  return soft_clamp(linear_layer(features, count, random, 0.1) - scalar(2), 8);
}

Posterior flat(const Value& place, const Value& features, const Value& noise, Random& random) {
  const Value log_std = log_spreads(features, place->size, random);
  const Value std = map(Function::exp, log_std);
  return {place, place + std * noise, total((place * place + std * std - scalar(1)) * scalar(0.5) - log_std)};
}

/// On the hyperboloid, a boost takes a draw around the origin to the mean. Only spatial parts are kept.
Posterior hyperbolic(const Value& place, const Value& features, const Value& noise, Random& random) {
  const auto lift = [](const Value& vector) {
    return vector * (sinh_of(soft_clamp(norm(vector), max_radius)) / norm(vector));
  };
  const auto to_ball = [](const Value& spatial) { return spatial / (cosh_for(spatial) + scalar(1)); };
  const auto stretch = [&](const Value& radius) {
    return log_of(sinh_of(radius) / radius) * scalar(static_cast<double>(place->size - 1));
  };
  const Value log_std = -map(Function::softplus, -log_spreads(features, place->size, random));
  const Value step = map(Function::exp, log_std) * noise;
  const Value mean = lift(place);
  const Value around = step * (sinh_of(norm(step)) / norm(step));
  const Value point = around + mean * (cosh_for(around) + total(mean * around) / (cosh_for(mean) + scalar(1)));
  const Value radius = log_of(norm(point) + cosh_for(point));
  // A far draw is held back from the boundary.
  const Value drawn =
      point * (map(Function::tanh, minimum(radius, scalar(max_radius + 3)) * scalar(0.5)) / norm(point));
  return {
      to_ball(mean), drawn,
      (radius * radius - squared_norm(noise)) * scalar(0.5) + stretch(radius) - stretch(norm(step)) - total(log_std)};
}

/// The spread is the same in all directions, and small enough that draws seldom pass the antipode.
Posterior spherical(const Value& place, const Value& features, const Value& noise, Random& random) {
  const auto dim = static_cast<double>(place->size - 1);
  const Value mean = place * map(Function::reciprocal_sqrt, squared_norm(place) + scalar(1e-20));
  const Value log_std = -map(Function::softplus, -log_spreads(features, 1, random));
  const Value step = (noise - mean * total(noise * mean)) * (map(Function::exp, log_std) * scalar(1 / std::sqrt(dim)));
  const Value shrink = map(Function::sin, norm(step)) / norm(step);
  return {mean, mean * map(Function::cos, norm(step)) + step * shrink,
          -(log_std * scalar(dim) + log_of(combine(Arithmetic::maximum, shrink, scalar(0.05))) * scalar(dim - 1))};
}

}  // namespace

Posterior posterior(Latent latent, const Value& place, const Value& features, const Value& noise, Random& random) {
  return (latent == Latent::flat         ? flat
          : latent == Latent::hyperbolic ? hyperbolic
                                         : spherical)(place, features, noise, random);
}

Value decoder_input(Latent latent, const Value& z) {
  if (latent == Latent::flat) return z;
  if (latent == Latent::sphere) return z * (scalar(std::sqrt(z->size)) / norm(z));
  // The logarithm at the origin, which is NaN outside the ball.
  return z * (log_of((scalar(1) + norm(z)) / (scalar(1) - norm(z))) / norm(z));
}

}  // namespace geodesica::models
