#include "geodesica/core/spelling.h"
#include "geodesica/flows/inference.h"
#include "geodesica/flows/parts.h"
#include "geodesica/io/data_file.h"
#include "python/native/bindings.h"
#include "python/native/results.h"
#include "python/native/training.h"

namespace geodesica::python {
namespace {

auto fit_density(const io::Data& x, const io::Data& given, const Matrix& bounds, const std::string& summary,
                 const std::string& model, const std::string& architecture, Index blocks, Index hidden,
                 const std::string& missing, bool keep_data, X observation, const Shape& observation_shape,
                 const TrainingOptions& training) {
  const auto kind = static_cast<FlowKind>(find_name(model, flow_kind_names(), "model"));
  const auto layers = static_cast<FlowLayers>(find_name(architecture, flow_layer_names(), "architecture"));
  const auto observed = static_cast<Summary>(find_name(summary, summary_names(), "summary"));
  const FlowFit fit = fit_flow(x.rows, given.rows,
                               {kind, layers, blocks, hidden, observed, bounds, training, x.schema, given.schema,
                                static_cast<Missing>(find_name(missing, missing_names(), "missing")),
                                to_array(observation, observation_shape), keep_data});
  return std::tuple(fit.flow, figures_of(fit.training), fit.dropped);
}

}  // namespace

void bind_flows(nb::module_& module) {
  using F = const Flow&;
  nb::class_<Flow>(module, "Flow")
      .def_static("fit", fit_density, Unlocked())
      .def_static("load", &Flow::load, Unlocked())
      .def("save", &Flow::save, Unlocked())
      .def_prop_ro("shape", &Flow::shape)
      .def_prop_ro("schema", &Flow::schema)
      .def_prop_ro("given_schema", &Flow::given_schema)
      .def_prop_ro("kept_start", [](F flow) { return flows::Access::parts(flow).kept_start; })
      .def_prop_ro("given_size", &Flow::given_size)
      .def(
          "log_prob", [](F flow, X x, X given, std::uint64_t seed) { return unpack(flow.log_prob(x, given, seed)); },
          Unlocked())
      .def("encode", &Flow::encode, Unlocked())
      .def(
          "decode", [](F flow, X z, X given) { return unpack(flow.decode(z, given)); }, Unlocked())
      .def(
          "sample",
          [](F flow, Index count, X given, std::uint64_t seed) { return unpack(flow.sample(count, given, seed)); },
          Unlocked())
      .def_prop_ro("observation", [](F flow) { return Matrix(flow.observation()); })
      .def("observations", [](F flow, X rows, const Shape& shape) { return flow.observations(to_array(rows, shape)); })
      .def("doubt", &Flow::doubt, Unlocked())
      .def(
          "probabilities",
          [](F flow, X given, std::uint64_t seed) {
            std::vector<std::tuple<Index, RowVector, Matrix>> all;
            for (const auto& [column, values, masses] : flow.probabilities(given, seed))
              all.emplace_back(column, values, masses);
            return all;
          },
          Unlocked())
      .def(
          "check_predictions",
          [](F flow, X observation, X predicted) {
            const PredictiveCheck check = check_predictions(flow, observation, predicted);
            return std::tuple(check.names, check.observed, check.predicted, check.p_values);
          },
          Unlocked())
      .def("export_decoder", &Flow::export_decoder, Unlocked())
      .def(
          "calibrate",
          [](F flow, X x, X given, X near, std::uint64_t seed, const Progress& show) {
            return near.size() > 0 ? calibrate_near(flow, near, x, given, seed, watched(show))
                                   : calibrate(flow, x, given, seed, watched(show));
          },
          Unlocked());

  nb::class_<Calibration>(module, "Calibration")
      .def_ro("ranks", &Calibration::ranks)
      .def_prop_ro("status", [](const Calibration& calibration) { return static_cast<int>(calibration.status); })
      .def("coverage", &Calibration::coverage)
      .def("least_coverage", &Calibration::least_coverage)
      .def("histogram", &Calibration::histogram)
      .def("p_values", &Calibration::p_values);
  module.def(
      "rejection_abc",
      [](X x, X given, const RowVector& observation, Index count) {
        return rejection_abc(x, given, observation, count).points;
      },
      Unlocked());
}

}  // namespace geodesica::python
