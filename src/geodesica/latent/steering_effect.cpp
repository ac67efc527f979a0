#include "geodesica/latent/steering_effect.h"

#include <fmt/format.h>

#include "geodesica/core/indices.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

constexpr Index effect_segments = 16;
/// Where all factors are within this ratio, no detour gains more than it, and a typical one gains under the default
/// tolerance: a bump of 5% on a fifth of the way adds 1%.
constexpr double least_effect = 1.05;

std::array<double, 2> factor_range(const Manifold& plain, const Manifold& steered, std::vector<Polyline> lines) {
  std::vector<Polyline> bare = lines;
  measure_all(dynamic_cast<const MetricManifold&>(steered).metric(), lines);
  measure_all(dynamic_cast<const MetricManifold&>(plain).metric(), bare);
  std::array range{HUGE_VAL, 0.0};
  for (size_t i = 0; i < lines.size(); ++i) {
    for (const double factor : Vector(lines[i].energies.cwiseQuotient(bare[i].energies).cwiseSqrt())) {
      if (std::isfinite(factor)) range = {std::min(range[0], factor), std::max(range[1], factor)};
    }
  }
  return range;
}

}  // namespace

bool SteeringEffect::is_negligible() const {
  return std::max(on_lines[1], on_paths[1]) < least_effect * std::min(on_lines[0], on_paths[0]);
}

std::string SteeringEffect::text() const {
  if (is_negligible()) {
    return fmt::format(
        "steering changes next to nothing: along {} pair(s), every step counts about {:.3g} times its plain length. "
        "What it acts on lies elsewhere, or everywhere alike; for examples, try avoid-like or prefer-like",
        pairs, on_paths[1]);
  }
  return fmt::format(
      "steering: a step counts {:.3g} to {:.3g} times its plain length on the straight lines of {} pair(s), and {:.3g} "
      "to {:.3g} times on their paths",
      on_lines[0], on_lines[1], pairs, on_paths[0], on_paths[1]);
}

std::optional<SteeringEffect> steering_effect(const Manifold& plain, const Manifold& steered,
                                              std::span<const Path> paths) {
  std::vector<Index> usable = index_range(0, std::ssize(paths));
  std::erase_if(usable, [&](Index i) { return !(paths[i].length > 0); });
  std::optional<SteeringEffect> effect;
  // A few pairs show that there is an effect; it takes more to show that there is none.
  for (const Index most : {8, 256}) {
    if (usable.empty() || (effect && (!effect->is_negligible() || effect->pairs == std::ssize(usable)))) break;
    std::vector<Polyline> lines;
    std::vector<Polyline> curves;
    for (const Index i : thin_out(usable, most)) {
      const Matrix nodes = sample_paths(paths.subspan(i, 1), effect_segments + 1);
      lines.push_back({.nodes = straight_line(nodes.row(0), nodes.row(effect_segments), effect_segments)});
      curves.push_back({.nodes = nodes});
    }
    in_time([&] {
      effect = {std::ssize(lines), factor_range(plain, steered, lines), factor_range(plain, steered, curves)};
    });
  }
  return effect;
}

}  // namespace geodesica
