#include "geodesica/report/map.h"

#include <fmt/format.h>

#include <ranges>

#include "geodesica/core/indices.h"
#include "geodesica/geodesic/metric.h"
#include "geodesica/latent/comparison.h"
#include "geodesica/manifold/curve.h"

namespace geodesica::report {
namespace {

constexpr Index max_shown_codes = 6000;
constexpr Index stops_a_way = 14;

std::vector<std::string> shown_labels(const Space& space) {
  std::vector<std::string> labels;
  for (const Index row : thin_out(index_range(0, std::ssize(space.parts().labels)), max_shown_codes))
    labels.push_back(space.parts().labels[row]);
  return labels;
}

/// A polyline as a path. Its segments are halved until its length settles.
Path measured(const Metric& metric, const Matrix& nodes) {
  std::vector<Polyline> lines{{.nodes = fill_up(nodes, std::max<Index>(nodes.rows(), 33))}};
  Path path{nodes, {}, std::nan(""), 0, Status::iteration_limit};
  for (int round = 0; round < 7 && path.status == Status::iteration_limit; ++round) {
    measure_all(metric, lines);
    const Vector steps = lines[0].energies.cwiseSqrt();
    const double error = std::abs(steps.sum() - path.length);
    path = {lines[0].nodes, steps, steps.sum(), error,
            !steps.allFinite()             ? Status::not_finite
            : error <= 0.005 * steps.sum() ? Status::converged
                                           : Status::iteration_limit};
    lines[0] = {.nodes = fill_up(path.points, 2 * path.points.rows() - 1)};
  }
  return path;
}

}  // namespace

Map::Map(Space shown, std::filesystem::path classifier_file)
    : space(std::move(shown)),
      classifier(std::move(classifier_file)),
      plain(space.manifold()),
      codes(space.codes().rows() > 0 ? Matrix(space.codes()(rows(), Eigen::all)) : space.sample_prior(500)),
      classes(shown_labels(space)),
      plane(codes),
      frames(space.output_shape(), decode(spread_rows(codes, 32)), space.parts().kind == DataKind::picture) {}

std::vector<Index> Map::rows() const { return thin_out(index_range(0, space.codes().rows()), max_shown_codes); }

std::vector<std::vector<Way>> Map::connect(const Matrix& from, const Matrix& to, const MetricManifold* steered) const {
  if (from.rows() == 0) return {};
  const std::vector<Path> shortest = plain->paths(from, to);
  const std::vector<Path> turned = steered != nullptr ? steered->paths(from, to) : std::vector<Path>();
  std::vector<std::vector<Way>> pairs(from.rows());
  for (Index i = 0; i < from.rows(); ++i) {
    const Matrix line = straight_line(from.row(i), to.row(i), stops_a_way - 1);
    const auto add = [&](const char* kind, const Manifold& manifold, const Path& path, double plain_length) {
      const bool is_line = pairs[i].empty() || is_undefined(path.status);
      Way& way = pairs[i].emplace_back(Way{kind, path, plain_length});
      way.stops = is_line ? line : manifold.frames({&path, 1}, stops_a_way);
      way.frames = decode(way.stops);
      if (!classifier.empty()) way.probabilities = space.classify(classifier, way.stops);
    };
    Path straight = measured(plain->metric(), line);
    straight.points = line;
    add("straight", *plain, straight, straight.length);
    add("shortest", *plain, shortest[i], shortest[i].length);
    if (steered != nullptr) add("steered", *steered, turned[i], measured(plain->metric(), turned[i].points).length);
  }
  return pairs;
}

void Map::compare(std::vector<std::vector<Way>>& pairs, const AmbientMetric& metric) const {
  std::vector<Matrix> stops;
  for (const Way& way : pairs | std::views::join) stops.push_back(way.stops);
  const std::vector<latent::Outcome> outcomes = latent::compare_frames(space, metric, stops);
  if (outcomes.empty()) return;
  for (size_t k = 0; Way & way : pairs | std::views::join) way.outcome = outcomes[k++].text();
}

Json Map::json(const std::vector<Way>& ways) const {
  // Only the classes that are likeliest somewhere on the ways get a colour.
  Vector peaks = Vector::Zero(ways[0].probabilities.cols());
  for (const Way& way : ways) {
    if (peaks.size() > 0) peaks = peaks.cwiseMax(way.probabilities.colwise().maxCoeff().transpose());
  }
  std::vector<Index> leaders = index_range(0, peaks.size());
  std::ranges::stable_sort(leaders, std::greater(), [&](Index k) { return peaks[k]; });
  leaders.resize(std::min(leaders.size(), palette.size()));
  std::ranges::sort(leaders);

  Json list = Json::array();
  for (const Way& way : ways) {
    list.push_back({{"kind", way.kind},
                    {"length", way.path.length},
                    {"error", way.path.error},
                    {"plainLength", way.plain_length},
                    {"status", to_string(way.path.status)},
                    {"outcome", way.outcome},
                    {"points", json_rows(plane.project(way.path.points))},
                    {"stops", json_rows(plane.project(way.stops))},
                    {"frames", frames.json(way.frames, stops_a_way)},
                    {"classes", leaders},
                    {"probabilities", json_rows(way.probabilities(Eigen::all, leaders))}});
  }
  return list;
}

Json Map::json() const {
  const Index pixels = frames.are_pictures() ? frames.height() * frames.width() : 1;
  const Index side = std::clamp<Index>(std::lround(std::sqrt(900'000 / pixels)), 8, 32);
  // Above two dimensions, the plane itself lies off the data.
  const Matrix probes = space.dim() <= 2
                            ? plane.grid(side)
                            : spread_rows(codes.replicate(ceil_div(side * side, codes.rows()), 1), side * side);
  return {{"low", plane.low},
          {"high", plane.high},
          {"axes", plane.names},
          {"dim", space.dim()},
          {"codes", json_rows(plane.project(codes))},
          {"labels", classes.of_rows},
          {"classes", classes.names},
          {"palette", palette},
          {"probes", json_rows(plane.project(probes))},
          {"decoded", frames.json(decode(probes), side)},
          {"layers", Json::object()}};
}

std::string Map::summary() const {
  const std::string shown = space.codes().rows() == 0
                                ? "The dots are draws from the prior."
                                : fmt::format("{} of {} codes are shown.", codes.rows(), space.codes().rows());
  return fmt::format(
      "A decoder from {} dimension{} to {}. {}{}", space.dim(), space.dim() > 1 ? "s" : "",
      fmt::join(space.output_shape(), " × "), shown,
      space.dim() > 2 ? " The map is their projection on a plane, and the shade is the metric within that plane." : "");
}

}  // namespace geodesica::report
