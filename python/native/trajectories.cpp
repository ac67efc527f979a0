#include "geodesica/manifold/curve.h"
#include "geodesica/report/report.h"
#include "geodesica/trajectory/gaps.h"
#include "geodesica/trajectory/pseudotime.h"
#include "geodesica/trajectory/through_data.h"
#include "python/native/results.h"

namespace geodesica::python {

void bind_trajectories(nb::module_& module) {
  nb::class_<ThroughData>(module, "ThroughData")
      .def(nb::init<M, Matrix>(), nb::keep_alive<1, 2>())
      .def(
          "paths",
          [](const ThroughData& data, X from, X via, X to, O options) {
            return unpack_paths(data.paths(from, via, to, options), from.cols());
          },
          Unlocked());
  module.def("gaps_of",
             [](ConstMatrixView codes, X points, X steps) { return gaps_of(codes, packed_paths(points, steps)); });
  module.def("gap_note",
             [](ConstMatrixView codes, X points, X steps) { return gap_note(codes, packed_paths(points, steps)); });
  module.def("fill_up", [](X nodes, Index count) { return fill_up(nodes, count); });
  module.def("central_code", central_code, Interruptible());
  module.def("late_codes", late_codes, Interruptible());
  module.def(
      "pseudotime",
      [](M m, X codes, const std::vector<Index>& roots, O options) {
        return unpack(pseudotime(m, codes, roots, options));
      },
      Unlocked());

  nb::class_<Trends>(module, "Trends")
      .def_ro("names", &Trends::names)
      .def_ro("positions", &Trends::positions)
      .def_ro("mean", &Trends::mean)
      .def_ro("low", &Trends::low)
      .def_ro("high", &Trends::high)
      .def_ro("change", &Trends::change)
      .def_ro("peak", &Trends::peak)
      .def_ro("rows", &Trends::rows)
      .def_ro("row_positions", &Trends::row_positions)
      .def("observed", [](const Trends& trends) { return trends.observed.read(0, trends.observed.rows()); })
      .def("find", &Trends::find)
      .def("changing", &Trends::changing)
      .def("peaking", &Trends::peaking);
  module.def(
      "find_trends",
      [](const Space& space, X points, X steps, Index frames, const io::Data& data) {
        if (data.rows.rows() > 0) require_same_rows(space, data);
        return find_trends(space, packed_paths(points, steps), frames, data.rows);
      },
      Interruptible());
}

}  // namespace geodesica::python
