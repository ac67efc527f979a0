#include "geodesica/workflows/trends.h"

#include "cli/code_choice.h"
#include "cli/commands.h"
#include "cli/feature_arguments.h"
#include "cli/geometry.h"
#include "cli/solver.h"
#include "geodesica/core/error.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/file.h"
#include "geodesica/report/report.h"

namespace geodesica::cli {
namespace {

void write_curves(const std::string& file, const Trends& trends, const std::vector<Index>& features) {
  std::string text = "feature,position,mean,low,high\n";
  for (const Index k : features) {
    for (Index frame = 0; frame < trends.positions.size(); ++frame) {
      fmt::format_to(std::back_inserter(text), "{},{:.7g},{:.7g},{:.7g},{:.7g}\n", io::csv_text(trends.names[k]),
                     trends.positions[frame], trends.mean(frame, k), trends.low(frame, k), trends.high(frame, k));
    }
  }
  io::write_file(file, {text});
}

Results list_trends(const Trends& trends, const std::vector<Index>& features) {
  Results results({"feature", "start", "end", "highest", "position", "change", "peak"});
  for (const Index k : features) {
    Index frame = 0;
    const double highest = trends.mean.col(k).maxCoeff(&frame);
    results.add({trends.names[k], trends.mean(0, k), trends.mean(Eigen::last, k), highest, trends.positions[frame],
                 trends.change[k], trends.peak[k]});
  }
  return results;
}

}  // namespace

Results run_trends(Arguments& arguments) {
  Geometry geometry(arguments, "A space folder, or a table of points");
  const CodeChoice roots(arguments, "--root", "The code to start at, or several to start in their middle");
  const CodeChoice fates(arguments, "--to", "The codes to end at");
  Solver solver(arguments, geometry, "paths");
  std::string output;
  std::string plot;
  Index top = 4;
  TrendOptions options;
  arguments.optional("--paths", options.journey.paths,
                     "Of more ends than this, so many of the farthest quarter are taken");
  arguments.optional("--shortest", options.shortest, "Take the shortest paths, in place of those through the data");
  arguments.optional("--top", top, "Without --features: how many that change most, and how many that peak most");
  arguments.optional("--frames", options.frames, "Steps along each path");
  arguments.output("-o,--output", output, "A .csv file to write: each feature's mean and band at each step");
  arguments.output("--plot", plot, "A picture to write: the same, with the data beside the paths");
  FeatureArguments shown(arguments);
  arguments.parse("space --root 0 --to-label neuron --plot trends.png");

  if (top < 1) throw InputError("--top is {}; give 1 or more", top);
  if (!plot.empty()) Report::require_output(plot);
  require_trend_table(output);
  const Space& space = geometry.space();
  options.data = shown.read(space).rows;
  options.journey.roots = roots.read(space);
  options.journey.ends = fates.read(space);
  options.solver = solver.options();
  const auto [trends, paths, notes] = trends_along(space, geometry.manifold(), options);
  print_notes("", notes);

  const Watchdog::Scope unwatched;
  const std::vector<Index> features = trends.chosen(shown.names(), top);
  if (!plot.empty()) {
    Report::of_trends(trends, features).save(plot);
    if (trends.is_decoded)
      fmt::print(stderr, "the space keeps no data, so the dots are decoded codes; for real rows, give --data\n");
  }
  if (!output.empty()) write_curves(output, trends, features);
  Results results = list_trends(trends, features);
  for (Index i = 0; i < std::ssize(paths); ++i) {
    if (paths[i].status != Status::converged)
      results.flag(fmt::format("path {} ended with {}", i, to_string(paths[i].status)));
  }
  return results;
}

}  // namespace geodesica::cli
