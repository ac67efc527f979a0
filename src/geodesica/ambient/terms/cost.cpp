// A(x) = (1 + strength·c(x))·I, where c is a sum of kernels or a classifier's probability (Eq. 6, not inverted).

#include <numbers>

#include "geodesica/ambient/classifier.h"
#include "geodesica/ambient/term.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/spelling.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/fitting/rbf.h"
#include "geodesica/net/graph/constants.h"

namespace geodesica::ambient {
namespace {

using io::Settings;
using net::Value;

/// A path has some ten segments for the spread of the data, which can step over any kernel that is narrower than one.
constexpr double narrow_share = 0.1;
/// Of all centres. A narrow cost holds this many differences for each segment.
constexpr Index most_narrow_values = Index{1} << 16;

double cost_strength(const Settings& term, double typical) {
  return term.has("strength") && term.number("strength") == 0
             ? 0
             : term.positive("strength", usual_strength / std::max(typical, 1e-20));
}

Settings fit_classifier(const Settings& term, const TermData& term_data) {
  require_alone(term, "classifier", {"centers", "data", "label", "bandwidth", "clusters", "components"});
  const OnnxClassifier read = classifier_of(term, "classifier");
  with_place(term.place("classifier"), [&] {
    if (read.jumps)
      throw InputError("trees and encoders have no gradient to steer by; give a network or a linear model, or use {}",
                       option("avoid"));
    return classify(read.model, net::input(term_data.shape()));
  });
  Matrix chosen = Matrix::Zero(1, std::ssize(read.classes));
  for (const std::string& entry : term.texts("class"))
    chosen(0, with_place(term.place("class"), [&] { return find_entry(entry, read.classes, "class"); })) = 1;
  return {
      {"strength", cost_strength(term, 1)}, {"classifier", Settings::File{".onnx", read.model}}, {"chosen", chosen}};
}

Settings fit_cost(const Settings& term, const TermData& term_data) {
  if (term.has("classifier") || term.has("class")) return fit_classifier(term, term_data);
  if (!term.has("centers") && !term.has("label") && !term.has("data")) {
    throw InputError("{}: a cost needs something to avoid; give 'centers', 'label', 'data' or 'classifier'",
                     term.place());
  }
  require_alone(term, "centers", {"data", "label", "clusters"});
  const Matrix view = term_data.view(term);
  Settings fitted = with_view(view);
  fitting::Bumps bumps{in_view(term.has("centers") ? term_data.centers(term) : term_data.sample(term).points, view)};
  double bandwidth = 0;
  if (term.has("clusters") || !(term.has("centers") || term.has("bandwidth"))) {
    // Cluster centres make sparse parts of a class cost as much as dense ones.
    const Index count = bumps.centers.rows();
    bumps = fitting::cover(
        bumps.centers, term.integer("clusters", 1, 4096, std::clamp<Index>(count / 8, std::min<Index>(count, 8), 96)),
        term_data.seed());
    fitted.set("clusters", static_cast<double>(bumps.centers.rows()));
    bandwidth = median(bumps.bandwidths);
  } else if (!term.has("bandwidth")) {
    // A few centres say nothing about scale, so the data does.
    const Matrix points = bumps.centers.rows() >= 8 ? bumps.centers : in_view(term_data.rendered(term), view);
    bandwidth =
        fitting::typical_spacing(points, bumps.centers.rows() >= 8 ? 2 : std::max<Index>(2, points.rows() / 50));
  }
  bandwidth = term.positive("bandwidth", bandwidth);
  bumps.bandwidths.setConstant(bumps.centers.rows(), bandwidth);
  const Matrix probes = term.has("centers") ? bumps.centers : in_view(term_data.rendered(term), view);
  fitted.set("centers", bumps.centers);
  fitted.set("bandwidth", bandwidth);
  fitted.set("strength", cost_strength(term, median(bumps.at(spread_rows(probes, 256)).rowwise().sum())));
  if ((term.has("centers") || term.has("bandwidth")) && bumps.centers.size() <= most_narrow_values &&
      !(bandwidth >= narrow_share * term_data.spread(view)))
    fitted.set("width", "narrow");
  return fitted;
}

struct KernelCost final : Term {
  KernelCost(const Settings& fitted, Index dim) : kernels(fitted, dim), strength(fitted.number("strength")) {}

  [[nodiscard]] LocalTensor at(const Place& place) const override {
    return {.scale = costing(net::total(net::map(net::Function::exp, kernels.logs(place.projected))), strength)};
  }
  double convert(const RowVector& origin, double unit) override {
    kernels.convert(origin, unit);
    return 1;
  }

  Kernels kernels;
  double strength;
};

/// The same cost, as its mean along a segment of ℓ bandwidths. A kernel counts as if the segment's middle could move by
/// up to h towards its centre, and is lowered by √2π / (√2π + 2h), which keeps its integral along the line. With
/// h = ℓ/2 · ℓ² / (ℓ² + 8), a long segment meets every kernel that it passes, and a short one has the midpoint rule.
struct NarrowCost final : NarrowTerm {
  NarrowCost(const Settings& fitted, Index dim) : kernels(fitted, dim), strength(fitted.number("strength")) {}

  [[nodiscard]] Value coordinates(const Place& place) const override { return place.projected; }
  [[nodiscard]] Value across(const Value& middle, const Value& step) const override {
    using net::scalar;
    const Value unit = scalar(1 / kernels.bandwidths[0]);
    const Value offsets =
        (net::as_constant(kernels.centers.transpose()) - net::reshape(middle, {middle->size, 1})) * unit;
    const Value square = net::squared_norm(step * unit) + scalar(1e-12);
    const Value length = net::map(net::Function::sqrt, square);
    const Value direction = net::reshape(step * unit / length, {step->size, 1});
    const Value reach = length * square / (square + scalar(8)) * scalar(0.5);
    const Value moves = net::minimum(net::maximum(net::sum(offsets * direction, {0}), -reach), reach);
    const Value rest = offsets - moves * direction;
    const Value sum = net::total(net::map(net::Function::exp, net::sum(rest * rest, {0}) * scalar(-0.5)));
    return costing(sum / (reach * scalar(std::sqrt(2 / std::numbers::pi)) + scalar(1)), strength);
  }
  double convert(const RowVector& origin, double unit) override {
    kernels.convert(origin, unit);
    return 1;
  }

  Kernels kernels;
  double strength;
};

struct ClassCost final : Term {
  ClassCost(const Settings& fitted, Index /*dim*/)
      : classifier(fitted.bytes("classifier")),
        chosen(to_matrix(fitted.array("chosen"))),
        strength(fitted.number("strength")),
        source(fitted.place("chosen")) {}

  [[nodiscard]] LocalTensor at(const Place& place) const override {
    const Value all = classify(classifier, place.point);
    if (chosen.size() != all->size)
      throw InputError("{}: this does not fit the classifier; fit the metric again", source);
    return {.scale = costing(net::total(all * net::as_constant(chosen, all->shape)), strength)};
  }
  [[nodiscard]] Input input_kind() const override { return Input::point; }

  std::string classifier;
  Matrix chosen;  ///< 1 for each class that costs.
  double strength;
  std::string source;
};

std::unique_ptr<Term> read_cost(const Settings& fitted, Index dim) {
  if (fitted.has("classifier")) return read_as<ClassCost>(fitted, dim);
  return (fitted.choice("width", {"wide", "narrow"}) == 1 ? read_as<NarrowCost> : read_as<KernelCost>)(fitted, dim);
}

}  // namespace

TermKind cost_kind() {
  return {"cost",
          {"centers", "data", "labels", "label", "points", "clusters", "components", "bandwidth", "strength",
           "classifier", "class"},
          fit_cost,
          read_cost};
}

}  // namespace geodesica::ambient
