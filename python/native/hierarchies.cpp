#include "geodesica/core/spelling.h"
#include "geodesica/hierarchy/embed.h"
#include "geodesica/io/edges.h"
#include "geodesica/io/text.h"
#include "python/native/bindings.h"

namespace geodesica::python {
namespace {

using Embedded = const HierarchyModel&;
using Name = const std::string&;
using NamedLinks = std::vector<std::tuple<std::string, std::string, double>>;

HierarchyModel fit_links(const Hierarchy& links, const HierarchyModel* base, Index dim, Name geometry, Name optimizer,
                         bool closure, bool random_start, Index epochs, Index burn_in, Index negatives,
                         double learning_rate, std::uint64_t seed, Name checkpoint, const Progress& show) {
  const Progress progress = watched(show);
  return fit_hierarchy(
             links, {dim, static_cast<HierarchyGeometry>(find_name(geometry, hierarchy_geometry_names(), "geometry")),
                     static_cast<HierarchyOptimizer>(find_name(optimizer, hierarchy_optimizer_names(), "optimizer")),
                     closure, random_start, epochs, burn_in, negatives, learning_rate, seed, base, checkpoint,
                     [&](Index epoch, Index total, double /*loss*/) { progress(epoch, total); }})
      .model;
}

NamedLinks named(const Hierarchy& hierarchy) {
  NamedLinks links;
  for (const auto& [child, parent, weight] : hierarchy.links())
    links.emplace_back(hierarchy.names()[child], hierarchy.names()[parent], weight);
  return links;
}

}  // namespace

void bind_hierarchies(nb::module_& module) {
  nb::class_<Hierarchy>(module, "Links")
      .def(nb::init<>())
      .def("link", &Hierarchy::link)
      .def("looks_upside_down", &Hierarchy::looks_upside_down)
      .def("note_on_look_alikes", [](const Hierarchy& links) { return io::note_on_look_alikes(links.names()); })
      .def("split",
           [](const Hierarchy& whole, double share, std::uint64_t seed) {
             const HierarchySplit split = split_closure(whole, share, seed);
             return std::tuple(named(split.training), named(split.held_out));
           })
      .def_prop_ro("notes", &Hierarchy::notes)
      .def("link_all",
           [](Hierarchy& links, const io::Table& table, bool parent_first) {
             return io::table_edges(table, parent_first,
                                    [&](const io::Edge& edge) { links.link(edge.child, edge.parent, edge.weight); });
           })
      .def_static("read", &Hierarchy::read, Unlocked())
      .def_static("of_similarities", &Hierarchy::of_similarities);
  nb::class_<HierarchyModel>(module, "HierarchyModel")
      .def_static("fit", fit_links, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
                  nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), Unlocked())
      .def_static(
          "embed",
          [](io::Data data, const std::vector<std::string>& names, bool distances, bool standardize, Index neighbors,
             Name root, std::uint64_t seed, const Progress& show) {
            if (!names.empty()) data.names = names;
            const DiskFit fit = embed_in_disk(data, {distances, standardize, neighbors, root, seed, watched(show)});
            return std::tuple(fit.model, fit.neighbors_kept, fit.distance_correlation);
          },
          Unlocked())
      .def_ro("labels", &HierarchyModel::labels)
      .def_static("load", &HierarchyModel::load)
      .def("save", &HierarchyModel::save)
      .def("export_text", &HierarchyModel::export_text)
      .def("points", &HierarchyModel::points)
      .def("names", [](Embedded model) { return model.hierarchy.names(); })
      .def("geometry", [](Embedded model) { return hierarchy_geometry_names()[static_cast<size_t>(model.geometry)]; })
      .def("depth", [](Embedded model, Name node) { return model.depth(model.node(node)); })
      .def("distance", [](Embedded model, Name a, Name b) { return model.distance(model.node(a), model.node(b)); })
      .def("is_a", [](Embedded model, Name a, Name b) { return model.is_a(model.node(a), model.node(b)); })
      .def("nearest",
           [](Embedded model, Name node, Index count, bool above) {
             std::vector<std::tuple<std::string, double>> found;
             for (const Match& match : model.nearest(model.node(node), count, above))
               found.emplace_back(model.hierarchy.names()[match.node], match.distance);
             return found;
           })
      .def(
          "score",
          [](Embedded model, const Hierarchy* held_out, const Progress& show) {
            const HierarchyScore score = model.score(held_out, watched(show));
            return std::tuple(score.mean_rank, score.mean_average_precision, score.pairs);
          },
          nb::arg().none(), nb::arg(), Unlocked());
}

}  // namespace geodesica::python
