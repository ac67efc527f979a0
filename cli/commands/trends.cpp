#include "geodesica/trajectory/trends.h"

#include "cli/code_choice.h"
#include "cli/commands.h"
#include "cli/data.h"
#include "cli/geometry.h"
#include "cli/solver.h"
#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/file.h"
#include "geodesica/models/depth.h"
#include "geodesica/report/report.h"
#include "geodesica/trajectory/gaps.h"
#include "geodesica/trajectory/pseudotime.h"
#include "geodesica/trajectory/through_data.h"

namespace geodesica::cli {
namespace {

std::vector<Index> shown_features(const Trends& trends, const std::vector<std::string>& names, Index top) {
  std::vector<Index> features;
  for (const std::string& name : names) features.push_back(trends.find(name));
  if (!names.empty()) return features;
  features = trends.changing(top);
  for (const Index feature : trends.peaking(top)) {
    if (std::ranges::count(features, feature) == 0) features.push_back(feature);
  }
  return features;
}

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
  std::vector<std::string> names;
  std::string output;
  std::string plot;
  std::string file;
  Index count = 10;
  Index top = 4;
  Index frames = 50;
  bool shortest = false;
  arguments.optional("--paths", count, "Of more ends than this, so many of the farthest quarter are taken");
  arguments.optional("--shortest", shortest, "Take the shortest paths, in place of those through the data");
  arguments.optional("--features", names, "The features to show, as in A,B");
  arguments.optional("--top", top, "Without those: how many that change most, and how many that peak most");
  arguments.optional("--frames", frames, "Steps along each path");
  arguments.output("-o,--output", output, "A .csv file to write: each feature's mean and band at each step");
  arguments.output("--plot", plot, "A picture to write: the same, with the data beside the paths");
  arguments.optional("--data", file, "That data, unless the space keeps it");
  DataArguments data_arguments(arguments);
  data_arguments.offer_cells(arguments, false);
  arguments.parse("space --root 0 --to-label neuron --plot trends.png");

  if (top < 1) throw InputError("--top is {}; give 1 or more", top);
  if (!plot.empty()) Report::require_output(plot);
  if (!output.empty()) io::require_parent_folder(output);
  if (!output.empty() && io::extension(output) != ".csv")
    throw InputError("{}: the trends are a table; end the name with .csv", output);
  const Space& space = geometry.space();
  data_arguments.expect(models::reading_for(space));
  io::Data data = file.empty() ? io::Data() : data_arguments.read(file, space.parts().schema);
  if (!file.empty()) data = with_place(file, [&] { return in_order_of_codes(space, data); });

  const Manifold& manifold = geometry.manifold();
  const Matrix& codes = space.codes();
  const Index root = central_code(manifold, codes, roots.read(space));
  const Matrix to = codes(late_codes(manifold, codes, root, fates.read(space), count), Eigen::all);
  const Matrix from = codes.row(root).replicate(to.rows(), 1);
  const std::vector<Path> paths = shortest ? manifold.paths(from, to, solver.options())
                                           : ThroughData(manifold, codes).paths(from, Matrix(), to, solver.options());
  const auto is_late = [](const Path& path) { return path.status == Status::time_limit && std::isnan(path.length); };
  if (std::ranges::all_of(paths, is_late)) throw TimeIsUp();
  if (const std::string note = gap_note(codes, paths); !note.empty())
    fmt::print(stderr, "{}; no data vouches for the trends there\n", note);

  const Watchdog::Scope unwatched;
  const Trends trends = find_trends(space, paths, frames, data.rows);
  const std::vector<Index> features = shown_features(trends, split_lists(names), top);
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
