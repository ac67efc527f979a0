#include <fmt/format.h>

#include "geodesica/core/indices.h"
#include "geodesica/core/quantile.h"
#include "geodesica/flows/inference.h"
#include "geodesica/flows/parts.h"
#include "geodesica/report/frames.h"
#include "geodesica/report/report.h"

namespace geodesica {
namespace report {
namespace {

constexpr Index max_panels = 6;

using Names = std::vector<std::string>;

/// Six digits must tell the ticks apart, so values far from 0 are drawn less a round number, which this gives.
double far_origin(const Vector& values) {
  const double range = values.maxCoeff() - values.minCoeff();
  if (range == 0 || std::abs(values[0]) < 1e3 * range) return 0;
  const double unit = std::pow(10, std::ceil(std::log10(range)));
  return unit * std::floor(values.minCoeff() / unit);
}

std::string less(const std::string& name, double origin) {
  return origin == 0 ? name : fmt::format("{} {} {:.15g}", name, origin > 0 ? "-" : "+", std::abs(origin));
}

void draw_bars(Figure& figure, const Area& area, const Vector& heights) {
  const double width = area.width / static_cast<double>(heights.size());
  for (Index i = 0; i < heights.size(); ++i) {
    const double tall = area.height * heights[i];
    figure.add(Box{{area.left + width * static_cast<double>(i), area.bottom() - tall, width + 0.2, tall}, palette[0]});
  }
}

/// `truth` may be empty.
Figure corner_figure(const Matrix& samples, const RowVector& truth, const Names& names) {
  const Index count = std::min(samples.cols(), max_panels);
  const double side = std::min(520.0 / static_cast<double>(count), 260.0);
  const Index bins = count <= 2 ? 80 : 40;
  Figure figure{"corner", "The density of each value and of each pair.", 58 + side * static_cast<double>(count),
                50 + side * static_cast<double>(count)};
  if (count < samples.cols()) figure.caption += fmt::format(" The first {} of {} are shown.", count, samples.cols());
  if (truth.size() > 0) figure.caption += " The true value of a held-out simulation is marked.";
  RowVector low(count);
  RowVector high(count);
  for (Index j = 0; j < count; ++j) {
    const double known = truth.size() > 0 ? truth[j] : samples(0, j);
    const double least = std::min(quantile(samples.col(j), 0.002), known);
    const double most = std::max(quantile(samples.col(j), 0.998), known);
    low[j] = least - 0.1 * std::max(most - least, 1e-30);
    high[j] = most + 0.1 * std::max(most - least, 1e-30);
  }
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const Panel panel{{46 + side * static_cast<double>(j), 10 + side * static_cast<double>(i), side - 8, side - 8},
                        low({j, i}),
                        high({j, i})};
      Matrix counts = Matrix::Zero(bins, bins);
      for (const auto& sample : samples.rowwise()) {
        const Eigen::Array2d cell =
            (sample({j, i}) - panel.low).cwiseQuotient(panel.high - panel.low).transpose() * static_cast<double>(bins);
        if ((cell >= 0 && cell < static_cast<double>(bins)).all())
          ++counts(bins - 1 - static_cast<Index>(cell[1]), static_cast<Index>(cell[0]));
      }
      const Vector sums = counts.colwise().sum();
      if (i == j) draw_bars(figure, panel.area, 0.92 * sums / std::max(sums.maxCoeff(), 1.0));
      if (i != j) figure.add(Picture{panel.area, shade((counts / counts.maxCoeff()).cwiseSqrt(), white, 0x00507D)});
      if (truth.size() > 0 && i == j)
        figure.add(Line{panel.place(Matrix{{truth[j], low[i]}, {truth[j], high[i]}}), 1.5, vermilion});
      if (truth.size() > 0 && i != j) figure.add(Dots{panel.place(truth({j, i})), 3, vermilion});
      panel.draw_axes(figure, i + 1 == count ? names[j] : "", j == 0 && i > 0 ? names[i] : "");
    }
  }
  return figure;
}

/// The place of one of some small panels, four in a row.
Area small_panel(Index j) {
  const auto [row, column] = std::div(j, Index{4});
  return {46 + 136 * static_cast<double>(column), 10 + 136 * static_cast<double>(row), 120, 90};
}

Figure small_panels(const std::string& name, const std::string& caption, Index count) {
  return {name, caption, 46 + 136 * static_cast<double>(std::min<Index>(count, 4)),
          8 + 136 * static_cast<double>(ceil_div(count, 4))};
}

Figure predictive_figure(const PredictiveCheck& check) {
  constexpr Index bins = 24;
  std::vector<Index> shown = index_range(0, check.observed.size());
  std::ranges::stable_sort(shown, {}, [&](Index j) { return check.p_values[j]; });
  shown.resize(std::min<size_t>(shown.size(), 12));
  Figure figure = small_panels(
      "predictive",
      fmt::format(
          "The observation (line) among {} simulations from its posterior, by the {} of {} statistics in which it "
          "is least usual. p is twice the share of the simulations beyond it.",
          check.predicted.rows(), shown.size(), check.observed.size()),
      std::ssize(shown));
  for (Index place = 0; const Index j : shown) {
    const double origin = far_origin(check.predicted.col(j));
    const Vector values = check.predicted.col(j).array() - origin;
    const double observed = check.observed[j] - origin;
    const double least = std::min(quantile(values, 0.01), observed);
    const double most = std::max(quantile(values, 0.99), observed);
    const double margin = most > least ? 0.1 * (most - least) : 1;
    const Panel panel{small_panel(place++), RowVector{{least - margin, 0}}, RowVector{{most + margin, 1}}};
    Vector counts = Vector::Zero(bins);
    for (const double value : values) {
      const double bin = (value - panel.low[0]) / (panel.high[0] - panel.low[0]) * bins;
      if (bin >= 0 && bin < bins) ++counts[static_cast<Index>(bin)];
    }
    draw_bars(figure, panel.area, 0.8 * counts / counts.maxCoeff());
    figure.add(Line{panel.place(Matrix{{observed, 0}, {observed, 0.82}}), 1.5, vermilion});
    figure.add(
        Text{panel.area.left + 4, panel.area.top + 11, fmt::format("p = {:.2g}", check.p_values[j]), 0, false, 10});
    panel.draw_axes(figure, less(printable(check.names[j], 20), origin), "");
  }
  return figure;
}

/// The least of several p-values, times their number (Bonferroni's bound).
double overall(const RowVector& p_values) {
  return std::min(1.0, p_values.minCoeff() * static_cast<double>(p_values.size()));
}

Figure ranks_figure(const Calibration& calibration, const Names& names, bool local) {
  const Matrix counts = calibration.histogram();
  const Index count = std::min<Index>(counts.cols(), 12);
  const double expected = static_cast<double>(calibration.ranks.rows()) / 10;
  const double top = std::max(1.05 * counts.maxCoeff(), 2 * expected);
  Figure figure = small_panels(
      local ? "local" : "ranks",
      fmt::format("The ranks of {} held-out values among their samples{}. If the flow is right, 19 of 20 bars end "
                  "between the dashed lines.",
                  calibration.ranks.rows(), local ? ", for the simulations most like this observation" : ""),
      count);
  for (Index j = 0; j < count; ++j) {
    const Panel panel{small_panel(j), RowVector{{0, 0}}, RowVector{{1, top}}};
    draw_bars(figure, panel.area, counts.col(j) / top);
    for (const double side : {-2, 2}) {
      const double level = expected + side * std::sqrt(0.9 * expected);
      figure.add(Line{panel.place(Matrix{{0, level}, {1, level}}), 1.2, vermilion, 3});
    }
    panel.draw_axes(figure, names[j], j % 4 == 0 ? "cases" : "");
  }
  return figure;
}

Figure coverage_figure(const Calibration& calibration) {
  Figure figure{"coverage",
                "How often the likeliest region (thick) and each value's central interval (thin) hold the truth. Below "
                "the diagonal, the flow is too sure.",
                320, 316};
  const Panel panel{{46, 10, 260, 260}, RowVector{{0, 0}}, RowVector{{1, 1}}};
  const Index dim = calibration.ranks.cols();
  Matrix curves(41, dim + 2);
  for (Index i = 0; i < curves.rows(); ++i)
    curves.row(i) << static_cast<double>(i) / 40, calibration.coverage(static_cast<double>(i) / 40);
  for (Index j = 1; j <= std::min<Index>(dim, 12); ++j)
    figure.add(Line{panel.place(curves(Eigen::all, {Index{0}, j})), 0.8, palette[4]});
  figure.add(Line{panel.place(Matrix{{0, 0}, {1, 1}}), 1, ink, 4});
  figure.add(Line{panel.place(curves(Eigen::all, {Index{0}, dim + 1})), 2.2, palette[0]});
  panel.draw_axes(figure, "credibility", "coverage");
  return figure;
}

Figure samples_figure(const Matrix& samples, const Names& names) {
  Figure figure{"samples", "Draws from the flow, by their first two values.", 380, 376};
  const Matrix points = samples.topLeftCorner(std::min<Index>(samples.rows(), 1500), 2);
  const RowVector margin = (0.05 * (points.colwise().maxCoeff() - points.colwise().minCoeff())).cwiseMax(1e-30);
  const Panel panel{{46, 10, 320, 320}, points.colwise().minCoeff() - margin, points.colwise().maxCoeff() + margin};
  figure.add(Dots{panel.place(points), 1.4, palette[0], 0.5});
  panel.draw_axes(figure, names[0], names[1]);
  return figure;
}

}  // namespace
}  // namespace report

Report Report::of_flow(const Flow& flow, const Matrix& given, const ReportOptions& options) {
  using namespace report;
  if (given.size() == 0 && flow.observation().size() > 0) return of_flow(flow, flow.observation(), options);
  if (given.size() == 0 && options.predicted.size() > 0)
    throw InputError("predictions are compared with an observation; give that too");
  const flows::Parts& parts = flows::Access::parts(flow);
  const bool can_check = parts.held_out.rows() + parts.ranks.rows() > 0;
  const bool borrows = given.size() == 0 && flow.held_out_given().rows() > 0;
  const Matrix observation = borrows            ? Matrix(flow.held_out_given().topRows(1))
                             : given.size() > 0 ? given
                                                : parts.example;
  const bool large = flow.dim() >= 64;
  const Rows drawn = flow.sample(large ? 400 : 20'000, observation, options.seed);
  std::vector<Index> finite = index_range(0, drawn.values.rows());
  std::erase_if(finite, [&](Index i) { return drawn.status[i] == Status::not_finite; });
  if (finite.size() < 64) throw InputError("the flow gives hardly any finite samples; check the observation");
  Matrix samples = drawn.values(finite, Eigen::all);

  Page page{options.title.empty() ? "A flow" : options.title, fmt::format("A density over {} value(s)", flow.dim())};
  page.summary += flow.given_size() > 0 ? fmt::format(", given an observation of {}.", flow.given_size()) : ".";
  if (given.size() == 0 && parts.example.size() > 0)
    page.summary += " The one shown is the mean of a few similar simulations.";
  if (const std::string doubt = given.size() > 0 ? flow.doubt(given) : ""; !doubt.empty())
    page.summary += fmt::format(" Warning: {}.", doubt);
  page.results.emplace_back("samples", std::ranges::max(drawn.status));
  const FloatMatrix some = samples.topRows(40).cast<float>();
  if (const Frames frames(flow.shape(), some); frames.are_pictures()) {
    Figure& figure = page.figures.emplace_back(frames.figure(some, std::vector<std::string>(4)));
    figure.name = "samples";
    figure.caption = "Draws from the flow.";
    return Report(std::move(page));
  }
  Names names = flow.schema().names();
  Names axes;
  RowVector truth = borrows ? RowVector(flow.held_out().row(0)) : RowVector();
  names.resize(flow.dim());
  for (Index j = 0; j < flow.dim(); ++j) {
    names[j] = names[j].empty() ? fmt::format("value {}", j) : printable(names[j], 16);
    const double origin = far_origin(samples.col(j));
    samples.col(j).array() -= origin;
    if (borrows) truth[j] -= origin;
    axes.push_back(less(names[j], origin));
  }
  page.figures.push_back(corner_figure(samples, truth, axes));
  if (flow.dim() > 1) page.figures.push_back(samples_figure(samples, axes));
  const auto verdict = [&](const char* check, const RowVector& p_values) {
    const double p = overall(p_values);
    page.summary += fmt::format(" The {} check finds {} (p = {:.2g}).", check, p < 0.05 ? "a fault" : "no fault", p);
  };
  if (can_check) {
    const Calibration calibration = calibrate(flow, {}, {}, options.seed, options.progress);
    page.results.emplace_back("calibration", calibration.status);
    page.figures.push_back(ranks_figure(calibration, names, false));
    page.figures.push_back(coverage_figure(calibration));
  }
  if (can_check && given.rows() == 1) {
    const Calibration local = calibrate_near(flow, given, {}, {}, options.seed);
    page.results.back().second = std::max(page.results.back().second, local.status);
    page.figures.push_back(ranks_figure(local, names, true));
    verdict("local", local.p_values());
  }
  if (options.predicted.size() > 0) {
    const PredictiveCheck check = check_predictions(flow, given, options.predicted);
    page.figures.push_back(predictive_figure(check));
    verdict("predictive", check.p_values);
  }
  return Report(std::move(page));
}

}  // namespace geodesica
