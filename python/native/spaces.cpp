#include <nanobind/stl/optional.h>

#include "geodesica/ambient/recipe.h"
#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/spelling.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/io/sparse_rows.h"
#include "geodesica/latent/adapt.h"
#include "geodesica/latent/space_access.h"
#include "geodesica/net/training_options.h"
#include "geodesica/report/strip.h"
#include "python/native/results.h"

namespace geodesica::python {
namespace {

using AnyArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Labels = std::vector<std::string>;

/// From dicts, lists, texts, numbers, float64 arrays, data, and the bytes of ONNX models.
io::Settings to_settings(nb::handle value) {
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  if (nb::isinstance<nb::bytes>(value)) {
    const auto bytes = nb::borrow<nb::bytes>(value);
    return io::Settings::File{".onnx", {bytes.c_str(), bytes.size()}};
  }
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<io::Data>(value)) return nb::cast<const io::Data&>(value).rows;
  if (nb::isinstance<nb::list>(value)) {
    io::Settings::List list;
    for (const nb::handle item : value) list.push_back(to_settings(item));
    return list;
  }
  if (nb::isinstance<nb::dict>(value)) {
    io::Settings table;
    for (const auto [key, item] : nb::borrow<nb::dict>(value)) table.set(nb::cast<std::string>(key), to_settings(item));
    return table;
  }
  const auto array = nb::cast<nb::ndarray<const double, nb::c_contig, nb::device::cpu>>(value);
  return Array{Shape(array.shape_ptr(), array.shape_ptr() + array.ndim()), {array.data(), array.data() + array.size()}};
}

Likelihood likelihood_named(const std::string& name) {
  return static_cast<Likelihood>(find_name(name, likelihood_names(), "likelihood"));
}

template <class T>
using List = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// From the arrays of a CSR matrix, and sharing the two large ones.
io::Data sparse_data(const Shape& shape, const List<Index>& starts, const List<std::int32_t>& columns,
                     const AnyArray& values) {
  const auto pattern =
      std::make_shared<io::SparsePattern>(io::SparsePattern{{starts.data(), starts.data() + starts.size()},
                                                            {columns.data(), columns.size()},
                                                            std::make_shared<List<std::int32_t>>(columns)});
  return {{std::make_shared<AnyArray>(values),
           {static_cast<const char*>(values.data()), values.nbytes()},
           number_type_of(values.dtype()),
           shape,
           pattern}};
}

void bind_inputs(nb::module_& module) {
  nb::class_<io::Settings>(module, "Recipe")
      .def("__init__", [](io::Settings* self, const nb::dict& recipe) { new (self) io::Settings(to_settings(recipe)); })
      .def_static("open", &io::Settings::open);
  module.def("resolve_metric",
             [](const std::string& source, const io::Settings& recipe, Labels avoid, Labels prefer, bool stay_near_data,
                const nb::list& avoid_like, const nb::list& prefer_like, bool typical, double strength,
                const std::string& noise, const std::function<AmbientMetric(io::Settings)>& fit) {
               Wishes wishes{std::move(avoid), std::move(prefer), stay_near_data, {}, {}, typical, strength};
               for (const nb::handle examples : avoid_like) wishes.avoid_like.push_back(to_settings(examples));
               for (const nb::handle examples : prefer_like) wishes.prefer_like.push_back(to_settings(examples));
               return ambient::Request{source, recipe, wishes, noise}.resolve(fit);
             });
  nb::class_<io::Data>(module, "Data")
      .def(nb::init<>())
      .def("__init__", [](io::Data* self, const AnyArray& rows) { new (self) io::Data{to_dataset(rows)}; })
      .def_static("sparse", sparse_data)
      .def_static(
          "open",
          [](const io::Path& path, const io::TableColumns& columns, Index image_size, const io::Path& labels,
             const Labels& classes) { return io::read_data(path, {labels, columns, classes, image_size}); },
          Unlocked())
      .def_rw("schema", &io::Data::schema)
      .def_rw("labels", &io::Data::labels)
      .def_ro("notes", &io::Data::notes)
      .def_prop_ro("row_shape", [](const io::Data& data) { return data.rows.row_shape(); })
      .def_prop_ro("is_wide", [](const io::Data& data) { return data.rows.type().bytes == 8; })
      .def("read_exactly", [](const io::Data& data) { return data.rows.read_exactly(); })
      .def("read", [](const io::Data& data) { return data.rows.read(0, data.rows.rows()); });
  nb::class_<TrainingOptions>(module, "Training")
      .def("__init__", [](TrainingOptions* self, Index epochs, Index batch, double learning_rate, double validation,
                          std::uint64_t seed, const std::string& checkpoint, const Progress& show) {
        const auto progress = [report = watched(show)](Index step, Index steps, double /*loss*/) {
          report(step, steps);
        };
        new (self) TrainingOptions{epochs, batch, learning_rate, validation, seed, checkpoint, progress};
      });

  nb::class_<SpaceParts>(module, "Parts")
      .def(
          "__init__",
          [](SpaceParts* self, const Matrix& codes, const std::string& likelihood, const RowVector& dispersion,
             std::optional<double> tether, std::optional<Index> resolution) {
            if (tether) validate_tether(*tether);
            new (self) SpaceParts{.codes = codes,
                                  .likelihood = likelihood_named(likelihood),
                                  .dispersion = dispersion,
                                  .tether = tether,
                                  .resolution = resolution};
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());

  nb::class_<AmbientMetric>(module, "Metric")
      .def(nb::init<>())
      .def_static("load", &AmbientMetric::load)
      .def("save", &AmbientMetric::save)
      .def_prop_ro("steers", &AmbientMetric::steers)
      .def_prop_ro("notes", [](const AmbientMetric& metric) { return metric.notes(); })
      .def_prop_ro("choices", &AmbientMetric::choices);
}

}  // namespace

void bind_spaces(nb::module_& module) {
  bind_inputs(module);
  module.attr("default_tether") = default_tether;
  module.def("validate_tether", validate_tether);
  using S = const Space&;
  nb::class_<Space>(module, "Space")
      .def_static("load", &Space::load, Unlocked())
      .def("save", &Space::save, Unlocked())
      .def("with_tether", &Space::with_tether)
      .def_prop_ro("schema", [](S space) -> const io::Schema& { return space.parts().schema; })
      .def("schema_of_codes", &SpaceAccess::schema_of_codes)
      .def_prop_ro("tether", &Space::tether)
      .def_prop_ro("resolution", [](S space) { return space.parts().resolution; })
      .def_prop_ro("is_exported", [](S space) { return SpaceAccess::graph(space) != nullptr; })
      .def_prop_ro("is_called", [](S space) { return SpaceAccess::callback(space) != nullptr; })
      .def_prop_ro("notes", &Space::notes)
      .def_prop_ro("dim", &Space::dim)
      .def_prop_ro("output_shape", &Space::output_shape)
      .def_prop_ro(
          "codes", [](S space) -> Matrix { return space.codes(); }, nb::rv_policy::move)
      .def_prop_ro("labels", [](S space) { return space.parts().labels; })
      .def(
          "decode", [](S space, const Matrix& points) -> FloatMatrix { return as_rows(space.decode(points)); },
          Interruptible())
      .def("decode_exactly", &Space::decode_exactly, Interruptible())
      .def(
          "adapt", [](S space, io::Data& data) { return latent::adapt(data, space); }, Unlocked())
      .def(
          "encode",
          [](S space, const io::Data& data, const Progress& show) { return unpack(space.encode(data, watched(show))); },
          Unlocked())
      .def(
          "classify",
          [](S space, const io::Path& model, const Matrix& points) { return space.classify(model, points); },
          Unlocked())
      .def("strip",
           [](S space, const Matrix& points, Index columns) {
             const std::string png = strip_png(space, points, columns);
             return nb::bytes(png.data(), png.size());
           })
      .def("sample_prior", &Space::sample_prior)
      .def("fit_metric", &Space::fit_metric, Interruptible())
      .def(
          "manifold",
          [](S space, const AmbientMetric& metric) -> std::shared_ptr<const Manifold> {
            return space.manifold(metric);
          },
          Unlocked());
}

}  // namespace geodesica::python
