#include <nanobind/stl/optional.h>

#include "geodesica/io/dates.h"
#include "geodesica/io/table_data.h"
#include "geodesica/io/text.h"
#include "python/native/bindings.h"

namespace geodesica::python {
namespace {

using Texts = std::vector<std::string>;

/// Each column is a list of texts, or an array of float64.
io::Table make_table(const Texts& names, const nb::list& columns, const std::vector<bool>& categorical) {
  io::Table table{.named = !names.empty()};
  for (const nb::handle column : columns) {
    const Index position = std::ssize(table.columns) + 1;
    const std::string name = table.named ? io::normalized(names.at(position - 1)) : "";
    if (nb::isinstance<nb::list>(column)) {
      io::Cells& cells = table.columns.emplace_back(name, position);
      cells.marks_missing = position <= std::ssize(categorical) && categorical[position - 1];
      for (const std::string& text : nb::cast<Texts>(column)) cells.add(text);
    } else {
      const auto numbers = nb::cast<nb::ndarray<const double, nb::c_contig, nb::device::cpu>>(column);
      table.columns.emplace_back(name, position, std::vector(numbers.data(), numbers.data() + numbers.size()));
    }
  }
  return table;
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<io::Schema>(module, "Schema")
      .def(nb::init<>())
      .def("names", &io::Schema::names)
      .def("has_categories", &io::Schema::has_categories)
      .def("cells_of", [](const io::Schema& schema, X values) { return schema.cells_of(values); })
      .def_prop_ro("is_far", [](const io::Schema& schema) { return schema.origin.size() > 0; })
      .def("calendars",
           [](const io::Schema& schema) {
             std::vector<int> all;
             for (const io::Column& column : schema.columns) all.push_back(static_cast<int>(column.calendar));
             return all;
           })
      .def("categories", [](const io::Schema& schema) {
        std::vector<Texts> all;
        for (const io::Column& column : schema.columns) all.push_back(column.categories);
        return all;
      });
  module.def("date_text",
             [](double days, int calendar) { return io::date_text(days, static_cast<io::Calendar>(calendar)); });
  nb::class_<io::TableColumns>(module, "Columns")
      .def(
          "__init__",
          [](io::TableColumns* self, const std::string& label, bool allows_missing, const Texts& ignored,
             const Texts& kept, const Texts& categorical, const io::Schema& expected, std::optional<bool> header,
             const std::string& decimal_mark, bool as_cells, const std::string& encoding,
             const std::optional<Texts>& missing) {
            new (self) io::TableColumns{label,  ignored,         allows_missing, kept,     categorical, expected,
                                        header, decimal_mark[0], as_cells,       encoding, false,       missing};
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
          nb::arg(), nb::arg().none());
  nb::class_<io::Table>(module, "Table")
      .def(
          "__init__",
          [](io::Table* self, const Texts& names, const nb::list& columns, const std::vector<bool>& categorical) {
            new (self) io::Table(make_table(names, columns, categorical));
          },
          nb::arg(), nb::arg(), nb::arg() = std::vector<bool>());
  module.def(
      "table_data",
      [](const io::Table& table, const io::TableColumns& wanted) { return io::table_data(table, wanted); }, Unlocked());
  module.def("table_points", [](const io::Table& table, const io::TableColumns& wanted) {
    const io::Points points = io::table_points(table, wanted);
    return std::tuple(to_matrix(points.array), points.schema, points.notes);
  });
}

}  // namespace geodesica::python
