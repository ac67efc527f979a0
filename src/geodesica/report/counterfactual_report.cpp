#include <fmt/format.h>

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/counterfactual/ask.h"
#include "geodesica/counterfactual/profile.h"
#include "geodesica/report/frames.h"
#include "geodesica/report/report.h"

namespace geodesica {
namespace report {
namespace {

constexpr size_t max_shown_answers = 200;
constexpr size_t answers_in_strip = 16;

std::string percent(double probability) {
  return std::isnan(probability) ? "?" : fmt::format("{:.1f}%", 100 * probability);
}

std::string cell_text(const io::Column& column, double cell) {
  if (std::isnan(cell)) return "missing";
  return column.categories.empty() ? fmt::format("{:.10g}", cell) : column.categories[static_cast<size_t>(cell)];
}

/// The probability at each step, beside the level that it has to pass.
void draw_climb(Figure& figure, const Area& area, const Vector& probabilities, double level) {
  const auto last = static_cast<double>(probabilities.size() - 1);
  const Panel panel{area, RowVector{{-0.3, 0}}, RowVector{{last + 0.3, 1}}};
  Matrix curve(probabilities.size(), 2);
  curve << Vector::LinSpaced(probabilities.size(), 0, last), probabilities;
  figure.add(Line{panel.place(Matrix{{-0.3, level}, {last + 0.3, level}}), 1, grey, 3});
  figure.add(Line{panel.place(curve), 2, palette[0]});
  figure.add(Dots{panel.place(curve), 3, palette[0]});
  panel.draw_axes(figure, "", "");
  figure.add(Text{area.left - 5, area.top + 8, "100%", 1, false, 10});
  figure.add(Text{area.left - 5, area.bottom(), "0%", 1, false, 10});
  for (Index step = 0; step < curve.rows(); ++step) {
    const double x = panel.place(RowVector{{curve(step, 0), 0}})(0, 0);
    figure.add(Text{x, area.bottom() + 13, step == 0 ? "before" : std::to_string(step), 0.5, false, 10});
  }
}

/// A line for each changed column, in the order of the steps.
Figure table_answer(const io::Schema& schema, const Counterfactual& answer, const std::string& heading, double level) {
  Figure figure{.width = 1000};
  figure.add(Text{4, 15, heading, 0, false, 14});
  figure.caption = heading + ".";
  constexpr std::array places{4.0, 38.0, 290.0, 500.0, 712.0};
  double y = 38;
  const auto add_line = [&](const std::array<std::string, 5>& texts) {
    for (size_t k = 0; k < places.size(); ++k)
      figure.add(Text{places.at(k), y, printable(texts.at(k), k == 1 ? 38 : 32), 0, false, 12});
    y += 20;
  };
  add_line({"step", "column", "before", "after", "then"});
  figure.add(Line{Matrix{{4, 44}, {760, 44}}, 0.8, grey});
  for (Index step = 1; step < answer.steps.rows(); ++step) {
    for (Index j = 0, listed = 0; j < answer.steps.cols(); ++j) {
      if (!counterfactual::differs(answer.steps(step - 1, j), answer.steps(step, j))) continue;
      const io::Column& column = schema.columns[j];
      const std::string name = column.name.empty() ? fmt::format("column {}", j + 1) : column.name;
      const std::string before = cell_text(column, answer.steps(0, j));
      const std::string after = cell_text(column, answer.steps(step, j));
      const bool leads = listed++ == 0;
      add_line(
          {leads ? std::to_string(step) : "", name, before, after, leads ? percent(answer.probabilities[step]) : ""});
      figure.caption += fmt::format(" {}: from {} to {}.", name, before, after);
    }
  }
  if (answer.broken_laws > 0)
    figure.caption += fmt::format(" It breaks {} law(s) of the table; no lawful answer was found.", answer.broken_laws);
  draw_climb(figure, {812, 26, 180, 72}, answer.probabilities, level);
  figure.height = std::max(y - 10, 116.0);
  return figure;
}

/// Vermilion where a picture has become brighter, and blue where darker.
io::Bitmap change_of(const Frames& frames, const Matrix& steps) {
  const io::Bitmap before = frames.tile(steps.topRows(1).cast<float>(), 1);
  const io::Bitmap after = frames.tile(steps.bottomRows(1).cast<float>(), 1);
  Matrix changes = Matrix::Zero(before.height, before.width);
  for (Index i = 0; i < std::ssize(before.pixels); ++i)
    changes.data()[i / before.channels] += after.pixels[i] - before.pixels[i];
  changes /= std::max(changes.cwiseAbs().maxCoeff(), 1.0);
  io::Bitmap bitmap = shade(changes, white, vermilion);
  const io::Bitmap darker = shade(-changes, white, palette[0]);
  for (size_t i = 0; i < bitmap.pixels.size(); ++i) bitmap.pixels[i] = std::min(bitmap.pixels[i], darker.pixels[i]);
  return bitmap;
}

Figure strip_of(const Space& space, std::span<const Counterfactual> answers) {
  Matrix ends(0, answers[0].steps.cols());
  for (const Counterfactual& answer : answers) ends = stack_rows(ends, answer.steps.topRows(1));
  const Frames frames(space.output_shape(), ends.cast<float>(), space.parts().kind == DataKind::picture);
  constexpr double side = 72;
  const double tall =
      frames.are_pictures() ? side * static_cast<double>(frames.height()) / static_cast<double>(frames.width()) : side;
  Figure figure{
      "strip",
      "From each row to its counterfactual, with the target's probability. On the right of pictures, what has "
      "become brighter (vermilion) and darker (blue).",
      0, 4};
  for (const Counterfactual& answer : answers) {
    const double top = std::exchange(figure.height, figure.height + tall + 22);
    const double wide = side * static_cast<double>(answer.steps.rows());
    figure.width = std::max(figure.width, 56 + wide + side + 40);
    figure.add(Text{50, top + tall / 2 + 4, fmt::format("row {}", answer.row), 1});
    if (!answer.found) figure.add(Text{64 + wide, top + tall / 2 + 4, std::string(answer.outcome())});
    if (!frames.are_pictures()) {
      if (answer.found) draw_climb(figure, {96, top, wide, tall}, answer.probabilities, std::nan(""));
      continue;
    }
    figure.add(Picture{{56, top, wide, tall}, frames.tile(answer.steps.cast<float>(), answer.steps.rows())});
    for (Index k = 0; k < answer.steps.rows(); ++k) {
      figure.add(Text{56 + side * (static_cast<double>(k) + 0.5), top + tall + 13, percent(answer.probabilities[k]),
                      0.5, false, 11});
    }
    if (!answer.found) continue;
    const Panel panel{{64 + wide, top, side, tall}};
    figure.add(Picture{panel.area, change_of(frames, answer.steps)});
    panel.draw_axes(figure, "", "");
  }
  return figure;
}

}  // namespace
}  // namespace report

Report Report::of_counterfactuals(const Space& space, const std::vector<Counterfactual>& answers, double probability,
                                  const ReportOptions& options) {
  using namespace report;
  if (answers.empty()) throw InputError("there are no rows to show; give some");
  const std::span shown = std::span(answers).first(std::min(answers.size(), max_shown_answers));
  Page page{options.title.empty() ? "Counterfactuals" : options.title,
            fmt::format("{} answer(s) for {} row(s), which count from 0. An answer has a probability above {}.{}",
                        std::ranges::count(answers, true, &Counterfactual::found), answers.back().row + 1,
                        percent(probability), shown.size() < answers.size() ? " Only the first are shown." : "")};
  for (size_t first = 0; first < shown.size() && !holds_table(space); first += answers_in_strip) {
    page.figures.push_back(strip_of(space, shown.subspan(first, std::min(answers_in_strip, shown.size() - first))));
    if (first > 0) page.figures.back().name += fmt::format("-{}", page.figures.size());
  }
  for (Index row = -1, rank = 0; const Counterfactual& answer : shown) {
    rank = answer.row == row ? rank + 1 : 1;
    row = answer.row;
    const std::string name = fmt::format("Row {}{}", answer.row, rank > 1 ? fmt::format(", answer {}", rank) : "");
    page.results.emplace_back(name, answer.status);
    if (!holds_table(space)) continue;
    const std::string own = percent(answer.probabilities[0]);
    if (answer.changes > 0) {
      const std::string heading = fmt::format("{}: from {} to {}", name, own, percent(answer.probabilities.tail(1)[0]));
      page.figures.push_back(table_answer(counterfactual::schema_of_table(space), answer, heading, probability));
    } else {
      const std::string heading =
          fmt::format("{}: {} at {}", name, answer.found ? "accepted already" : "no answer was found; it stays", own);
      page.figures.push_back({"", heading + ".", 1000, 22, {Text{4, 15, heading, 0, false, 14}}});
    }
    page.figures.back().name = fmt::format("row-{}-{}", answer.row, rank);
  }
  return Report(std::move(page));
}

}  // namespace geodesica
