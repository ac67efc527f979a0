// A factor of 1 + strength·max(u − free, 0)², where u is the remoteness from balls that cover the data.

#include "geodesica/ambient/term.h"
#include "geodesica/fitting/balls.h"

namespace geodesica::ambient {
namespace {

using io::Settings;
using net::Value;

constexpr Index covered_points = 4096;
constexpr Index nearness_axes = 32;
/// That of a point which several balls cover. With many latents, a blend of two points is in more balls than either, so
/// the factor must rise among the data too. With few, that would only make each chance hole a hill.
constexpr double inner_remoteness = -0.1;
/// That of a point which a ball was made to cover, if the data is a curve.
constexpr double covered_remoteness = 0.1;
/// Past this, only its logarithm counts, so that a far end keeps the factor in the range of float32.
constexpr double far_remoteness = 30;

/// Points that are their own codes can be curves, whose corners a path would cut from the edge of a cloud.
double free_remoteness(const fitting::Balls& balls, const Matrix& points, const TermData& term_data, double strength) {
  if (term_data.latent_dim() > fitting::few_latents) return inner_remoteness;
  if (term_data.latent_dim() == term_data.dim()) return covered_remoteness;
  // No strength could keep a path from a shortcut within the free zone, so a higher one narrows that too.
  return balls.edge_of(points, term_data.latent_dim()) / std::max(strength / usual_strength, 1.0);
}

Settings fit_nearness(const Settings& term, const TermData& term_data) {
  const auto [points, view] = term_data.rendered_in_view(term, nearness_axes, true);
  const fitting::Balls balls = fitting::cover_by_balls(points.points, covered_points);
  Settings fitted = with_view(view);
  fitted.set("balls", static_cast<double>(balls.radii.size()));
  fitted.set("strength", strength_of(term, usual_strength));
  fitted.set("free", free_remoteness(balls, points.points, term_data, fitted.number("strength")));
  if (term.has("data") || term.has("label")) fitted.set("rows", "chosen");
  fitted.set("centers", balls.centers);
  fitted.set("bandwidths", Matrix(balls.radii.transpose()));
  return fitted;
}

struct Nearness final : Term {
  Nearness(const Settings& fitted, Index dim)
      : balls(fitted, dim), strength(fitted.positive("strength")), free(fitted.number("free")) {}

  [[nodiscard]] LocalTensor at(const Place& place) const override {
    const Value u = fitting::Balls{balls.centers, balls.bandwidths}.remoteness(place.projected);
    const Value past = net::map(net::Function::relu, u - net::scalar(free));
    const Value eased = net::map(net::Function::log1p, past * net::scalar(1 / far_remoteness));
    return {.scale = costing(eased * eased, strength * far_remoteness * far_remoteness)};
  }
  double convert(const RowVector& origin, double unit) override {
    balls.convert(origin, unit);
    return 1;
  }

  Kernels balls;
  double strength;
  double free;
};

}  // namespace

TermKind nearness_kind() {
  return {.name = "nearness",
          .keys = {"data", "labels", "label", "points", "components", "strength", "boost"},
          .fit = fit_nearness,
          .read = read_as<Nearness>,
          .multiplies = true};
}

}  // namespace geodesica::ambient
