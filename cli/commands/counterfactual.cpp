#include "geodesica/counterfactual/counterfactual.h"

#include "cli/commands.h"
#include "cli/decision_arguments.h"
#include "cli/outputs.h"
#include "cli/solver.h"
#include "geodesica/core/error.h"
#include "geodesica/counterfactual/ask.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/file.h"
#include "geodesica/io/schema_files.h"
#include "geodesica/report/report.h"

namespace geodesica::cli {
namespace {

/// From COLUMN=LOW:HIGH, where an end may be left out.
CounterfactualOptions::Range parse_range(const std::string& text) {
  const size_t equals = text.rfind('=');
  const size_t colon = text.find(':', equals);
  const auto end = [](const std::string& cell, double open) { return cell.empty() ? open : io::parse_number(cell); };
  if (colon != std::string::npos) {
    const std::optional<double> low = end(text.substr(equals + 1, colon - equals - 1), -HUGE_VAL);
    const std::optional<double> high = end(text.substr(colon + 1), HUGE_VAL);
    if (low && high) return {text.substr(0, equals), *low, *high};
  }
  throw InputError("--range '{}' is no range; write it like amount=500:8000 or age=:65", io::excerpt(text));
}

/// From entries COLUMN=CATEGORY.
void add_allowed(std::vector<CounterfactualOptions::Range>& ranges, const std::vector<std::string>& entries) {
  for (const std::string& text : entries) {
    const size_t equals = text.find('=');
    if (equals == std::string::npos)
      throw InputError("--allow '{}' names no category; write it like housing=rent", io::excerpt(text));
    auto range = std::ranges::find(ranges, text.substr(0, equals), &CounterfactualOptions::Range::column);
    if (range == ranges.end()) range = ranges.insert(range, {text.substr(0, equals)});
    range->categories.push_back(text.substr(equals + 1));
  }
}

/// Writes each answer's last step, or all its steps. If a row has no answer, a table gets a column of statuses, and
/// an array has NaN there.
void write_answers(const std::string& file, const Space& space, const DecisionArguments& given, bool are_points,
                   const std::vector<Counterfactual>& answers, bool all_steps) {
  std::vector<Index> sources;
  for (const Counterfactual& answer : answers)
    sources.insert(sources.end(), all_steps ? answer.steps.rows() : 1, answer.row);
  Matrix rows(sources.size(), answers[0].steps.cols());
  for (Index first = 0; const Counterfactual& answer : answers) {
    const Index count = all_steps ? answer.steps.rows() : 1;
    rows.middleRows(std::exchange(first, first + count), count) = answer.steps.bottomRows(count);
  }
  std::vector<std::string> marks;
  for (const Counterfactual& answer : answers)
    marks.insert(marks.end(), all_steps ? answer.steps.rows() : 1,
                 answer.found ? "answered" : std::string(answer.outcome()));
  if (std::ranges::all_of(answers, &Counterfactual::found)) marks.clear();
  if (given.table && io::extension(file) != ".npy")
    return io::write_changed_rows(file, *given.table, counterfactual::schema_of_table(space), sources, rows, marks);
  for (Index i = 0; i < std::ssize(marks); ++i) {
    if (marks[i] != "answered") rows.row(i).setConstant(NAN);
  }
  if (are_points) return io::write_array(file, rows);
  const io::Schema& schema = space.parts().schema;
  if (schema.has_categories()) rows = counterfactual::data_values(space, rows);
  Shape shape = space.output_shape();
  shape.insert(shape.begin(), rows.rows());
  io::write_rows(file, to_array(rows, shape), schema);
}

Results list_answers(const std::vector<Counterfactual>& answers, bool all_steps) {
  Results results({"row", "step", "probability", "distance", "changes", "broken_laws", "status"});
  for (const Counterfactual& answer : answers) {
    for (Index step = all_steps ? 0 : answer.steps.rows() - 1; step < answer.steps.rows(); ++step) {
      results.add({answer.row, step, answer.probabilities[step], answer.distance, answer.changes, answer.broken_laws,
                   std::string(answer.outcome())});
    }
  }
  const auto failed = [](const Counterfactual& answer) { return !answer.found || answer.status != Status::converged; };
  if (const auto count = std::ranges::count_if(answers, failed); count > 0)
    results.flag(fmt::format("{} result(s) were not found or did not converge; see the status column", count));
  return results;
}

}  // namespace

Results run_counterfactual(Arguments& arguments) {
  Geometry geometry(arguments, "A space folder");
  DecisionArguments given(arguments);
  Solver solver(arguments, geometry, "rows");
  CounterfactualOptions options;
  std::string output;
  std::string page;
  std::vector<std::string> ranges;
  std::vector<std::string> allowed;
  bool all_steps = false;
  bool are_points = false;
  arguments.required_output("-o,--output", output, "Where to write the answers; a row without one is marked");
  arguments.optional("--probability", options.probability, "What the target's probability has to pass");
  arguments.optional("--fixed", options.fixed, "Columns that must not change, as in sex,age");
  arguments.optional("--rising", options.rising, "Columns that may only rise");
  arguments.optional("--falling", options.falling, "Columns that may only fall");
  arguments.optional("--range", ranges, "The numbers that a column may hold, as in amount=500:8000; repeatable");
  arguments.optional("--allow", allowed, "A category that a column may hold, as in housing=rent; repeatable");
  arguments.optional("--count", options.count, "The most answers for a row of a table, each with other columns");
  arguments.optional("--ignore-laws", options.ignore_laws, "Change a table's columns regardless of each other");
  arguments.optional("--steps", all_steps, "Write and list all steps from each row to its answer");
  arguments.optional("--frames", options.frames, "The steps on a path, for data that is no table");
  arguments.optional("--latent", are_points, "The rows and the answers are latent points");
  arguments.output("--report,--strip", page, "A page (.html) or its first picture (.png, .svg) to write");
  arguments.parse("space applicants.csv --classifier model.onnx --target 1 --fixed sex,age -o answers.csv");

  for (std::vector<std::string>* names : {&options.fixed, &options.rising, &options.falling})
    *names = split_lists(*names);
  add_allowed(options.ranges, allowed);
  for (const std::string& text : ranges) options.ranges.push_back(parse_range(text));
  require_outputs({output});
  if (!page.empty()) Report::require_output(page);
  if (!page.empty() && are_points) throw InputError("a report shows rows of data; leave out --report or --latent");
  const Space& space = geometry.space();
  Matrix rows;
  Decision decision;
  {
    const Watchdog::Scope unwatched;
    rows = are_points ? geometry.points(given.file()) : given.read(space);
    decision = given.decision(space);
  }
  options.solver = solver.options();
  const std::vector<Counterfactual> answers = [&] {
    if (are_points) {
      return paths_to_class(dynamic_cast<const MetricManifold&>(geometry.manifold()), space.codes(), rows,
                            after_decoding(space, decision), options);
    }
    AmbientMetric metric;
    if (in_time([&] { metric = geometry.metric(); })) return counterfactuals(space, metric, rows, decision, options);
    options.count = 1;
    return counterfactual::unanswered(rows, options, holds_table(space));
  }();

  const Watchdog::Scope unwatched;
  print_notes("", decision.notes);
  if (given.table) print_notes(given.file(), given.table->faults);
  for (const Counterfactual& answer : answers) {
    if (!answer.fault.empty()) print_notes(given.file(), {{answer.fault, Severity::warning}});
  }
  write_answers(output, space, given, are_points, answers, all_steps);
  if (!page.empty()) Report::of_counterfactuals(space, answers, options.probability).save(page);
  return list_answers(answers, all_steps);
}

}  // namespace geodesica::cli
