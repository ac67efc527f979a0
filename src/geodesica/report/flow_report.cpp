#include <fmt/format.h>

#include "geodesica/core/indices.h"
#include "geodesica/core/quantile.h"
#include "geodesica/flows/inference.h"
#include "geodesica/report/frames.h"
#include "geodesica/report/report.h"

namespace geodesica {
namespace report {
namespace {

constexpr Index max_panels = 6;

std::string value_name(Index j) { return fmt::format("value {}", j); }

void draw_bars(Figure& figure, const Area& area, const Vector& heights) {
  const double width = area.width / static_cast<double>(heights.size());
  for (Index i = 0; i < heights.size(); ++i) {
    const double tall = area.height * heights[i];
    figure.add(Box{{area.left + width * static_cast<double>(i), area.bottom() - tall, width + 0.2, tall}, palette[0]});
  }
}

/// `truth` may be empty.
Figure corner_figure(const Matrix& samples, const RowVector& truth) {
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
      panel.draw_axes(figure, i + 1 == count ? value_name(j) : "", j == 0 && i > 0 ? value_name(i) : "");
    }
  }
  return figure;
}

Figure ranks_figure(const Calibration& calibration) {
  const Matrix counts = calibration.histogram();
  const Index count = std::min<Index>(counts.cols(), 12);
  const double expected = static_cast<double>(calibration.ranks.rows()) / 10;
  const double top = std::max(1.05 * counts.maxCoeff(), 2 * expected);
  Figure figure{"ranks",
                fmt::format("The ranks of {} held-out values among their samples. If the flow is right, 19 of 20 bars "
                            "end between the dashed lines.",
                            calibration.ranks.rows()),
                46 + 136 * static_cast<double>(std::min<Index>(count, 4)),
                8 + 136 * static_cast<double>(ceil_div(count, 4))};
  for (Index j = 0; j < count; ++j) {
    const auto [row, column] = std::div(j, Index{4});
    const Panel panel{{46 + 136 * static_cast<double>(column), 10 + 136 * static_cast<double>(row), 120, 90},
                      RowVector{{0, 0}},
                      RowVector{{1, top}}};
    draw_bars(figure, panel.area, counts.col(j) / top);
    for (const double side : {-2, 2}) {
      const double level = expected + side * std::sqrt(0.9 * expected);
      figure.add(Line{panel.place(Matrix{{0, level}, {1, level}}), 1.2, vermilion, 3});
    }
    panel.draw_axes(figure, value_name(j), column == 0 ? "cases" : "");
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

Figure samples_figure(const Matrix& samples) {
  Figure figure{"samples", "Draws from the flow, by their first two values.", 380, 376};
  const Matrix points = samples.topLeftCorner(std::min<Index>(samples.rows(), 1500), 2);
  const RowVector margin = (0.05 * (points.colwise().maxCoeff() - points.colwise().minCoeff())).cwiseMax(1e-30);
  const Panel panel{{46, 10, 320, 320}, points.colwise().minCoeff() - margin, points.colwise().maxCoeff() + margin};
  figure.add(Dots{panel.place(points), 1.4, palette[0], 0.5});
  panel.draw_axes(figure, value_name(0), value_name(1));
  return figure;
}

}  // namespace
}  // namespace report

Report Report::of_flow(const Flow& flow, const Matrix& given, const ReportOptions& options) {
  using namespace report;
  const bool borrows = given.size() == 0 && flow.held_out_given().rows() > 0;
  const Matrix observation = borrows ? Matrix(flow.held_out_given().topRows(1)) : given;
  const bool large = flow.dim() >= 64;
  const Rows drawn = flow.sample(large ? 400 : 20'000, observation, options.seed);
  std::vector<Index> finite = index_range(0, drawn.values.rows());
  std::erase_if(finite, [&](Index i) { return drawn.status[i] == Status::not_finite; });
  if (finite.size() < 64) throw InputError("the flow gives hardly any finite samples; check the observation");
  const Matrix samples = drawn.values(finite, Eigen::all);

  Page page{options.title.empty() ? "A flow" : options.title, fmt::format("A density over {} value(s)", flow.dim())};
  page.summary += flow.given_size() > 0 ? fmt::format(", given an observation of {}.", flow.given_size()) : ".";
  if (given.size() > 0 && flow.novelty(given).maxCoeff() > 1)
    page.summary += " This observation lies far from all simulations, where the flow cannot be trusted.";
  page.results.emplace_back("samples", std::ranges::max(drawn.status));
  const FloatMatrix some = samples.topRows(40).cast<float>();
  if (const Frames frames(flow.shape(), some); frames.are_pictures()) {
    Figure& figure = page.figures.emplace_back(frames.figure(some, std::vector<std::string>(4)));
    figure.name = "samples";
    figure.caption = "Draws from the flow.";
    return Report(std::move(page));
  }
  page.figures.push_back(corner_figure(samples, borrows ? RowVector(flow.held_out().row(0)) : RowVector()));
  if (flow.dim() > 1) page.figures.push_back(samples_figure(samples));
  if (flow.held_out().rows() > 0) {
    const Calibration calibration = calibrate(flow, {}, {}, options.seed, options.progress);
    page.results.emplace_back("calibration", calibration.status);
    page.figures.push_back(ranks_figure(calibration));
    page.figures.push_back(coverage_figure(calibration));
  }
  return Report(std::move(page));
}

}  // namespace geodesica
