#include "geodesica/core/points.h"
#include "geodesica/core/spelling.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/geodesic/tensor_field.h"
#include "geodesica/manifold/closed_form.h"
#include "python/native/results.h"

namespace geodesica::python {

DetailArrays unpack_details(std::span<const Path> found) {
  const auto count = std::ssize(found);
  DetailArrays arrays{{}, Counts(count), Counts(count), Counts(count), Vector(count), {}};
  auto& [routes, starts, segments, passes, shares, endings] = arrays;
  for (Index i = 0; const Path& path : found) {
    routes.emplace_back(to_string(path.details.route));
    starts[i] = path.details.starts;
    segments[i] = path.steps.size();
    passes[i] = path.details.passes;
    shares[i++] = path.details.tether_share;
    endings.emplace_back(to_string(path.details.ending));
  }
  return arrays;
}

PathArrays unpack_paths(const std::vector<Path>& found, Index coordinates) {
  const auto count = std::ssize(found);
  Scalars lengths{Vector(count), Vector(count)};
  Vector reaches(count);
  for (Index i = 0; const Path& path : found) {
    reaches[i] = path.reach;
    lengths.values[i] = path.length;
    lengths.errors[i++] = path.error;
    lengths.status.push_back(path.status);
  }
  Matrix points = to_matrix(stack_paths(found));
  Matrix steps = Matrix::Zero(count, std::max<Index>(points.cols() / coordinates - 1, 0));
  for (Index i = 0; i < count; ++i) steps.row(i) = filled_steps(found[i], steps.cols() + 1);
  return std::tuple(std::move(points), std::move(steps), unpack(std::move(lengths)), std::move(reaches),
                    unpack_details(found));
}

std::vector<Path> packed_paths(const Matrix& points, const Matrix& steps) {
  std::vector<Path> paths;
  for (Index i = 0; i < points.rows(); ++i) {
    paths.push_back({points.row(i).reshaped<Eigen::RowMajor>(steps.cols() + 1, points.cols() / (steps.cols() + 1)),
                     steps.row(i).transpose(), steps.row(i).sum()});
  }
  return paths;
}

void bind_manifolds(nb::module_& module) {
  nb::class_<SolverOptions>(module, "Options")
      .def("__init__", [](SolverOptions* self, double tolerance, double time_limit, const std::string& start,
                          const Progress& show) {
        new (self) SolverOptions{tolerance, time_limit,
                                 static_cast<Start>(find_name(start, {"auto", "roadmap", "straight"}, "start")),
                                 watched(show)};
      });

  nb::class_<Manifold>(module, "Manifold")
      .def_prop_ro("dim", &Manifold::dim)
      .def_prop_ro("coordinates", &Manifold::coordinates)
      .def("require", [](M m, X points, const std::string& name) { m.require(points, name); })
      .def(
          "tensors", [](M m, X points) { return m.tensors(points); }, Interruptible())
      .def(
          "inner", [](M m, X points, X u, X v) { return m.inner(points, u, v); }, Interruptible())
      .def(
          "log_volume", [](M m, X points) { return m.log_volume(points); }, Interruptible())
      .def(
          "frames",
          [](M m, X points, X steps, Index count) {
            require_sample_count(count, std::max<Index>(points.size() / (steps.cols() + 1), 1));
            return m.frames(packed_paths(points, steps), count);
          },
          Interruptible())
      .def(
          "distance", [](M m, X from, X to, O options) { return unpack(m.distance(from, to, options)); }, Unlocked())
      .def(
          "exp", [](M m, X points, X vectors, O options) { return unpack(m.exp(points, vectors, options)); },
          Unlocked())
      .def(
          "log", [](M m, X from, X to, O options) { return unpack(m.log(from, to, options)); }, Unlocked())
      .def(
          "transport",
          [](M m, X from, X to, X vectors, O options) { return unpack(m.transport(from, to, vectors, options)); },
          Unlocked())
      .def(
          "curvature", [](M m, X points, O options) { return unpack(m.curvature(points, options)); }, Unlocked())
      .def(
          "neighbors",
          [](M m, X points, Index count, O options) {
            NeighborGraph graph = m.neighbors(points, count, options);
            return std::tuple(std::move(graph.indices), std::move(graph.distances), std::move(graph.errors),
                              codes_of(graph.status));
          },
          Unlocked());

  module.def("closed_form", [](const std::string& name) { return closed_form_space(name); });
  module.def("tensor_field",
             [](Index dim, const std::function<Matrix(Matrix)>& tensors,
                const Matrix& codes) -> std::shared_ptr<const Manifold> {
               return std::make_shared<MetricManifold>(
                   std::make_shared<TensorField>(dim, [tensors](ConstMatrixView points) { return tensors(points); }),
                   codes);
             });
}

}  // namespace geodesica::python
