#include <fmt/format.h>

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/spelling.h"
#include "geodesica/explain/concepts.h"
#include "geodesica/explain/disentangle.h"
#include "geodesica/fitting/kmeans.h"
#include "geodesica/report/map.h"
#include "geodesica/stats/density.h"
#include "geodesica/stats/mean.h"
#include "geodesica/stats/sampling.h"

namespace geodesica {
namespace report {
namespace {

/// A layer is looked at, not measured, so it takes a sample of the codes and a loose tolerance.
constexpr double layer_tolerance = 0.05;
constexpr Index figure_steps = 9;

struct Canvas {
  Page& page;
  const Map& map;
  const Manifold& manifold;
  std::uint64_t seed;

  [[nodiscard]] Json& layer(const char* name) const { return page.view["map"]["layers"][name]; }
  [[nodiscard]] Json placed(const Matrix& points) const { return json_rows(map.plane.project(points)); }
  [[nodiscard]] Index colored_classes() const { return std::min(map.classes.count(), std::ssize(palette)); }
};

void add_means(const Canvas& c) {
  Matrix means(std::max<Index>(c.colored_classes(), 1), c.map.codes.cols());
  for (Index k = 0; k < means.rows(); ++k) {
    const bool labelled = c.map.classes.count() > 0;
    const Matrix members = labelled ? Matrix(c.map.codes(c.map.classes.members[k], Eigen::all)) : c.map.codes;
    const Mean mean = frechet_mean(c.manifold, spread_rows(members, 24), {{layer_tolerance}});
    means.row(k) = mean.point;
    c.page.results.emplace_back(labelled ? "mean of " + c.map.classes.names[k] : "mean", mean.status);
  }
  c.layer("means") = c.placed(means);
}

/// k-medoids on rough distances, by turns of assigning and of choosing.
void add_clusters(const Canvas& c) {
  const Matrix points = spread_rows(c.map.codes, c.manifold.dim() == 2 ? 300 : 80);
  Matrix costs = c.manifold.rough_distances(points, points);
  costs = costs.array().isFinite().select(costs, 1e30);
  Random random(c.seed);
  std::vector<Index> medoids = fitting::choose_seeds(
      points.rows(), c.colored_classes() > 1 ? c.colored_classes() : 4, random,
      [&](const std::vector<Index>& rows) -> Matrix { return costs(rows, Eigen::all).cwiseAbs2(); });
  std::vector<Index> members(points.rows());
  for (int round = 0; round < 20; ++round) {
    Matrix sums = Matrix::Zero(std::ssize(medoids), points.rows());
    for (Index i = 0; i < points.rows(); ++i) {
      costs(i, medoids).minCoeff(&members[i]);
      sums.row(members[i]) += costs.row(i);
    }
    for (Index k = 0; k < sums.rows() && round + 1 < 20; ++k) sums.row(k).minCoeff(&medoids[k]);
  }
  c.layer("clusters") = {
      {"centers", c.placed(points(medoids, Eigen::all))}, {"points", c.placed(points)}, {"members", members}};
  c.page.results.emplace_back("clusters", Status::rough);
}

void add_density(const Canvas& c) {
  const Index side = c.manifold.dim() == 2 ? 48 : 20;
  const Matrix points = spread_rows(c.map.codes, c.manifold.dim() == 2 ? 200 : 50);
  const Eigen::ArrayXXd ratios =
      c.manifold.rough_distances(points, c.map.plane.grid(side)) / typical_bandwidth(c.manifold, points);
  const Vector sums = ratios.isFinite().select((-ratios.square() / 2).exp(), 0).colwise().sum();
  c.layer("density") = data_url(shade((sums / sums.maxCoeff()).reshaped<Eigen::RowMajor>(side, side), white, 0x5E3C99));
  c.page.results.emplace_back("density", Status::rough);
}

void add_samples(const Canvas& c) {
  SampleOptions options;
  options.seed = c.seed;
  const Samples samples = sample_by_metric(c.manifold, c.map.space.codes(), 200, options);
  c.page.results.emplace_back("samples", samples.status);
  c.layer("samples") = c.placed(samples.points);
}

void add_traversals(const Canvas& c) {
  std::vector<std::string> names;
  for (Index j = 0; j < std::min<Index>(c.map.codes.cols(), 8); ++j) names.push_back(fmt::format("latent {}", j));
  Figure& figure = c.page.figures.emplace_back(
      c.map.frames.figure(c.map.decode(traversals(c.map.codes, std::ssize(names), figure_steps)), names,
                          {"−2σ", "", "−σ", "", "mean", "", "+σ", "", "+2σ"}));
  figure.name = "traversals";
  figure.caption = "What each of the first latents changes, from the mean of the codes.";
}

void add_concepts(const Canvas& c) {
  const Classes& classes = c.map.classes;
  if (classes.count() < 2 || classes.count() > 64) return;
  std::vector<std::string> numbers;
  for (const Index k : classes.of_rows) numbers.push_back(fmt::to_string(k));
  const Concepts concepts = fit_concepts(c.manifold, c.map.codes, numbers);
  std::vector<std::string> names;
  Matrix points(0, c.map.codes.cols());
  for (Index k = 0; k < c.colored_classes(); ++k) {
    const RowVector start = c.map.codes.row(classes.members[(k + 1) % classes.count()][0]);
    points = stack_rows(
        points,
        move_along(c.manifold, concepts, fmt::to_string(k), start, Vector::LinSpaced(figure_steps, 0, 1), true).values);
    names.push_back("to " + classes.names[k]);
  }
  Figure& figure = c.page.figures.emplace_back(
      c.map.frames.figure(c.map.decode(points), names, {"0", "", "¼", "", "½", "", "¾", "", "1"}));
  figure.name = "concepts";
  figure.caption = "Each label's concept axis, added to a code of another label.";
}

}  // namespace

void add_layers(Page& page, const Map& map, const Manifold& manifold, const std::vector<std::string>& names,
                const ReportOptions& options) {
  constexpr std::array adders{add_means, add_clusters, add_density, add_samples, add_traversals, add_concepts};
  for (Index done = 0; const std::string& name : names) {
    const auto add = adders.at(find_name(name, report_layer_names(), "layer"));
    try {
      add({page, map, manifold, options.seed});
    } catch (const InputError& error) {
      // Too few or equal codes rule some layers out, which matters only if they were asked for.
      if (options.layers) throw InputError(within(fmt::format("the layer '{}'", name), error.diagnostic()));
    }
    if (options.progress) options.progress(++done, std::ssize(names));
  }
}

}  // namespace report

const std::vector<std::string>& report_layer_names() {
  static const std::vector<std::string> names{"means", "clusters", "density", "samples", "traversals", "concepts"};
  return names;
}

}  // namespace geodesica
