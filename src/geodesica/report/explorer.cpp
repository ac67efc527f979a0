#include "geodesica/report/explorer.h"

#include <fmt/format.h>

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/io/file.h"
#include "geodesica/report/map.h"

namespace geodesica {
namespace {

using namespace report;

constexpr size_t max_wishes = 64;
/// The radius of a spot, as a share of the map's longer side.
constexpr double spot_share = 0.04;

template <class Answer>
std::string answered(const std::string& request, const Answer& answer) {
  try {
    return serialized(answer(Json::parse(request)));
  } catch (const Json::exception& error) {
    throw InputError("the request is not understood ({}); reload the page", error.what());
  }
}

}  // namespace

struct Explorer::State {
  /// Above two dimensions, a place stands for the nearest code.
  [[nodiscard]] RowVector point_at(const Json& place) const {
    const RowVector at{{place.at(0).get<double>(), place.at(1).get<double>()}};
    require_points(at, 2, "the place");
    if (map.space.dim() <= 2) return at.head(map.space.dim());
    Index nearest = 0;
    (map.plane.project(map.codes).rowwise() - at).rowwise().squaredNorm().minCoeff(&nearest);
    return map.codes.row(nearest);
  }

  /// The keys of a cost around what the decoder gives at a place.
  [[nodiscard]] std::string spot_keys(const Json& place) const {
    const Matrix steps = spot_share * (map.plane.high - map.plane.low).maxCoeff() * map.plane.axes;
    const RowVector point = point_at(place);
    const FloatMatrix center = map.decode(point);
    const Vector gaps = (map.decode(stack_rows(steps, -steps).rowwise() + point).rowwise() - center.row(0))
                            .rowwise()
                            .norm()
                            .cast<double>();
    // A projection changes the distances that a bandwidth is measured in, and so do a table's units.
    const bool rescales = projects || map.space.parts().units.size() > 0;
    const std::string bandwidth =
        rescales || !(gaps.mean() > 0) ? "" : fmt::format("bandwidth = {:.4g}\n", gaps.mean() / 2);
    return fmt::format("{}centers = [[{:.6g}]]\n", bandwidth, fmt::join(std::span(center.data(), center.size()), ", "));
  }

  /// `avoid` lists classes by their place in the legend, and `spots` are places on the map.
  void follow(const Json& request) {
    const Json wished{request.at("avoid"), request.at("spots")};
    if (wished == wishes) return;
    if (wished[0].size() + wished[1].size() > max_wishes)
      throw InputError("more than {} things are avoided; clear some", max_wishes);
    std::vector<std::string> labels;
    for (const Json& entry : wished[0]) {
      if (entry.get<size_t>() >= map.classes.names.size()) throw InputError("there is no such class; reload the page");
      labels.push_back(serialized(map.classes.names[entry.get<size_t>()]));
    }
    std::string text = base;
    // The terms of --avoid.
    if (!labels.empty()) {
      text += fmt::format("\n[[term]]\nkind = \"class\"\nlabel = [{}]\n", fmt::join(labels, ", "));
      text += "\n[[term]]\nkind = \"nearness\"\n";
      text += fmt::format("\n[[term]]\nkind = \"contrast\"\nweight = {}\non = \"pictures\"\n", contrast_near_data);
    }
    for (const Json& place : wished[1]) {
      text += fmt::format("\n[[term]]\nkind = \"cost\"\nweight = {:.6g}\n{}", 1 / static_cast<double>(wished[1].size()),
                          spot_keys(place));
    }
    steered = text.empty() && !fitted ? nullptr : map.space.manifold(metric_of(io::Settings::parse(text, file)));
    recipe = fitted ? "" : text;  // No recipe can name a fitted metric.
    wishes = wished;
  }

  /// New terms join a fitted metric in its own projection.
  [[nodiscard]] AmbientMetric metric_of(io::Settings terms) const {
    if (!fitted) return map.space.fit_metric(terms, seed);
    io::Settings sum = *fitted;
    if (projects) terms.set("projection", {{"matrix", sum.array("projection")}});
    const AmbientMetric added = map.space.fit_metric(terms, seed);
    for (const io::Settings& term : added.fitted().tables("term")) sum.append("term", term);
    if (added.fitted().has("projection")) sum.set("projection", added.fitted().array("projection"));
    return AmbientMetric::of_fitted(std::move(sum));
  }

  Map map;
  io::Path file;
  std::uint64_t seed;
  std::string base;
  std::optional<io::Settings> fitted;
  bool projects = false;
  Json wishes;
  std::string recipe;
  std::shared_ptr<const MetricManifold> steered;
  std::string html;
};

Explorer::Explorer(const Space& space, const io::Path& recipe, const ReportOptions& options)
    : state_(std::make_unique<State>(
          State{Map(space, options.classifier), recipe.empty() ? "recipe.toml" : recipe, options.seed})) {
  State& state = *state_;
  if (is_directory(recipe)) {
    state.projects = state.fitted.emplace(AmbientMetric::load(recipe).fitted()).has("projection");
  } else if (!recipe.empty()) {
    state.projects = io::Settings::open(recipe).has("projection");
    state.base = io::read_file(recipe);
  }
  state.follow({{"avoid", Json::array()}, {"spots", Json::array()}});
  const Manifold& manifold = state.steered ? *state.steered : *state.map.plain;
  Page page{options.title, state.map.summary()};
  Json& view = page.view["map"] = state.map.json();
  view["field"] = Field(manifold, state.map.plane).json();
  view["pairs"] = Json::array();
  view["recipe"] = state.recipe;
  view["spotRadius"] = spot_share * (state.map.plane.high - state.map.plane.low).maxCoeff();
  add_layers(page, state.map, manifold, options.layers.value_or(std::vector<std::string>()), options);
  state.html = page.html(true);
  // The first path builds the grid, which no click should wait for.
  if (space.dim() > 3) return;
  static_cast<void>(state.map.connect(state.map.codes.topRows(1), state.map.codes.bottomRows(1), state.steered.get()));
}

Explorer::~Explorer() = default;

const std::string& Explorer::html() const { return state_->html; }

std::string Explorer::connect(const std::string& request) {
  return answered(request, [&](const Json& asked) {
    state_->follow(asked);
    const Map& map = state_->map;
    return map.json(
        map.connect(state_->point_at(asked.at("from")), state_->point_at(asked.at("to")), state_->steered.get())[0]);
  });
}

std::string Explorer::steer(const std::string& request) {
  return answered(request, [&](const Json& asked) -> Json {
    state_->follow(asked);
    return {{"field", Field(state_->steered ? *state_->steered : *state_->map.plain, state_->map.plane).json()},
            {"recipe", state_->recipe}};
  });
}

}  // namespace geodesica
