#include "geodesica/report/report.h"

#include "cli/commands.h"
#include "cli/data.h"
#include "cli/flow_arguments.h"
#include "cli/geometry.h"
#include "cli/page_arguments.h"
#include "cli/points.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"

namespace geodesica::cli {

Results run_report(Arguments& arguments) {
  Geometry geometry(arguments, "A space, a hierarchy, a flow or a classifier");
  geometry.offer_tether(arguments);
  const PageArguments page(arguments);
  const PairOptions pairs(arguments);
  std::vector<std::string> outputs;
  std::string figure;
  std::string given;
  std::string predicted;
  std::string data;
  std::string colors;
  std::string embedding;
  Index thumbnails = 0;
  arguments.output("-o,--output", outputs,
                   "Where to write the page (.html) or a picture (.png, .svg, .pdf); repeatable");
  arguments.optional("--figure", figure, "Which picture; by default the first");
  arguments.optional("--color-by", colors, "For the map's picture: a file with a number for each code");
  arguments.optional("--embedding", embedding, "For the map's picture: a file with each code's place, (codes, 2)");
  arguments.optional("--thumbnails", thumbnails, "For the map's picture: the most decoded codes to draw on it");
  arguments.optional("--given", given, "For a flow: the observation");
  arguments.optional("--predicted", predicted, "For a flow: what the simulator gives for samples of the posterior");
  arguments.optional("--data", data, "For a classifier: rows to explain");
  arguments.parse("space --avoid 2 -o page.html");

  if (outputs.empty()) throw InputError("--output is required; see 'geodesica report --help'");
  std::ranges::for_each(outputs, Report::require_output);
  const std::filesystem::path folder = geometry.name();
  ProgressBar bar("parts");
  ReportOptions options = page.options(folder, geometry.seed());
  options.progress = bar.callback();
  const Report report = [&] {
    if (exists(folder / "hierarchy.toml")) return Report::of_hierarchy(HierarchyModel::load(folder), options);
    if (exists(folder / "flow.toml")) {
      const Flow flow = Flow::load(folder);
      if (!predicted.empty()) options.predicted = FlowArguments::read_predictions(flow, predicted);
      return Report::of_flow(flow, FlowArguments::read_observations(flow, given), options);
    }
    if (exists(folder / "classifier.toml")) {
      if (data.empty()) throw InputError("{}: a classifier's page explains some rows; give --data", folder.string());
      const Classifier classifier = Classifier::load(folder);
      const io::Data rows = io::read_data(data, {.columns = {.expected = classifier.schema()}});
      print_notes(data, rows.notes);
      return Report::of_classifier(classifier, rows, options);
    }
    if (arguments.given("--pairs") || arguments.given("--from") || arguments.given("--to")) {
      const Pairs ends = pairs.read(geometry.codes(), geometry.space().dim());
      std::tie(options.from, options.to) = std::tie(ends.from, ends.to);
    }
    if (!colors.empty()) options.color_by = read_points(colors, 1);
    if (!embedding.empty()) options.embedding = read_points(embedding, 2);
    options.color_name = std::filesystem::path(colors).stem().string();
    options.thumbnails = thumbnails;
    return Report::of_space(geometry.space(), geometry.metric(), options);
  }();
  for (const std::string& output : outputs) report.save(output, figure);
  Results results({"part", "status"});
  for (const auto& [name, status] : report.results()) results.add({name, status});
  return results;
}

}  // namespace geodesica::cli
