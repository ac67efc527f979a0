#include "geodesica/report/layout.h"
#include "geodesica/report/movie.h"
#include "geodesica/report/report.h"
#include "python/native/bindings.h"
#include "python/native/results.h"

namespace geodesica::python {

void bind_reports(nb::module_& module) {
  module.def("require_row_for_each_code",
             [](const Matrix& values, Index columns, Index codes, const std::string& name) {
               report::require_row_for_each_code(values, columns, codes, name);
             });
  module.def("place_among", report::place_among);
  module.def("choose_apart", report::choose_apart);
  module.def("require_movie_output", require_movie_output);
  module.def(
      "write_movie",
      [](const io::Path& file, const FloatMatrix& frames, Shape shape, Index steps) {
        shape.insert(shape.begin(), frames.rows());
        const FloatArray films{shape, {frames.data(), frames.data() + frames.size()}};
        io::write_file(file, {movie_gif(films, steps, frames.rows() / steps)});
      },
      Unlocked());

  nb::class_<ReportOptions>(module, "ReportOptions")
      .def("__init__",
           [](ReportOptions* self, const std::string& title, std::uint64_t seed, const Progress& show) {
             new (self) ReportOptions();
             std::tie(self->title, self->seed, self->progress) = std::tuple(title, seed, watched(show));
           })
      .def_rw("starts", &ReportOptions::from)
      .def_rw("ends", &ReportOptions::to)
      .def_rw("classifier", &ReportOptions::classifier)
      .def_rw("color_by", &ReportOptions::color_by)
      .def_rw("color_name", &ReportOptions::color_name)
      .def_rw("embedding", &ReportOptions::embedding)
      .def_rw("predicted", &ReportOptions::predicted)
      .def_rw("thumbnails", &ReportOptions::thumbnails)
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
