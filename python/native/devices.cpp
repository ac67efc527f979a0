// The back end whose graphs the Python package runs in PyTorch.

#include <nanobind/stl/optional.h>

#include <unordered_map>

#include "geodesica/core/deadline.h"
#include "geodesica/core/points.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/latent/backends/remote_chords.h"
#include "geodesica/latent/space_access.h"
#include "geodesica/net/graph/operators.h"
#include "python/native/bindings.h"

namespace geodesica::python {
namespace {

namespace op = net::op;

// Each gives an operator's name and its attributes.
nb::tuple describe(const op::Unary& o) {
  return nb::make_tuple("unary", static_cast<int>(o.activation.function), o.activation.slope);
}
nb::tuple describe(const op::Binary& o) { return nb::make_tuple("binary", static_cast<int>(o.arithmetic)); }
nb::tuple describe(const op::Reshape& /*o*/) { return nb::make_tuple("reshape"); }
nb::tuple describe(const op::Transpose& o) { return nb::make_tuple("transpose", o.order); }
nb::tuple describe(const op::Sum& o) { return nb::make_tuple("sum", o.first, o.end); }
nb::tuple describe(const op::Max& o) { return nb::make_tuple("max", o.first, o.end); }
nb::tuple describe(const op::Broadcast& /*o*/) { return nb::make_tuple("broadcast"); }
nb::tuple describe(const op::Pick& o) { return nb::make_tuple(o.spreads ? "spread" : "pick"); }
nb::tuple describe(const op::Trees& /*op*/) { throw InputError("trees run only on the CPU; leave out the device"); }
nb::tuple describe(const op::Dense& o) { return nb::make_tuple("dense", o.transposed); }
nb::tuple describe(const op::MatMul& o) { return nb::make_tuple("matmul", o.transposed); }
nb::tuple describe(const op::Convolve& o) {
  return nb::make_tuple("convolve", o.transposed, o.window.strides, o.window.dilations, o.window.pads, o.window.groups);
}
nb::tuple describe(const op::Resample& o) {
  Matrix taps(o.taps.size(), 3);
  for (Index i = 0; const net::Tap& tap : o.taps)
    taps.row(i++) << static_cast<double>(tap.to), static_cast<double>(tap.from), tap.weight;
  return nb::make_tuple("resample", o.axis, std::move(taps));
}

/// The nodes as (operator, inputs, shape), each after its inputs; the numbers of the graph's inputs; and those of each
/// stage's outputs. A constant's operator holds a view of its values, which lives as long as the graph.
nb::tuple list_nodes(const StagedGraph& graph) {
  net::Values all = graph.inputs;
  for (const net::Values& stage : graph.stages) all.insert(all.end(), stage.begin(), stage.end());
  std::unordered_map<net::Value, Index> numbers;
  const auto numbers_of = [&](const net::Values& values) {
    Shape list;
    for (const net::Value& value : values) list.push_back(numbers.at(value));
    return list;
  };
  nb::list nodes;
  for (const net::Value& value : net::topological_order(all)) {
    nb::tuple operation = nb::make_tuple("input");
    if (value->op) operation = std::visit([](const auto& o) { return describe(o); }, *value->op);
    if (value->constant) {
      const nb::ndarray<nb::numpy, const float> view(value->fixed(), {static_cast<size_t>(value->size)});
      operation = nb::make_tuple("constant", nb::cast(view, nb::rv_policy::reference));
    }
    nodes.append(nb::make_tuple(operation, numbers_of(value->inputs), value->shape));
    numbers.emplace(value, std::ssize(numbers));
  }
  std::vector<Shape> stages;
  for (const net::Values& stage : graph.stages) stages.push_back(numbers_of(stage));
  return nb::make_tuple(nodes, numbers_of(graph.inputs), stages);
}

class DeviceBackend final : public Backend {
 public:
  using RunRows = std::function<FloatMatrix(std::vector<FloatMatrix>)>;
  using Gradient = std::function<Matrix(Vector)>;
  using RunChords = std::function<std::tuple<Vector, Gradient>(Matrix, IndexMatrix, bool)>;
  /// Each gives a function, and the most rows that it should get at once.
  using MakeRows = std::function<std::tuple<RunRows, Index>(StagedGraph)>;
  using MakeChords = std::function<std::tuple<RunChords, Index>(StagedGraph, std::optional<StagedGraph>)>;

  DeviceBackend(MakeRows make_rows, MakeChords make_chords)
      : make_rows_(std::move(make_rows)), make_chords_(std::move(make_chords)) {}

  [[nodiscard]] Function compile(const net::Graph& graph) const override {
    const auto made = make_rows_({graph.inputs, {graph.outputs}});
    return [graph, made](const std::vector<const float*>& inputs, float* output, Index rows) {
      const auto& [run, block] = made;
      for (Index first = 0; first < rows; first += block) {
        Watchdog::check();
        const Index count = std::min(block, rows - first);
        std::vector<FloatMatrix> arguments;
        for (size_t i = 0; const net::Value& input : graph.inputs)
          arguments.emplace_back(Eigen::Map<const FloatMatrix>(inputs[i++] + first * input->size, count, input->size));
        const Index size = graph.outputs[0]->size;
        Eigen::Map<FloatMatrix>(output + first * size, count, size) = run(std::move(arguments));
      }
    };
  }

  [[nodiscard]] std::unique_ptr<ChordEngine> chords(const Embedding& embedding) const override {
    const auto made = make_chords_(map_stages(embedding), chord_stages(embedding));
    const auto forward = [run = std::get<0>(made)](const Matrix& points, const IndexMatrix& links,
                                                   bool wants_gradient) {
      auto [energies, gradient] = run(points, links, wants_gradient);
      return RemoteChords::Pass{std::move(energies), std::move(gradient)};
    };
    // The embedding's latents are in units that make the codes about 1 in size.
    return std::make_unique<RemoteChords>(forward, std::get<1>(made), 1);
  }

 private:
  MakeRows make_rows_;
  MakeChords make_chords_;
};

/// The energies of a line's segments, the gradient of their sum, and the seconds that both took.
std::tuple<Vector, Matrix, double> measure_line(const Manifold& manifold, const Matrix& nodes) {
  Polyline line{nodes, Vector::Ones(nodes.rows() - 1), true};
  const Deadline stopwatch(0);
  measure_all(dynamic_cast<const MetricManifold&>(manifold).metric(), {&line, 1});
  return {line.energies, line.gradient, -stopwatch.remaining()};
}

}  // namespace

void bind_devices(nb::module_& module) {
  nb::class_<StagedGraph>(module, "Graph").def("nodes", list_nodes);
  module.def("on_device", [](const Space& space, DeviceBackend::MakeRows rows, DeviceBackend::MakeChords chords) {
    return SpaceAccess::on_backend(space, std::make_shared<DeviceBackend>(std::move(rows), std::move(chords)));
  });
  module.def("on_cpu", [](const Space& space) { return SpaceAccess::on_backend(space, cpu_backend()); });
  module.def("measure_line", measure_line, Interruptible());
}

}  // namespace geodesica::python
