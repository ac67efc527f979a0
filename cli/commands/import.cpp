#include "cli/commands.h"
#include "cli/data.h"
#include "cli/geometry.h"
#include "cli/points.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"
#include "geodesica/workflows/importing.h"

namespace geodesica::cli {
namespace {

/// 1,0,0 or a file's name.
std::vector<double> parse_values(const std::string& text) {
  if (std::filesystem::is_regular_file(text) && !io::parse_number(text)) return read_numbers(text).values;
  io::Record record;
  io::RecordReader(text, ',').next(record);
  std::vector<double> values;
  for (const std::string& cell : record.cells) {
    const std::optional<double> value = io::parse_number(cell);
    if (!value || !std::isfinite(*value)) throw InputError("'{}' is neither a number nor a file; correct it", cell);
    values.push_back(*value);
  }
  return values;
}

std::pair<std::string, std::vector<double>> parse_fixed(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw InputError("--fix {}: write NAME=VALUES, such as label=3 or label=0,1,0", text);
  return {text.substr(0, equals), with_place("--fix " + text, [&] { return parse_values(text.substr(equals + 1)); })};
}

}  // namespace

Results run_import(Arguments& arguments) {
  std::vector<std::string> decoders;
  std::string likelihood = "gaussian";
  std::string dispersion;
  std::string output;
  std::string codes;
  std::string data;
  bool no_std = false;
  Index seed = 0;
  std::vector<std::string> fixed;
  SpaceImport job;
  ImportOptions& options = job.reading;
  arguments.optional("decoder", decoders, "An ONNX model from latent points to data; several form an ensemble");
  arguments.required_output("-o,--output", output, "The space folder to write");
  arguments.optional("--codes", codes, "The latent points of the data, (n, d)");
  DataArguments data_arguments(arguments);
  arguments.optional("--data", data, "What the codes stand for, (n, …); without a decoder, the space's points");
  declare_keep_data(arguments, job.completion.keep_data);
  arguments.optional("--no-std", no_std, "Do not fit a standard deviation to the data");
  arguments.optional("--seed", seed, "For that fit");
  arguments.optional("--latent", options.latent, "The input that takes the code, if there are several");
  arguments.optional("--fix", fixed, "NAME=VALUES or NAME=FILE: the value of another input; repeatable");
  arguments.optional("--mean", options.mean, "The output that holds the mean, if there are several");
  arguments.optional("--std", options.std, "The output that holds a standard deviation");
  arguments.optional("--variance", options.variance, "The output that holds a variance");
  arguments.optional("--log-variance", options.log_variance, "The output that holds a log variance");
  arguments.choice("--likelihood", likelihood, likelihood_names(), "The distribution whose mean the decoder gives");
  arguments.optional("--logits", job.logits, "The output holds logits or log rates, not the mean");
  arguments.optional("--dispersion", dispersion,
                     "A negative binomial's r: a number, or a file with one for each output");
  declare_tether(arguments, job.parts.tether);
  declare_resolution(arguments, job.parts.resolution);
  arguments.parse("decoder.onnx --codes codes.npy --labels labels.csv -o space");

  if (decoders.empty() && codes.empty() && data.empty())
    throw InputError("give a decoder, or --data for a space without one");
  Space::require_output(output);
  job.decoders.assign(decoders.begin(), decoders.end());
  for (const std::string& text : fixed) options.fix.insert(parse_fixed(text));
  job.parts.likelihood = static_cast<Likelihood>(find_name(likelihood, likelihood_names(), "likelihood"));
  const std::vector<double> r = with_place("--dispersion", [&] { return parse_values(dispersion); });
  job.parts.dispersion = Eigen::Map<const RowVector>(r.data(), std::ssize(r));
  if (!codes.empty()) job.parts.codes = to_matrix(read_numbers(job.codes_name = codes));
  io::Data known = data.empty() ? io::Data() : data_arguments.read(data, {}, decoders.empty());
  if (data.empty() && !data_arguments.labels().empty()) {
    if (codes.empty()) throw InputError("--labels needs points to label; give --codes or --data");
    known.labels = read_label_file(data_arguments.labels(), job.parts.codes.rows());
  }
  ProgressBar bar("fitting");
  job.completion = {!no_std, job.completion.keep_data, static_cast<std::uint64_t>(seed), bar.callback(), data};
  const Imported imported = import_space(job, std::move(known));
  print_notes("", imported.notes);
  imported.space.save(output);
  return Results();
}

}  // namespace geodesica::cli
