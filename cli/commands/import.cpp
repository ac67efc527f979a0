#include "cli/commands.h"
#include "cli/points.h"
#include "geodesica/core/error.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/cells.h"
#include "geodesica/latent/space.h"

namespace geodesica::cli {
namespace {

/// NAME=1,0,0 or NAME=FILE
std::pair<std::string, std::vector<double>> parse_fixed(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos)
    throw InputError("--fix {}: write NAME=VALUES, such as label=3 or label=0,1,0", text);
  const std::string values = text.substr(equals + 1);
  std::pair<std::string, std::vector<double>> fixed{text.substr(0, equals), {}};
  if (std::filesystem::is_regular_file(values) && !io::parse_number(values))
    return {fixed.first, io::read_array(values).values};
  io::Record record;
  io::RecordReader(values, ',').next(record);
  for (const std::string& cell : record.cells) {
    const std::optional<double> value = io::parse_number(cell);
    if (!value || !std::isfinite(*value))
      throw InputError("--fix {}: '{}' is neither a number nor a file; correct it", text, cell);
    fixed.second.push_back(*value);
  }
  return fixed;
}

}  // namespace

Results run_import(Arguments& arguments) {
  std::string decoder;
  std::string output;
  std::string codes;
  std::string labels;
  std::string data;
  std::vector<std::string> fixed;
  ImportOptions options;
  arguments.required("decoder", decoder, "An ONNX model from latent points to data");
  arguments.required("-o,--output", output, "The space folder to write");
  arguments.optional("--codes", codes, "The latent points of the data, (n, d)");
  arguments.optional("--labels", labels, "One label for each code");
  arguments.optional("--data", data, "What the codes stand for, (n, …)");
  arguments.optional("--latent", options.latent, "The input that takes the code, if there are several");
  arguments.optional("--fix", fixed, "NAME=VALUES or NAME=FILE: the value of another input; repeatable");
  arguments.optional("--mean", options.mean, "The output that holds the mean, if there are several");
  arguments.optional("--std", options.std, "The output that holds a standard deviation");
  arguments.optional("--variance", options.variance, "The output that holds a variance");
  arguments.optional("--log-variance", options.log_variance, "The output that holds a log variance");
  arguments.parse("decoder.onnx --codes codes.npy --labels labels.csv -o space");

  for (const std::string& text : fixed) options.fixed.insert(parse_fixed(text));
  SpaceParts parts;
  if (!codes.empty()) parts.codes = to_matrix(io::read_array(codes));
  options.dim = parts.codes.cols();
  parts.decoder = import_decoder(decoder, options);
  const Space bare = with_place(decoder, [&] { return Space({.decoder = parts.decoder}); });
  if (!codes.empty()) require_points(parts.codes, bare.dim(), codes);
  if (!data.empty()) parts.data = io::Dataset::open(data);
  if (!labels.empty()) {
    if (codes.empty() && data.empty()) throw InputError("--labels needs points to label; give --codes or --data");
    parts.labels = io::read_labels(labels, codes.empty() ? parts.data.rows() : parts.codes.rows());
  }
  with_place(data, [&] { return Space(std::move(parts)); }).save(output);
  return Results();
}

}  // namespace geodesica::cli
