#include <set>

#include "cli/commands.h"
#include "cli/data.h"
#include "cli/geometry.h"
#include "cli/points.h"
#include "cli/solver.h"
#include "geodesica/core/points.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/file.h"
#include "geodesica/latent/comparison.h"
#include "geodesica/manifold/curve.h"
#include "geodesica/report/movie.h"
#include "geodesica/report/strip.h"
#include "geodesica/workflows/paths.h"

namespace geodesica::cli {
namespace {

/// Past this many classes, only those that lead somewhere on the way are listed.
constexpr Index max_classes = 20;

void note_outcomes(const std::vector<Matrix>& frames, const std::vector<std::string>& names, Geometry& geometry) {
  if (geometry.is_closed_form()) return;
  const std::vector<latent::Outcome> outcomes = latent::compare_frames(geometry.space(), geometry.metric(), frames);
  for (size_t k = 0; k < outcomes.size(); ++k) fmt::print(stderr, "{:<13} {}\n", names[k] + ":", outcomes[k].text());
}

void require_strip_output(const Space& space, const std::string& file, Index frames) {
  io::require_parent_folder(file);
  if (io::extension(file) != ".png") throw InputError("{}: a strip is a PNG picture; end the name with .png", file);
  with_place("--strip", [&] { require_strip(space, frames); });
}

/// Each entry is a file of points, or a list of code indices.
Matrix read_waypoints(const std::vector<std::string>& entries, Geometry& geometry) {
  Matrix points(0, geometry.manifold().coordinates());
  for (const std::string& entry : entries) {
    if (entry.find_first_not_of("-0123456789, ") != std::string::npos) {
      points = stack_rows(points, geometry.points(entry));
      continue;
    }
    io::Record record;
    io::RecordReader(entry, ',').next(record);
    for (const std::string& cell : record.cells) {
      const auto index = static_cast<Index>(std::min(io::parse_number(cell).value_or(-1), 1e15));
      points = stack_rows(points, pick_codes(geometry.codes(), {index}, "--via"));
    }
  }
  return points;
}

Matrix straight_frames(const Pairs& pairs, Index frames) {
  Matrix points(pairs.from.rows() * frames, pairs.from.cols());
  for (Index i = 0; i < pairs.from.rows(); ++i)
    points.middleRows(i * frames, frames) = straight_line(pairs.from.row(i), pairs.to.row(i), frames - 1);
  return points;
}

/// Each entry holds `frames` points for every pair. The result holds all entries' frames for the first pair, and so on.
Matrix interleave(const std::vector<Matrix>& entries, Index frames) {
  Matrix points(entries[0].rows() * std::ssize(entries), entries[0].cols());
  for (Index row = 0; row < points.rows() / frames; ++row) {
    points.middleRows(row * frames, frames) =
        entries[row % entries.size()].middleRows(row / std::ssize(entries) * frames, frames);
  }
  return points;
}

/// The columns of a path, then the `others`, and last its details.
std::vector<std::string> path_columns(bool details, const std::vector<std::string>& others = {}) {
  std::vector<std::string> columns{"pair", "length", "error", "status"};
  columns.insert(columns.end(), others.begin(), others.end());
  if (details) columns.insert(columns.end(), {"route", "starts", "segments", "passes", "tether_share", "ending"});
  return columns;
}

std::vector<Results::Cell> path_cells(Index pair, const Path& path, bool details,
                                      const std::vector<Results::Cell>& others = {}) {
  std::vector<Results::Cell> cells{pair, path.length, path.error, path.status};
  cells.insert(cells.end(), others.begin(), others.end());
  if (const PathDetails& how = path.details; details) {
    cells.insert(cells.end(), {std::string(to_string(how.route)), how.starts, path.steps.size(), how.passes,
                               how.tether_share, std::string(to_string(how.ending))});
  }
  return cells;
}

Results list_lengths(const std::vector<Path>& paths, bool details) {
  Results results(path_columns(details));
  for (Index i = 0; i < std::ssize(paths); ++i) results.add(path_cells(i, paths[i], details));
  return results;
}

Results list_probabilities(const std::vector<Path>& paths, bool details, const Matrix& on_path, const Matrix& on_line,
                           Index frames) {
  Results results(path_columns(details, {"frame", "class", "path", "straight"}));
  for (Index i = 0; i < std::ssize(paths); ++i) {
    std::set<Index> classes;
    for (Index c = 0; c < on_path.cols() && on_path.cols() <= max_classes; ++c) classes.insert(c);
    for (Index row = i * frames, leader = 0; row < (i + 1) * frames; ++row) {
      for (const Matrix* probabilities : {&on_path, &on_line}) {
        probabilities->row(row).maxCoeff(&leader);
        classes.insert(leader);
      }
    }
    for (Index frame = 0; frame < frames; ++frame) {
      const Index row = i * frames + frame;
      for (const Index c : classes)
        results.add(path_cells(i, paths[i], details, {frame, c, on_path(row, c), on_line(row, c)}));
    }
  }
  return results;
}

}  // namespace

Results run_path(Arguments& arguments) {
  Geometry geometry(arguments);
  const PairOptions pair_options(arguments);
  Solver solver(arguments, geometry, "paths");
  std::string output;
  std::string strip;
  std::string movie;
  std::string classifier;
  std::string initial;
  std::vector<std::string> via;
  Index frames = 10;
  bool compare = false;
  bool details = false;
  bool through_data = false;
  arguments.optional("--through-data", through_data, "Follow the codes, in place of the shortest path");
  arguments.optional("--via", via, "Waypoints for every path: code indices, as in 4,7, or a file of points");
  arguments.optional("--initial", initial, "Curves to start from, as -o writes them; or one for all, (points, d)");
  arguments.optional("--details", details, "Print how each path came about, in further columns");
  arguments.output("-o,--output", output, "Where to write the paths, (n, points, d)");
  arguments.output("--strip", strip, "A PNG picture to write: decoded frames at equal steps, one row a path");
  arguments.output("--movie", movie, "A GIF to write: the same frames as a film, with the paths side by side");
  arguments.optional(
      "--compare", compare,
      "Compare each path with the straight line and the plain shortest path, also in the strip or the movie");
  arguments.optional("--classify", classifier, "An ONNX classifier to run on the frames, and on the straight line's");
  arguments.optional("--frames", frames, "Frames for each path");
  arguments.parse("space --pairs pairs.npy --avoid 2 -o curves.npy");

  if (frames < 2 || frames > 1000) throw InputError("--frames is {}; choose from 2 to 1000", frames);
  if (!output.empty()) io::require_array_output(output);
  const Manifold& manifold = geometry.manifold();
  const Pairs pairs = pair_options.read(geometry.codes(), manifold.coordinates());
  PathJob job{pairs.from, pairs.to, read_waypoints(via, geometry)};
  if (!initial.empty()) job.initial = read_curves(initial, pairs.from.rows(), manifold);
  const Index pictures = pairs.from.rows() * frames * (compare ? 3 : 1);
  const bool draws = !strip.empty() || !movie.empty();
  if (!strip.empty()) require_strip_output(geometry.space(), strip, pictures);
  if (!movie.empty()) {
    require_movie_output(movie);
    with_place("--movie", [&] { require_strip(geometry.space(), pictures); });
  }
  Matrix on_line;
  if (!classifier.empty()) {
    const Watchdog::Scope unwatched;
    Diagnostics remarks;
    on_line = geometry.space().classify(classifier, straight_frames(pairs, frames), &remarks);
    print_notes("", remarks);
  }
  const std::shared_ptr<const Manifold> unsteered = geometry.is_steered() ? geometry.space().manifold() : nullptr;
  // The plain paths go first, with half of the time: they are the quicker ones, and leave the rest to the others.
  std::vector<Path> plain;
  if (compare && unsteered) {
    const Watchdog half(Watchdog::remaining() / 2);
    plain = unsteered->paths(pairs.from, pairs.to, solver.options());
  }
  std::optional<ThroughData> routes;
  if (through_data) job.through_data = &routes.emplace(manifold, geometry.codes());
  job.plain = unsteered.get();
  job.solver = solver.options();
  const auto [paths, notes] = find_paths(manifold, geometry.codes(), job);
  print_notes("", notes);

  const Watchdog::Scope unwatched;  // The frames that were asked for are decoded in any case.

  if (!output.empty()) io::write_array(output, stack_paths(paths));
  std::vector<Matrix> rows;
  std::vector<std::string> names;
  if (compare) {
    rows = {straight_frames(pairs, frames)};
    names = {"straight"};
    if (unsteered) {
      rows.push_back(unsteered->frames(plain, frames));
      names.emplace_back("shortest");
    }
    names.emplace_back(geometry.is_steered() ? "steered" : through_data ? "through data" : "shortest");
  }
  if (draws || compare || !classifier.empty()) rows.push_back(manifold.frames(paths, frames));
  if (compare) note_outcomes(rows, names, geometry);
  if (!strip.empty()) io::write_file(strip, {strip_png(geometry.space(), interleave(rows, frames), frames, names)});
  if (!movie.empty()) {
    const FloatArray films = geometry.space().decode(interleave(rows, rows[0].rows()));
    io::write_file(movie, {movie_gif(films, frames, pairs.from.rows())});
  }
  Results results =
      classifier.empty()
          ? list_lengths(paths, details)
          : list_probabilities(paths, details, geometry.space().classify(classifier, rows.back()), on_line, frames);
  for (Index i = 0; i < std::ssize(plain); ++i) {
    if (plain[i].status != Status::converged)
      results.flag(fmt::format("the plain path of pair {} ended with {}", i, to_string(plain[i].status)));
  }
  return results;
}

}  // namespace geodesica::cli
