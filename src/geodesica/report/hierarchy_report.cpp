#include <fmt/format.h>

#include <numbers>

#include "geodesica/io/numbers.h"
#include "geodesica/report/legend.h"
#include "geodesica/report/page.h"
#include "geodesica/report/report.h"

namespace geodesica {
namespace {

/// A spanning tree of the links, from the top down. Each node hangs from the deepest of its parents.
struct Tree {
  explicit Tree(const HierarchyModel& model)
      : parents(model.hierarchy.size(), unreached), sizes(model.hierarchy.size(), 1) {
    std::vector<std::vector<Index>> children(parents.size());
    std::vector<Index> waiting(parents.size());
    for (const Hierarchy::Link& link : model.hierarchy.links()) {
      children[link.parent].push_back(link.child);
      ++waiting[link.child];
    }
    // Roots first; what only a cycle reaches starts a tree of its own.
    for (const bool roots_only : {true, false}) {
      for (Index root = 0; root < std::ssize(parents); ++root) {
        if (parents[root] != unreached || (roots_only && waiting[root] > 0)) continue;
        parents[order.emplace_back(root)] = none;
        for (size_t next = order.size() - 1; next < order.size(); ++next) {
          for (const Index child : children[order[next]]) {
            if ((--waiting[child] > 0 && roots_only) || parents[child] != unreached) continue;
            parents[child] = order[next];
            order.push_back(child);
          }
        }
      }
    }
    for (auto node = order.rbegin(); node != order.rend(); ++node) {
      if (parents[*node] != none) sizes[parents[*node]] += sizes[*node];
    }
  }

  static constexpr Index none = -1;
  static constexpr Index unreached = -2;
  std::vector<Index> parents;
  std::vector<Index> sizes;
  std::vector<Index> order;
};

/// Each subtree gets a wedge, and lies so far out that its wedge is about as wide as any other's.
Matrix wedge_layout(const Tree& tree) {
  const Index count = std::ssize(tree.parents);
  const auto weight = [&](Index node) { return std::pow(tree.sizes[node], 0.7); };
  const auto above = [&](Index node) { return tree.parents[node] == Tree::none ? count : tree.parents[node]; };
  Vector totals = Vector::Zero(count + 1);
  for (const Index node : tree.order) totals[above(node)] += weight(node);
  Vector next = Vector::Zero(count + 1);
  Vector widths = Vector::Constant(count + 1, 2 * std::numbers::pi);
  Vector radii = Vector::Constant(count + 1, -HUGE_VAL);
  Matrix places(count, 2);
  for (const Index node : tree.order) {
    const Index parent = above(node);
    widths[node] = widths[parent] * weight(node) / totals[parent];
    next[node] = std::exchange(next[parent], next[parent] + widths[node]);
    const double roomy = widths[node] > 6 ? 0 : std::asinh(0.35 / widths[node]);
    radii[node] = std::min(std::max(radii[parent] + 0.45, roomy), 26.0);
    const double angle = next[node] + widths[node] / 2;
    places.row(node) = std::tanh(radii[node] / 2) * RowVector{{std::cos(angle), std::sin(angle)}};
  }
  return places;
}

report::Figure disk_figure(const HierarchyModel& model, const Tree& tree, const Matrix& points,
                           const Classes& classes) {
  using namespace report;
  Figure figure{"disk", "", 600, 600};
  const Panel panel{{10, 10, 580, 580}, RowVector{{-1, -1}}, RowVector{{1, 1}}};
  Matrix rim(181, 2);
  for (Index i = 0; i < rim.rows(); ++i)
    rim.row(i) << std::cos(std::numbers::pi * static_cast<double>(i) / 90),
        std::sin(std::numbers::pi * static_cast<double>(i) / 90);
  figure.add(Line{panel.place(rim), 1, ink});
  const Matrix places = panel.place(points);
  std::vector<Index> shown = tree.order;
  std::ranges::stable_sort(shown, std::greater(), [&](Index node) { return tree.sizes[node]; });
  shown.resize(std::min<size_t>(shown.size(), 5000));
  for (const Index node : shown) {
    if (tree.parents[node] != Tree::none)
      figure.add(Line{places({node, tree.parents[node]}, Eigen::all), 0.6, 0xB5B5B5});
  }
  if (classes.count() > 0) {
    Legend legend(figure, 604);
    draw_classes(figure, legend, classes, places);
    return figure;
  }
  figure.add(Dots{places(shown, Eigen::all), 1.8, palette[0], 0.8});
  std::vector<Area> taken;
  for (const Index node : std::span(shown).first(std::min<size_t>(shown.size(), 60))) {
    const std::string name = printable(model.hierarchy.names()[node], 20);
    const double width = 7 * static_cast<double>(name.size());
    const Area area{std::clamp(places(node, 0) - width / 2, 0.0, 600 - width), std::max(places(node, 1) - 16, 0.0),
                    width, 14};
    const auto meets = [&](const Area& other) {
      return area.left < other.right() && other.left < area.right() && area.top < other.bottom() &&
             other.top < area.bottom();
    };
    if (std::ranges::any_of(taken, meets)) continue;
    figure.add(Text{area.left + width / 2, area.top + 11, name, 0.5, false, 11});
    taken.push_back(area);
  }
  return figure;
}

}  // namespace

Report Report::of_hierarchy(const HierarchyModel& model, const ReportOptions& options) {
  const Tree tree(model);
  const bool own = model.is_hyperbolic() && model.vectors.cols() == 2;
  const Matrix points = own ? model.vectors : wedge_layout(tree);
  report::Page page{options.title.empty() ? "A hierarchy" : options.title};
  page.summary =
      fmt::format("{} nodes, embedded in {} {} dimensions. {}", model.hierarchy.size(), model.vectors.cols(),
                  model.is_hyperbolic() ? "hyperbolic" : "flat",
                  own ? "The disk shows the embedding itself."
                      : "No plane holds that, so the disk shows a layout of the links; depths are the embedding's.");
  std::vector<std::int32_t> links;
  for (const Hierarchy::Link& link : model.hierarchy.links()) links.insert(links.end(), {link.child, link.parent});
  std::vector<float> depths(model.hierarchy.size());
  for (std::int32_t node = 0; node < model.hierarchy.size(); ++node)
    depths[node] = static_cast<float>(model.depth(node));
  const auto packed = [](const auto& values) { return report::base64(io::as_bytes(values)); };
  page.view["disk"] = {{"names", model.hierarchy.names()},
                       {"points", packed(points)},
                       {"links", packed(links)},
                       {"depths", packed(depths)},
                       {"parents", packed(std::vector<std::int32_t>(tree.parents.begin(), tree.parents.end()))},
                       {"sizes", packed(std::vector<std::int32_t>(tree.sizes.begin(), tree.sizes.end()))}};
  Classes classes(model.labels);
  for (std::string& name : classes.names) name = report::printable(name, 40);
  report::Json& colors = page.view["disk"]["colors"];
  for (Index k = 0; k < std::max<Index>(classes.count(), 1); ++k)
    colors.push_back(fmt::format("#{:06x}", report::class_color(k)));
  page.view["disk"]["classes"] = classes.names;
  page.view["disk"]["labels"] = packed(std::vector<std::int32_t>(classes.of_rows.begin(), classes.of_rows.end()));
  page.figures.push_back(disk_figure(model, tree, points, classes));
  page.redrawn = 1;
  return Report(std::move(page));
}

}  // namespace geodesica
