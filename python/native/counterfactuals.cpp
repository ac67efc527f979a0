#include <nanobind/stl/string_view.h>

#include "geodesica/ambient/scores.h"
#include "geodesica/counterfactual/ask.h"
#include "geodesica/counterfactual/fairness.h"
#include "geodesica/io/table_data.h"
#include "geodesica/report/report.h"
#include "python/native/results.h"

namespace geodesica::python {
namespace {

/// Keeps a native function from being taken for a Python one.
struct HeldDecision {
  Decision decide;
};

using ColumnNames = std::vector<std::string>;
using RangeTuples = std::vector<std::tuple<std::string, double, double, ColumnNames>>;
using Sources = Eigen::Vector<Index, Eigen::Dynamic>;

using PythonScores = std::function<Vector(Matrix, Sources)>;

auto scores_of(const PythonScores& function) {
  return [function](const Matrix& rows, const std::vector<Index>& sources) {
    return function(rows, Eigen::Map<const Sources>(sources.data(), rows.rows()));
  };
}

void bind_decisions(nb::module_& module) {
  nb::class_<HeldDecision>(module, "Decision")
      .def_static("of_file", [](const Space& space, const io::Path& file,
                                const std::string& target) { return HeldDecision{decision_of(space, file, target)}; })
      .def_static("of_classifier",
                  [](const Space& space, const Classifier& classifier, const std::string& target) {
                    return HeldDecision{decision_of(space, classifier, target)};
                  })
      .def_static("of_function", [](const PythonScores& probability) { return HeldDecision{scores_of(probability)}; })
      .def("set_verdict",
           [](HeldDecision& held, const PythonScores& verdict) { held.decide.accepts = scores_of(verdict); })
      .def_prop_ro("notes", [](const HeldDecision& held) { return held.decide.notes; })
      .def("after_decoding", [](const HeldDecision& held, const Space& space) {
        return HeldDecision{after_decoding(space, held.decide)};
      });
  module.def("score_probes", ambient::score_probes);
  module.def("are_probabilities", ambient::are_probabilities);
  module.def("note_on_scores", ambient::note_on_scores);
  module.def("holds_table", holds_table);
  module.def("table_schema", counterfactual::schema_of_table);
  module.def("network_values", counterfactual::network_values);
  module.def("table_cells", [](const io::Table& table, const io::TableColumns& wanted) {
    io::CellTable read = io::table_cells(table, wanted);
    return std::tuple(std::move(read.cells), std::move(read.columns), std::move(read.faults));
  });
}

}  // namespace

void bind_counterfactuals(nb::module_& module) {
  bind_decisions(module);
  nb::class_<CounterfactualOptions>(module, "CounterfactualOptions")
      .def("__init__", [](CounterfactualOptions* self, double probability, const SolverOptions& solver, Index frames,
                          const ColumnNames& fixed, const ColumnNames& rising, const ColumnNames& falling,
                          const RangeTuples& ranges, Index count, bool ignore_laws) {
        new (self) CounterfactualOptions{probability, solver, fixed, rising, falling, {}, count, ignore_laws, frames};
        for (const auto& [column, low, high, categories] : ranges)
          self->ranges.push_back({column, low, high, categories});
      });
  using Answer = Counterfactual;
  nb::class_<Answer>(module, "Counterfactual")
      .def_prop_ro("outcome", &Answer::outcome)
      .def_ro("row", &Answer::row)
      .def_ro("fault", &Answer::fault)
      .def_ro("steps", &Answer::steps)
      .def_ro("probabilities", &Answer::probabilities)
      .def_ro("distance", &Answer::distance)
      .def_ro("changes", &Answer::changes)
      .def_ro("broken_laws", &Answer::broken_laws)
      .def("path", [](const Answer& answer) {
        return std::tuple(answer.path.points, answer.path.error, answer.path.steps, answer.path.reach,
                          unpack_details({&answer.path, 1}));
      });
  module.def(
      "counterfactuals",
      [](const Space& space, const AmbientMetric& metric, const Matrix& rows, const HeldDecision& held,
         const CounterfactualOptions& options) { return counterfactuals(space, metric, rows, held.decide, options); },
      Unlocked());
  module.def(
      "paths_to_class",
      [](const Manifold& manifold, const Matrix& codes, const Matrix& from, const HeldDecision& held,
         const CounterfactualOptions& options) {
        return paths_to_class(dynamic_cast<const MetricManifold&>(manifold), codes, from, held.decide, options);
      },
      Unlocked());
  module.def("counterfactual_report", &Report::of_counterfactuals, Unlocked());
  module.def(
      "unequal_pairs",
      [](const Space& space, const AmbientMetric& metric, const Matrix& rows, const HeldDecision& held,
         const ColumnNames& names, Index neighbors, Index top, const SolverOptions& solver) {
        const std::vector<UnequalPair> pairs =
            unequal_pairs(space, metric, rows, held.decide, {names, neighbors, top, solver});
        IndexMatrix ends(pairs.size(), 2);
        Matrix figures(pairs.size(), 4);
        std::vector<Status> status;
        for (Index i = 0; const UnequalPair& pair : pairs) {
          ends.row(i) << pair.first, pair.second;
          figures.row(i++) << pair.distance, pair.first_probability, pair.second_probability, pair.swapped_probability;
          status.push_back(pair.status);
        }
        return std::tuple(ends, figures, codes_of(status));
      },
      Unlocked());
}

}  // namespace geodesica::python
