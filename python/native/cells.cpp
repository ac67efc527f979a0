#include "geodesica/io/annotated.h"
#include "geodesica/latent/space.h"
#include "geodesica/models/depth.h"
#include "geodesica/workflows/fitting.h"
#include "python/native/bindings.h"

namespace geodesica::python {
namespace {

using Names = std::vector<std::string>;

/// `parts` holds the shape, the genes, their marks, and a function that yields the rows in blocks.
io::Layer layer_of(const nb::tuple& parts) {
  const auto visit = [blocks = nb::object(parts[3])](const io::EntrySink& take) {
    for (Index first = 0; const nb::handle block : blocks()) {
      const io::Dataset& rows = nb::cast<const io::Data&>(block).rows;
      io::visit_entries(rows, [&](Index row, Index gene, double value) { take(first + row, gene, value); });
      first += rows.rows();
    }
  };
  return {nb::cast<Shape>(parts[0]), visit, nb::cast<Names>(parts[1]), nb::cast<std::vector<bool>>(parts[2])};
}

/// `source` is a `_anndata.Source`. Its methods are called all along, so the interpreter stays locked.
io::Data cell_data(const nb::object& source, const io::TableColumns& columns, const std::string& layer,
                   const Names& covariates, Index genes, io::CellOptions reading) {
  const io::Annotated annotated{
      nb::cast<Names>(source.attr("layers")),
      [&](const std::string& name) { return layer_of(nb::cast<nb::tuple>(source.attr("layer")(name))); },
      nb::cast<Names>(source.attr("cells")),
      nb::cast<Names>(source.attr("columns")),
      [&](const std::string& name) { return nb::cast<io::Table>(source.attr("column")(name)).columns.at(0); },
      nb::cast<Names>(source.attr("marked"))};
  std::tie(reading.layer, reading.covariates, reading.genes) = std::tie(layer, covariates, genes);
  return io::annotated_data(annotated, {.columns = columns}, reading);
}

}  // namespace

void bind_cells(nb::module_& module) {
  nb::class_<io::Covariate>(module, "Covariate").def(nb::init<std::string, Names, double, double>());
  nb::class_<io::CellOptions>(module, "CellReading")
      .def_static("of_space", models::reading_for)
      .def_static("of_counts",
                  [](const std::vector<io::Covariate>& covariates) {
                    return io::CellOptions{.values = io::CellOptions::Values::as_counts, .expected = {"", covariates}};
                  })
      .def_static("of_any", [] { return io::CellOptions{.values = io::CellOptions::Values::any}; })
      .def_static("of_fit", [](const FitJob& job) {
        return io::CellOptions{.values = models::values_for(job.named(), job.likelihood.has_value())};
      });
  module.def("layer_name", io::layer_name);
  module.def("cell_data", cell_data);
  module.def("is_empty", [](const io::Data& cells) { return cells.rows.bytes().empty(); });
  module.def("median_depth", [](const io::Data& cells) { return models::median_depth(cells.depths); });
  module.def("names_of", [](const Space& space) { return space.parts().names; });
  module.def("depth_of", [](const Space& space) { return space.parts().depth; });
  module.def("with_cells", [](const Space& space, const io::Data& cells, double depth, const nb::bytes& encoder) {
    SpaceParts parts = space.parts();
    parts.source = cells.source;
    parts.kind = DataKind::counts;
    parts.depth = depth;
    parts.encoder.assign(encoder.c_str(), encoder.size());
    models::attach_cells(parts, cells);
    return Space(std::move(parts));
  });
}

}  // namespace geodesica::python
