#include "geodesica/manifold/curve.h"
#include "geodesica/report/report.h"
#include "geodesica/trajectory/fates.h"
#include "geodesica/trajectory/gaps.h"
#include "geodesica/trajectory/pseudotime.h"
#include "geodesica/trajectory/through_data.h"
#include "python/native/results.h"

namespace geodesica::python {

void bind_trajectories(nb::module_& module) {
  nb::class_<ThroughData>(module, "ThroughData").def(nb::init<M, Matrix>(), nb::keep_alive<1, 2>());
  module.def("gaps_of",
             [](ConstMatrixView codes, X points, X steps) { return gaps_of(codes, packed_paths(points, steps)); });
  module.def("fill_up", [](X nodes, Index count) { return fill_up(nodes, count); });
  module.def("central_code", central_code, Interruptible());
  module.def(
      "pseudotime",
      [](M m, X codes, const std::vector<Index>& roots, O options, bool shortest) {
        return unpack(pseudotime(m, codes, roots, options, shortest));
      },
      Unlocked());
  module.def(
      "fates",
      [](M m, X codes, const std::vector<Index>& roots, const std::vector<std::vector<Index>>& ends, O options) {
        Fates found = fates(m, codes, roots, ends, options);
        return std::tuple(unpack(std::move(found.probabilities)), found.times, found.ends);
      },
      Unlocked());
  module.def("end_names", end_names);
  module.def("find_feature", find_feature);
  module.def("in_order_of_codes", in_order_of_codes);
  module.def("branch_trends", branch_trends, Interruptible());
  nb::class_<BranchTrends>(module, "BranchTrends")
      .def_ro("names", &BranchTrends::names)
      .def("changing", &BranchTrends::changing)
      .def("heat",
           [](const BranchTrends& trends, const std::vector<Index>& features) {
             BranchTrends::Heat heat = trends.heat(features);
             return std::pair(std::move(heat.features), std::move(heat.values));
           })
      .def("branches", [](const BranchTrends& trends) {
        std::vector<std::tuple<std::string, Vector, Matrix, Matrix>> all;
        for (const auto& [name, times, mean, error] : trends.branches)
          all.emplace_back(name, times, mean, BranchTrends::band * error);
        return all;
      });

  nb::class_<Trends>(module, "Trends")
      .def_ro("names", &Trends::names)
      .def_ro("positions", &Trends::positions)
      .def_ro("mean", &Trends::mean)
      .def_ro("low", &Trends::low)
      .def_ro("high", &Trends::high)
      .def_ro("change", &Trends::change)
      .def_ro("peak", &Trends::peak)
      .def_ro("is_decoded", &Trends::is_decoded)
      .def_ro("rows", &Trends::rows)
      .def_ro("row_positions", &Trends::row_positions)
      .def("observed", [](const Trends& trends) { return trends.observed.read(0, trends.observed.rows()); })
      .def("chosen", &Trends::chosen)
      .def("changing", &Trends::changing)
      .def("peaking", &Trends::peaking);
  module.def(
      "find_trends",
      [](const Space& space, X points, X steps, Index frames, const io::Data& data) {
        const io::Dataset rows = data.rows.rows() > 0 ? in_order_of_codes(space, data).rows : data.rows;
        return find_trends(space, packed_paths(points, steps), frames, rows);
      },
      Interruptible());
}

}  // namespace geodesica::python
