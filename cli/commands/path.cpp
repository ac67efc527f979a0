#include "cli/commands.h"
#include "cli/points.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"
#include "geodesica/geodesic/path_finder.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/picture.h"
#include "geodesica/latent/space.h"

namespace geodesica::cli {
namespace {

io::FrameLayout strip_layout(const Space& space, const std::string& file, Index rows, Index frames) {
  io::require_parent_folder(file);
  if (io::extension(file) != ".png") throw InputError("{}: a strip is a PNG picture; end the name with .png", file);
  const std::optional<io::FrameLayout> layout = io::frame_layout(space.output_shape());
  if (!layout) {
    throw InputError("--strip: outputs of shape {} are no images; use 'decode' on the path's points",
                     to_string(space.output_shape()));
  }
  if (rows * frames * element_count(space.output_shape()) > Index{1} << 27) {
    throw InputError("--strip: the picture would pass 2^27 values; give fewer pairs or --frames");
  }
  return *layout;
}

}  // namespace

Results run_path(Arguments& arguments) {
  std::string folder;
  std::string pairs_file;
  std::string output;
  std::string strip;
  std::string start = "auto";
  std::vector<Index> from;
  std::vector<Index> to;
  Index frames = 10;
  PathOptions options;
  arguments.required("space", folder, "A space folder");
  arguments.optional("--pairs", pairs_file, "The ends of the paths, (n, 2, d)");
  arguments.optional("--from", from, "In place of --pairs: the code to start at, counted from 0; or a list, as in 4,7");
  arguments.optional("--to", to, "The code to end at, or a list");
  arguments.optional("-o,--output", output, "Where to write the paths, (n, points, d)");
  arguments.optional("--strip", strip, "A PNG picture to write: decoded frames at equal steps, one row a path");
  arguments.optional("--frames", frames, "Frames for each path");
  arguments.optional("--tolerance", options.tolerance, "The error allowed, as a share of the length");
  arguments.optional("--time-limit", options.time_limit, "Seconds after which the best paths so far are returned");
  arguments.choice("--start", start, {"auto", "roadmap", "straight"}, "Where the search starts");
  arguments.parse("space --pairs pairs.npy -o curves.npy");

  if (pairs_file.empty() == (from.empty() && to.empty()) || from.size() != to.size()) {
    throw InputError("give either --pairs, or --from and --to with as many codes each");
  }
  if (frames < 2 || frames > 1000) throw InputError("--frames is {}; choose from 2 to 1000", frames);
  if (!output.empty()) io::require_array_output(output);
  const Space space = Space::load(folder);
  const Pairs pairs = from.empty()
                          ? read_pairs(pairs_file, space.dim())
                          : Pairs{pick_codes(space.codes(), from, "--from"), pick_codes(space.codes(), to, "--to")};
  const io::FrameLayout layout =
      strip.empty() ? io::FrameLayout() : strip_layout(space, strip, pairs.from.rows(), frames);

  ProgressBar bar("paths");
  options.progress = bar.callback();
  options.start = start == "auto" ? Start::automatic : start == "roadmap" ? Start::roadmap : Start::straight;
  const std::vector<Path> paths = PathFinder(space.metric(), space.codes()).paths(pairs.from, pairs.to, options);

  if (!output.empty()) io::write_array(output, stack_paths(paths));
  if (!strip.empty()) io::write_strip(strip, space.decode(sample_paths(paths, frames)).values, layout, frames);
  Results results({"pair", "length", "error", "status"});
  for (Index i = 0; i < std::ssize(paths); ++i) results.add({i, paths[i].length, paths[i].error, paths[i].status});
  return results;
}

}  // namespace geodesica::cli
