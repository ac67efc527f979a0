#include <charconv>

#include "cli/commands.h"
#include "cli/distance_output.h"
#include "cli/geometry.h"
#include "cli/interruption.h"
#include "cli/solver.h"
#include "geodesica/core/error.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/checkpoint.h"

namespace geodesica::cli {
namespace {

/// Shard N of N is shard 0, so that jobs may count from either 0 or 1.
void parse_shard(const std::string& text, DistanceOptions& options) {
  const char* const end = text.data() + text.size();
  const char* const slash = std::from_chars(text.data(), end, options.shard).ptr;
  if (slash == text.data() || *slash != '/' || std::from_chars(slash + 1, end, options.shards).ptr != end ||
      slash + 1 == end || options.shard > options.shards) {
    throw InputError("--shard {}: write I/N, such as 2/8", text);
  }
  if (options.shard == options.shards) options.shard = 0;
}

}  // namespace

Results run_distances(Arguments& arguments) {
  Geometry geometry(arguments);
  Solver solver(arguments, geometry, "blocks");
  std::string file;
  std::string others;
  std::string output;
  std::string shard;
  DistanceOptions options;
  arguments.optional("points", file, "Points, (n, d); by default the codes");
  arguments.optional("others", others, "A second set, (m, d), for the columns");
  arguments.required_output("-o,--output", output,
                            "Where to write the matrix; with --shard, a folder for 'geodesica merge'");
  arguments.optional("--fast", options.fast, "Use the roadmap alone, and print the error that a sample shows");
  arguments.optional("--shard", shard, "I/N: compute only that part");
  arguments.parse("space points.npy -o distances.npy");
  if (!shard.empty()) parse_shard(shard, options);
  shard.empty() ? io::require_array_output(output) : Distances::require_output(output);
  const Matrix points = geometry.points_or_codes(file);

  const Interruption interruption;
  options.solver = solver.options();
  const Manifold& manifold = geometry.manifold();
  options.checkpoint = checkpoint_for(output);
  options.solver.progress = [&, show = options.solver.progress](Index done, Index total) {
    interruption.check();
    show(done, total);
  };
  const Distances result = others.empty() ? distances(manifold, points, options)
                                          : distances(manifold, points, geometry.points(others), options);
  shard.empty() ? io::write_array(output, result.values) : result.save(output);
  if (!result.is_cut_short()) io::Checkpoint::discard(options.checkpoint);
  if (result.is_cut_short() && exists(options.checkpoint))
    fmt::print(stderr, "the time ran out; run the same command to go on from {}\n", options.checkpoint.string());
  return describe(result);
}

}  // namespace geodesica::cli
