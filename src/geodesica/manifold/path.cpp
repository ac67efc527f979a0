#include "geodesica/manifold/path.h"

#include <algorithm>
#include <array>

#include "geodesica/manifold/curve.h"

namespace geodesica {

std::string_view to_string(PathDetails::Route route) {
  constexpr std::array names{"formula", "straight", "grid",     "table",       "codes",
                             "arch",    "initial",  "tangents", "through_data"};
  return names.at(static_cast<size_t>(route));
}

std::string_view to_string(PathDetails::Ending ending) {
  constexpr std::array names{"tolerance", "budget", "resolution", "time", "undefined", "blocked"};
  return names.at(static_cast<size_t>(ending));
}

PathDetails::Ending ending_of(Status status) {
  using enum PathDetails::Ending;
  switch (status) {
    case Status::converged: return tolerance;
    case Status::iteration_limit: return resolution;
    case Status::time_limit: return time;
    case Status::not_found: return blocked;
    default: return undefined;
  }
}

Path undefined_path(const Matrix& points, Status status) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  return {points, Vector::Constant(points.rows() - 1, nan), nan, nan, status, 0, {.ending = ending_of(status)}};
}

Path reverse(Path path) {
  path.points.colwise().reverseInPlace();
  path.steps.reverseInPlace();
  return path;
}

Array stack_paths(std::span<const Path> paths) {
  if (paths.empty()) return {{0, 0, 0}, {}};
  Index count = 0;
  for (const Path& path : paths) count = std::max(count, path.points.rows());
  Array array{{std::ssize(paths), count, paths[0].points.cols()}, {}};
  array.values.reserve(element_count(array.shape));
  for (const Path& path : paths) {
    const Matrix filled = fill_up(path.points, count);
    array.values.insert(array.values.end(), filled.data(), filled.data() + filled.size());
  }
  return array;
}

RowVector filled_steps(const Path& path, Index count) {
  Vector marks = Vector::Zero(path.steps.size() + 1);
  for (Index i = 0; i < path.steps.size(); ++i) marks[i + 1] = marks[i] + path.steps[i];
  return differences(fill_up(marks, count)).transpose();
}

Matrix sample_paths(std::span<const Path> paths, Index count) {
  Matrix points(std::ssize(paths) * count, paths.empty() ? 0 : paths[0].points.cols());
  for (Index i = 0; i < std::ssize(paths); ++i) {
    points.middleRows(i * count, count) = equal_steps(paths[i].points, paths[i].steps, count - 1);
  }
  return points;
}

}  // namespace geodesica
