// A factor of 1 + strength·p to avoid some classes, or of 1 + strength·(1 − p)² to prefer them. A small network learns
// their probability p. Unlike a density, it is no lower in empty space than among the other classes.

#include <algorithm>

#include "geodesica/ambient/term.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/onnx/lower.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/train/layers.h"
#include "geodesica/net/train/learner.h"

namespace geodesica::ambient {
namespace {

using io::Settings;
using net::Value;

constexpr Index class_axes = 32;
constexpr Index hidden_units = 64;
constexpr Index training_steps = 1500;
constexpr Index batch_rows = 128;
/// Each row is shaken by this many times the distance between neighbours. Without that, the network is sure of itself
/// right beside the data, and paths pass through blends that look like the class.
constexpr double shaken_spacings = 2;

/// From a point to the log odds that its target is 1.
net::Graph learn_odds(const FloatMatrix& points, const std::vector<float>& targets, std::uint64_t seed) {
  const double shake = shaken_spacings * fitting::typical_spacing(points.cast<double>(), 1) / std::sqrt(points.cols());
  Random random(seed);
  const Value x = net::input({points.cols()});
  const Value target = net::input({1});
  const Value odds = net::linear_layer(net::silu(net::linear_layer(x, hidden_units, random)), 1, random);
  const Value loss = net::map(net::Function::softplus, odds) - odds * target;
  net::Learner learner({{x, target}, {loss}}, net::parameters_of({odds}), batch_rows, {.weight_decay = 0.05});
  for (Index step = 0; step < training_steps; ++step) {
    Watchdog::check();
    std::vector<Index> rows(batch_rows);
    std::ranges::generate(rows, [&] { return random.below(points.rows()); });
    const FloatMatrix shaken =
        points(rows, Eigen::all) + (shake * random.normals(batch_rows, points.cols())).cast<float>();
    const double rate = 0.02 * net::rate_schedule((static_cast<double>(step) + 0.5) / training_steps);
    learner.step(step, rate, batch_rows, [&](Index k, std::span<float* const> inputs) {
      std::copy_n(shaken.row(k).data(), points.cols(), inputs[0]);
      *inputs[1] = targets[rows[k]];
    });
  }
  return net::freeze({{x}, {odds}});
}

Settings fit_class(const Settings& term, const TermData& term_data) {
  if (!term.has("label")) throw InputError("{}: the term names no class; give 'label'", term.place());
  const std::vector<std::string> wanted = term.texts("label");
  const bool prefers = term.choice("wish", {"avoid", "prefer"}) == 1;
  const auto [sample, view] = term_data.rendered_in_view(term, class_axes, false);
  std::vector<float> targets;
  for (const std::string& label : sample.labels) targets.push_back(std::ranges::count(wanted, label) > 0 ? 1 : 0);
  const RowVector middle = sample.points.colwise().mean();
  const Matrix offsets = sample.points.rowwise() - middle;
  const double spread = offsets.stableNorm() / std::sqrt(offsets.size());
  const double unit = spread > 0 ? spread : 1;
  const net::Graph odds = learn_odds((offsets / unit).cast<float>(), targets, term_data.seed());

  Settings fitted = with_view(view);
  fitted.set("wish", prefers ? "prefer" : "avoid");
  // A step counts thirty times in an avoided class, and at the edge of a preferred one.
  fitted.set("strength", strength_of(term, (prefers ? 40 : 10) * usual_strength));
  fitted.set("centers", Matrix(middle));
  fitted.set("bandwidths", Matrix{{unit}});
  fitted.set("network", Settings::File{".onnx", onnx::export_graph(odds, "x", {"odds"})});
  return fitted;
}

struct ClassFactor final : Term {
  ClassFactor(const Settings& fitted, Index dim)
      : frame(fitted, dim),
        odds(onnx::lower(onnx::parse_model(fitted.bytes("network")))),
        prefers(fitted.choice("wish", {"avoid", "prefer"}) == 1),
        strength(fitted.positive("strength")) {
    if (odds.inputs.size() != 1 || odds.inputs[0]->shape != Shape{dim} || odds.outputs[0]->size != 1)
      throw InputError("{}: this does not fit the centres; fit the metric again", fitted.place("network"));
  }

  [[nodiscard]] LocalTensor at(const Place& place) const override {
    const Value x = (place.projected - net::as_values(frame.centers.row(0))) * net::scalar(1 / frame.bandwidths[0]);
    const Value logit = net::flatten(net::call(odds, {x})[0]);
    const Value chance = net::map(net::Function::sigmoid, prefers ? -logit : logit);
    return {.scale = costing(prefers ? chance * chance : chance, strength)};
  }
  double convert(const RowVector& origin, double unit) override {
    frame.convert(origin, unit);
    return 1;
  }

  Kernels frame;  ///< The origin and the unit of the network's input.
  net::Graph odds;
  bool prefers;
  double strength;
};

}  // namespace

TermKind class_kind() {
  return {.name = "class",
          .keys = {"data", "labels", "label", "points", "components", "wish", "strength", "boost"},
          .fit = fit_class,
          .read = read_as<ClassFactor>,
          .multiplies = true};
}

}  // namespace geodesica::ambient
