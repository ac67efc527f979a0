#include <fmt/format.h>

#include "geodesica/core/indices.h"
#include "geodesica/report/frames.h"
#include "geodesica/report/report.h"

namespace geodesica {
namespace {

/// From −1 to 1: blue, white, vermilion.
io::Bitmap diverging(const Matrix& values) {
  io::Bitmap bitmap = report::shade(values, report::white, report::vermilion);
  const io::Bitmap against = report::shade(-values, report::white, report::palette[0]);
  for (size_t i = 0; i < bitmap.pixels.size(); ++i) bitmap.pixels[i] = std::min(bitmap.pixels[i], against.pixels[i]);
  return bitmap;
}

/// Leaves in a table's maps the columns that differ most from the others, and gives their names.
std::vector<std::string> keep_hottest(Matrix& heat, const Classifier& classifier) {
  constexpr size_t most = 20;
  const Index rows = heat.rows();
  const Matrix maps = heat.reshaped<Eigen::RowMajor>(Eigen::AutoSize, classifier.positions()[0]);
  const RowVector sizes = (maps.colwise() - Vector(maps.rowwise().mean())).colwise().norm();
  std::vector<Index> kept = index_range(0, maps.cols());
  std::ranges::stable_sort(kept, std::greater(), [&](Index j) { return sizes[j]; });
  kept.resize(std::min(kept.size(), most));
  std::ranges::sort(kept);
  heat = Matrix(maps(Eigen::all, kept)).reshaped<Eigen::RowMajor>(rows, Eigen::AutoSize);
  const std::vector<std::string> columns = classifier.schema().names();
  std::vector<std::string> names;
  for (const Index j : kept) {
    names.push_back(classifier.maps_latents() ? fmt::format("latent {}", j)
                    : columns.empty()         ? fmt::format("value {}", j)
                                              : report::printable(columns[j], 22));
  }
  return names;
}

}  // namespace

Report Report::of_classifier(const Classifier& classifier, const io::Data& data, const ReportOptions& options) {
  using namespace report;
  const io::Dataset shown = data.rows.select(thin_out(index_range(0, data.rows.rows()), 8));
  const Prediction found = classifier.predict(shown);
  Matrix heat = to_matrix(classifier.heat_maps(shown));
  const FloatMatrix rows = shown.read(0, shown.rows());
  const Frames frames(classifier.shape(), rows);
  Shape positions = classifier.positions();
  std::vector<std::string> names;
  if (positions.size() == 1 && frames.are_pictures() && !classifier.maps_latents()) {
    positions = {classifier.shape()[0], positions[0] / classifier.shape()[0]};
  } else if (positions.size() == 1) {
    names = keep_hottest(heat, classifier);
    positions = {std::ssize(names), 1};
  }
  const Index size = element_count(positions);

  constexpr double side = 84;
  const double tall = names.empty() ? side : 14 * static_cast<double>(size);
  const double margin = names.empty() ? 6 : 150;
  const double top = frames.are_pictures() ? side + 10 : 6;
  Figure figure{"heat-maps",
                "The two likeliest classes of each row. Vermilion positions speak for the class and blue ones against "
                "it; a map sums to the log of the probability.",
                margin + (side + 6) * static_cast<double>(rows.rows()), top + 2 * (tall + 34)};
  for (size_t j = 0; j < 2 * names.size(); ++j) {
    const double y = top + 14 * static_cast<double>(j) + (j < names.size() ? 11 : 45);
    figure.add(Text{margin - 6, y, names[j % names.size()], 1, false, 10});
  }
  for (Index i = 0; i < rows.rows(); ++i) {
    const double left = margin + (side + 6) * static_cast<double>(i);
    if (frames.are_pictures()) figure.add(Picture{{left, 4, side, side}, frames.tile(rows.row(i), 1)});
    std::vector<Index> order = index_range(0, found.log_posteriors.cols());
    std::ranges::stable_sort(order, std::greater(), [&](Index k) { return found.log_posteriors(i, k); });
    const auto map = [&](Index rank) -> Matrix {
      return heat.row(i)
          .segment(order[rank] * size, size)
          .reshaped<Eigen::RowMajor>(size / positions.back(), positions.back());
    };
    const double hottest = std::max({map(0).cwiseAbs().maxCoeff(), map(1).cwiseAbs().maxCoeff(), 1e-12});
    for (const Index rank : {0, 1}) {
      const Panel panel{{left, top + (tall + 34) * static_cast<double>(rank), side, tall}};
      figure.add(Picture{panel.area, diverging(map(rank) / hottest), names.empty()});
      panel.draw_axes(figure, "", "");
      figure.add(Text{left + side / 2, panel.area.bottom() + 13, printable(classifier.classes()[order[rank]], 12), 0.5,
                      false, 11});
      figure.add(Text{left + side / 2, panel.area.bottom() + 26,
                      fmt::format("{:.1f}%", 100 * std::exp(found.log_posteriors(i, order[rank]))), 0.5, false, 10});
    }
  }
  Page page{
      options.title.empty() ? "A generative classifier" : options.title,
      fmt::format("{} classes; {} of {} rows are shown.", classifier.classes().size(), rows.rows(), data.rows.rows())};
  page.figures.push_back(std::move(figure));
  return Report(std::move(page));
}

}  // namespace geodesica
