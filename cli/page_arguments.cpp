#include "cli/page_arguments.h"

#include <fmt/format.h>

#include "geodesica/io/cells.h"

namespace geodesica::cli {

PageArguments::PageArguments(Arguments& arguments) {
  arguments.optional("--title", title_, "The page's heading; by default the folder's name");
  arguments.optional("--classify", classifier_, "An ONNX classifier whose probabilities are shown along the paths");
  arguments.optional("--layers", layers_, fmt::format("none, or some of {}", fmt::join(report_layer_names(), ",")));
}

ReportOptions PageArguments::options(const std::filesystem::path& folder, std::uint64_t seed) const {
  ReportOptions options;
  options.title = title_.empty() ? weakly_canonical(folder).filename().string() : title_;
  options.classifier = classifier_;
  options.seed = seed;
  if (io::Record names; io::RecordReader(layers_, ',').next(names)) {
    std::erase(names.cells, "none");
    options.layers = names.cells;
  }
  return options;
}

}  // namespace geodesica::cli
