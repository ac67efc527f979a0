#include "geodesica/latent/steered_manifold.h"

#include <algorithm>

#include "geodesica/ambient/ambient_form.h"

namespace geodesica::latent {
namespace {

/// The decoded values that a graph of codes may take, and the fewest and most codes that are worth one.
constexpr Index route_values = Index{1} << 24;
constexpr Index fewest_route_codes = 64;
constexpr Index most_route_codes = 4096;

/// A route along the codes is near them by itself, and the cube of a nearness would send it far around any small gap.
/// But it needs one under a class's cost, from which it would else escape by long steps through empty space.
AmbientMetric for_routes(const AmbientMetric& metric) {
  io::Settings fitted = metric.fitted();
  io::Settings::List terms = fitted.tables("term");
  if (std::ranges::any_of(terms, [](const io::Settings& term) { return term.text("kind") == "class"; })) return metric;
  std::erase_if(terms, [](const io::Settings& term) { return term.text("kind") == "nearness" && !term.has("rows"); });
  fitted.set("term", std::move(terms));
  return AmbientMetric::of_fitted(fitted);
}

}  // namespace

std::shared_ptr<const MetricManifold> steered_manifold(const Decoding& decoding, const AmbientMetric& metric,
                                                       Matrix codes, double tether) {
  const std::shared_ptr<const Metric> whole = decoding.pull_back(metric, false);
  MetricHints hints{.is_steered = metric.steers() || decoding.has_own_cost};
  if (hints.is_steered || decoding.has_noise) hints.outputs = [decoding] { return decoding.pull_back({}, true); };
  if (decoding.has_noise && ambient::noise_rule(metric.fitted()) != ambient::Noise::none)
    hints.wall = MetricHints::Wall::noise;
  if (const Index count = route_values / element_count(decoding.output); count >= fewest_route_codes)
    hints.route_codes = std::min(count, most_route_codes);

  io::Settings keep_outs{{"noise", "none"}};
  for (io::Settings term : metric.fitted().tables("term")) {
    const std::string kind = term.text("kind");
    if (term.number("weight") == 0) continue;
    if (kind == "nearness") hints.wall = MetricHints::Wall::nearness;
    hints.has_narrow_costs |= kind == "keep_out" || term.has("width");
    if (kind != "keep_out") continue;
    term.set("hard", 1.0);
    keep_outs.append("term", std::move(term));
  }
  if (hints.is_steered && !decoding.has_own_cost)
    hints.wishes = [decoding, metric] { return decoding.pull_back(for_routes(metric), true); };
  if (keep_outs.has("term"))
    hints.keep_outs = [decoding, keep_outs] { return decoding.pull_back(AmbientMetric::of_fitted(keep_outs), true); };
  return std::make_shared<MetricManifold>(whole, std::move(codes), tether, std::move(hints));
}

}  // namespace geodesica::latent
