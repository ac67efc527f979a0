#include <fmt/format.h>

#include "geodesica/core/error.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/spelling.h"
#include "geodesica/report/map.h"

namespace geodesica {
namespace {

constexpr Index max_shown_pairs = 50;
/// Above this dimension one path can take minutes, so only what is asked for is solved.
constexpr Index max_quick_dim = 64;

/// Three pairs of codes that lie across the map from each other, short of its outliers.
std::pair<Matrix, Matrix> far_pairs(const report::Map& map) {
  if (map.space.dim() > max_quick_dim) return {map.codes.topRows(0), map.codes.topRows(0)};
  const Matrix places = map.plane.project(map.codes);
  const RowVector middle = places.colwise().mean();
  std::vector<Index> ends;
  for (const double angle : {0.3, 1.35, 2.4}) {
    const Vector along =
        (places.col(0).array() - middle[0]) * std::cos(angle) + (places.col(1).array() - middle[1]) * std::sin(angle);
    const Vector across =
        (places.col(1).array() - middle[1]) * std::cos(angle) - (places.col(0).array() - middle[0]) * std::sin(angle);
    for (const double level : {0.04, 0.96})
      ((along.array() - quantile(along, level)).square() + 0.2 * across.array().square())
          .minCoeff(&ends.emplace_back());
  }
  return {map.codes({ends[0], ends[2], ends[4]}, Eigen::all), map.codes({ends[1], ends[3], ends[5]}, Eigen::all)};
}

report::Figure strips_figure(const report::Map& map, const std::vector<std::vector<report::Way>>& pairs) {
  std::vector<std::string> names;
  FloatMatrix rows(0, pairs[0][0].frames.cols());
  for (Index i = 0; i < std::min<Index>(std::ssize(pairs), 6); ++i) {
    for (const report::Way& way : pairs[i]) {
      names.push_back(fmt::format("{}: {}", i, way.kind));
      rows.conservativeResize(rows.rows() + way.frames.rows(), Eigen::NoChange);
      rows.bottomRows(way.frames.rows()) = way.frames;
    }
  }
  report::Figure figure = map.frames.figure(rows, names);
  figure.name = "paths";
  return figure;
}

}  // namespace

Report Report::of_space(const Space& space, const AmbientMetric& metric, const ReportOptions& options) {
  if (options.from.rows() > max_shown_pairs)
    throw InputError("{} pairs; a page shows at most {}", options.from.rows(), max_shown_pairs);
  std::vector<std::string> layers = space.dim() == 2 ? report_layer_names() : std::vector<std::string>{"traversals"};
  if (space.dim() > 2 && space.dim() <= max_quick_dim) layers.emplace_back("concepts");
  layers = options.layers.value_or(layers);
  for (const std::string& name : layers) find_name(name, report_layer_names(), "layer");

  const report::Map map(space, options.classifier);
  require_map_options(map, options);
  const bool steers = metric.steers();
  const std::shared_ptr<const MetricManifold> manifold = steers ? space.manifold(metric) : map.plain;
  const auto [from, to] = options.from.size() > 0 ? std::pair(options.from, options.to) : far_pairs(map);
  std::vector<std::vector<report::Way>> pairs = map.connect(from, to, steers ? manifold.get() : nullptr);
  map.compare(pairs, metric);
  const report::Field field(*manifold, map.plane);

  report::Page page{options.title.empty() ? "A latent space" : options.title, map.summary()};
  report::Json& view = page.view["map"] = map.json();
  view["field"] = field.json();
  view["pairs"] = report::Json::array();
  for (Index i = 0; i < std::ssize(pairs); ++i) {
    view["pairs"].push_back(map.json(pairs[i]));
    for (const report::Way& way : pairs[i])
      page.results.emplace_back(fmt::format("{} path {}", way.kind, i), way.path.status);
  }
  page.figures.push_back(map_figure(map, field, pairs, options));
  if (!pairs.empty()) page.figures.push_back(strips_figure(map, pairs));
  // The page's own map shows none of these, so it gets the pictures too.
  const bool is_usual = options.color_by.size() == 0 && options.embedding.size() == 0 && options.thumbnails == 0;
  page.redrawn = is_usual ? std::ssize(page.figures) : 0;
  add_layers(page, map, *manifold, layers, options);
  return Report(std::move(page));
}

}  // namespace geodesica
