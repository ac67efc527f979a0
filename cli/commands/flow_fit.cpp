#include "cli/commands.h"
#include "cli/flow_arguments.h"
#include "cli/training.h"
#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"

namespace geodesica::cli {
namespace {

/// "LOW:HIGH,LOW:HIGH,…", where an empty side is open, or a file with such a pair in each row.
Matrix read_bounds(const std::string& text) {
  if (text.empty()) return {};
  if (text.find(':') == std::string::npos) return to_matrix(read_numbers(text));
  io::Record pairs;
  io::RecordReader(text, ',').next(pairs);
  Matrix bounds(pairs.cells.size(), 2);
  for (Index row = 0; const std::string& pair : pairs.cells) {
    const size_t colon = pair.find(':');
    const auto side = [&](const std::string& cell, double open) {
      const std::optional<double> value = cell.empty() ? open : io::parse_number(cell);
      if (!value || colon == std::string::npos)
        throw InputError("--bounds: '{}' is no range; write LOW:HIGH, as in -1:1 or 0:", pair);
      return *value;
    };
    bounds(row, 0) = side(pair.substr(0, colon), -HUGE_VAL);
    bounds(row++, 1) = side(pair.substr(colon + 1), HUGE_VAL);
  }
  return bounds;
}

}  // namespace

Results run_flow_fit(Arguments& arguments) {
  std::string file;
  std::string given;
  std::string output;
  std::string bounds;
  std::string kind = "auto";
  std::string layers = "auto";
  std::string summary = "vector";
  std::string missing = "failed";
  std::vector<std::string> categorical;
  FlowOptions options;
  arguments.required("data", file, "The rows whose density is learned; for inference, the simulated parameters");
  arguments.optional("--given", given, "An observation for each row");
  arguments.required_output("-o,--output", output, "The flow folder to write");
  arguments.optional("--bounds", bounds,
                     "The prior's range, as in 0:1 for all columns or 0:1,-2:2,0: for each; or a file of pairs");
  arguments.choice("--summary", summary, summary_names(), "What an observation is");
  arguments.choice("--missing", missing, missing_names(),
                   "NaN in an observation is a failed simulation, or a missing value; random also hides more of them");
  arguments.optional("--categorical", categorical,
                     "The data's columns of categories, as in auto or auto,2; auto is all that hold words");
  arguments.choice("--model", kind, flow_kind_names(), "The kind of flow");
  arguments.choice("--architecture", layers, flow_layer_names(), "The kind of layers");
  arguments.optional("--blocks", options.blocks, "Invertible maps, one after another");
  arguments.optional("--hidden", options.hidden, "The width of the layers within each");
  TableArguments table(arguments);
  declare_keep_data(arguments, options.keep_data);
  TrainingArguments training(arguments);
  arguments.parse("theta.npy --given x.npy --bounds=-1:1 -o flow");

  Flow::require_output(output);
  options.model = static_cast<FlowKind>(find_name(kind, flow_kind_names(), "model"));
  options.architecture = static_cast<FlowLayers>(find_name(layers, flow_layer_names(), "architecture"));
  options.summary = static_cast<Summary>(find_name(summary, summary_names(), "summary"));
  options.bounds = read_bounds(bounds);
  options.missing = static_cast<Missing>(find_name(missing, missing_names(), "missing"));
  io::TableColumns columns = table.columns();
  columns.categorical = split_lists(categorical);
  const io::Data data = read_simulations(file, columns);
  const io::Data seen =
      given.empty() ? io::Data() : read_simulations(given, {.decimal_mark = table.columns().decimal_mark});
  const io::Dataset& x = data.rows;
  std::tie(options.schema, options.given_schema) = std::tie(data.schema, seen.schema);
  options.training = training.start(output);
  const FlowFit fit = with_place(file, [&] { return fit_flow(x, seen.rows, options); });
  training.finish(fit.flow, output);
  if (fit.dropped > 0)
    fmt::print(stderr, "{} of {} rows hold a value that is not finite, and were dropped\n", fit.dropped, x.rows());
  Results results({"rows", "dropped", "epochs", "steps", "loss", "validation_loss"});
  results.add({x.rows() - fit.dropped, fit.dropped, fit.training.epochs, fit.training.steps, fit.training.loss,
               fit.training.validation_loss});
  return results;
}

}  // namespace geodesica::cli
