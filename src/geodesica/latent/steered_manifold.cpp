#include "geodesica/latent/steered_manifold.h"

#include <algorithm>

#include "geodesica/ambient/ambient_form.h"
#include "geodesica/geodesic/tuning.h"
#include "geodesica/latent/own_cost.h"
#include "geodesica/latent/rescaled_metric.h"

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

MetricHints::Maker pulled_back(const Decoding& decoding, const AmbientMetric& metric, bool mean_only) {
  return [=] { return rescaled(decoding.measured->pull_back(*decoding.parts, metric, mean_only), {}, decoding.unit); };
}

MetricHints hints_of(const Decoding& decoding, const AmbientMetric& metric) {
  const bool has_noise = decoding.measured->has_std() || decoding.parts->process;
  MetricHints hints{.may_jump = decoding.whole && decoding.whole->may_jump(), .is_steered = metric.steers()};
  const Likelihood likelihood = decoding.parts->likelihood;
  hints.measures_counts = likelihood == Likelihood::poisson || likelihood == Likelihood::negative_binomial;
  if (hints.is_steered || has_noise) hints.outputs = pulled_back(decoding, {}, true);
  if (has_noise && ambient::noise_rule(metric.fitted()) != ambient::Noise::none) hints.wall = MetricHints::Wall::noise;
  if (const Index count = route_values / decoding.measured->size(); count >= fewest_route_codes)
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
  if (hints.is_steered && !metric.own_cost()) hints.wishes = pulled_back(decoding, for_routes(metric), true);
  if (keep_outs.has("term")) hints.keep_outs = pulled_back(decoding, AmbientMetric::of_fitted(keep_outs), true);
  return hints;
}

}  // namespace

std::shared_ptr<const MetricManifold> steered_manifold(const Decoding& decoding, const AmbientMetric& metric) {
  std::shared_ptr<const Metric> whole = pulled_back(decoding, metric, false)();
  MetricHints hints = hints_of(decoding, metric);
  hints.graph_folder = decoding.parts->graph_folder;
  hints.is_large = (decoding.draft || decoding.measured != decoding.whole) && whole->dim() > many_latents;
  const std::shared_ptr<const OwnCost>& cost = metric.own_cost();
  if (cost && !decoding.measured->runs(*cost))
    whole = with_own_cost(whole, decoding.whole, *cost, *decoding.parts, hints);
  // A draft cannot tell where a cost of the whole pictures is high, nor on which side of a keep-out they lie.
  if (decoding.draft && !cost && !hints.keep_outs) {
    const Decoding rough{decoding.parts, nullptr, decoding.draft, decoding.unit};
    hints.stand_in = pulled_back(rough, metric, false);
    hints.stand_in_hints = std::make_shared<MetricHints>(hints_of(rough, metric));
  }
  return std::make_shared<MetricManifold>(whole, decoding.parts->codes, decoding.parts->tether.value_or(0),
                                          std::move(hints));
}

}  // namespace geodesica::latent
