#include "geodesica/report/report.h"
#include "python/native/bindings.h"
#include "python/native/results.h"

namespace geodesica::python {

void bind_reports(nb::module_& module) {
  nb::class_<ReportOptions>(module, "ReportOptions")
      .def("__init__",
           [](ReportOptions* self, const std::string& title, std::uint64_t seed, const Progress& show) {
             new (self) ReportOptions();
             std::tie(self->title, self->seed, self->progress) = std::tuple(title, seed, watched(show));
           })
      .def_rw("starts", &ReportOptions::from)
      .def_rw("ends", &ReportOptions::to)
      .def_rw("classifier", &ReportOptions::classifier)
      .def("set_layers", [](ReportOptions& options, const std::vector<std::string>& names) { options.layers = names; });

  nb::class_<Report>(module, "Report")
      .def_static("of_space", &Report::of_space, Unlocked())
      .def_static("of_hierarchy", &Report::of_hierarchy, Unlocked())
      .def_static("of_flow", &Report::of_flow, Unlocked())
      .def_static("of_classifier", &Report::of_classifier, Unlocked())
      .def_static("of_trends", &Report::of_trends, Unlocked())
      .def("html", &Report::html)
      .def("figures", &Report::figures)
      .def("svg", &Report::svg)
      .def("png",
           [](const Report& report, const std::string& figure) {
             const std::string bytes = report.png(figure);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("save", &Report::save, Unlocked())
      .def("status", [](const Report& report) {
        std::vector<Status> status;
        for (const auto& result : report.results()) status.push_back(result.second);
        return codes_of(status);
      });
}

}  // namespace geodesica::python
