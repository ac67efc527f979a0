#include "geodesica/trajectory/fates.h"

#include "cli/code_choice.h"
#include "cli/commands.h"
#include "cli/feature_arguments.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/solver.h"
#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/file.h"
#include "geodesica/io/schema_files.h"
#include "geodesica/report/report.h"

namespace geodesica::cli {
namespace {

constexpr Index usual_curves = 8;
constexpr Index usual_heat_lines = 40;

void write_branches(const std::string& file, const BranchTrends& trends, const std::vector<Index>& features) {
  std::string text = "feature,end,pseudotime,mean,low,high\n";
  for (const Index k : features) {
    for (const auto& [name, times, mean, error] : trends.branches) {
      for (Index frame = 0; frame < times.size(); ++frame) {
        const double reach = BranchTrends::band * error(frame, k);
        fmt::format_to(std::back_inserter(text), "{},{},{:.7g},{:.7g},{:.7g},{:.7g}\n", io::csv_text(trends.names[k]),
                       io::csv_text(name), times[frame], mean(frame, k), mean(frame, k) - reach,
                       mean(frame, k) + reach);
      }
    }
  }
  io::write_file(file, {text});
}

}  // namespace

Results run_fates(Arguments& arguments) {
  Geometry geometry(arguments, "A space folder, or a table of points");
  const CodeChoice roots(arguments, "--root", "The codes to start at; of those that lie together, their middle counts");
  const CodeChoice ends(arguments, "--to", "The ends, which are proposed if you give none");
  Solver solver(arguments, geometry, "codes");
  std::string output;
  std::string times;
  std::string curves;
  std::string plot;
  std::string heat;
  arguments.output("-o,--output", output, "Where to write each code's probability of reaching each end, (codes, ends)");
  arguments.output("--pseudotime", times, "Where to write each code's pseudotime, (codes,)");
  arguments.output("--trends", curves, "A .csv file to write: each feature's mean and confidence band on each branch");
  arguments.output("--plot", plot, "A picture to write: the same as curves");
  arguments.output("--heat-map", heat, "A picture to write: the same as a heat map");
  FeatureArguments chosen(arguments);
  arguments.parse("space --root 0 --to-label neuron,muscle -o fates.npy");

  require_outputs({output, times});
  for (const std::string& picture : {plot, heat}) {
    if (!picture.empty()) Report::require_output(picture);
  }
  require_trend_table(curves);
  const Space& space = geometry.space();
  const SpaceParts& parts = space.parts();
  std::vector<Index> features;
  for (const std::string& name : chosen.names()) features.push_back(find_feature(name, feature_names(space)));
  const io::Data data = chosen.read(space);

  const Fates found =
      fates(geometry.manifold(), space.codes(), roots.read(space), ends.read_groups(space), solver.options());
  const Rows& rows = found.probabilities;
  if (rows.status[0] == Status::time_limit) throw TimeIsUp();
  const Watchdog::Scope unwatched;
  const std::vector<std::string> titles = end_names(found.ends, parts.labels, parts.names);
  io::Schema columns;
  for (const std::string& title : titles) columns.columns.push_back({title});
  if (!output.empty()) io::write_rows(output, to_array(rows.values), columns);
  if (!times.empty())
    io::write_array<double>(times, {found.times.size()}, std::span(found.times.data(), found.times.size()));
  if (!(curves + plot + heat).empty()) {
    const BranchTrends trends = branch_trends(space, data, found.times, rows.values, titles);
    const auto shown = [&](Index count) { return features.empty() ? trends.changing(count) : features; };
    if (!curves.empty()) write_branches(curves, trends, shown(usual_heat_lines));
    if (!plot.empty()) Report::of_branches(trends, shown(usual_curves)).save(plot);
    if (!heat.empty()) Report::of_branch_heat(trends, shown(usual_heat_lines)).save(heat);
    if (data.rows.rows() == 0 && parts.data.rows() == 0)
      fmt::print(stderr, "the space keeps no data, so the trends are of decoded codes and have no band; give --data\n");
  }
  Results results({"end", "first_code", "codes", "share", "error", "status"});
  for (Index k = 0; const std::vector<Index>& codes : found.ends) {
    results.add({titles[k], codes[0], std::ssize(codes), nan_to(0, rows.values.col(k)).mean(), rows.errors[0],
                 std::ranges::max(rows.status)});
    ++k;
  }
  return results;
}

}  // namespace geodesica::cli
