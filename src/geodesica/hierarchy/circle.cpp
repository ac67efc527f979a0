// A layout in the plane that ranks every ancestor in a tree first, and most of those by further parents.
//
// A node w at the distance r from the origin is nearer than the origin to a far point if, and only if, their directions
// differ by less than θ, where cos θ = tanh(r / 2). So if the arc of ±θ around each node holds its descendants and no
// others, each node has its ancestors nearer than the origin, and all others farther. Each node gets one slot on the
// circle, in the middle of its arc, with its children's arcs on both sides. A subtree with a second parent is put right
// beside that parent's, whose arc then reaches over it.

#include <array>
#include <numbers>
#include <numeric>

#include "geodesica/hierarchy/layout.h"

namespace geodesica::hierarchy {
namespace {

/// Half of such a slot is still twice the arc of a node at `max_radius`.
constexpr double max_slots = 7e6;
/// Half of an arc must stay below a right angle.
constexpr double widest_arc = 1.4;
/// A leaf's arc, in slots. A narrow one keeps it from ranking before an ancestor whose arc falls short.
constexpr double leaf_arc = 1.0 / 16;

/// One of the two ends of a node's subtree on the circle.
struct End {
  std::int32_t node = Forest::none;
  int side = 0;
};

/// Which subtrees must touch.
class Seams {
 public:
  Seams(const Ancestry& ancestry, const Relation& links)
      : forest_(ancestry.forest()), ends_(links.size()), groups_(2 * links.size()) {
    std::iota(groups_.begin(), groups_.end(), 0);
    // What one more ancestor adds to the average precisions in each subtree.
    std::vector<double> worths(links.size());
    std::vector<std::tuple<double, std::int32_t, std::int32_t>> wishes;
    for (auto node = forest_.order.rbegin(); node != forest_.order.rend(); ++node) {
      const std::int32_t parent = forest_.parents[*node];
      if (parent == Forest::none) continue;
      worths[*node] += 1 / static_cast<double>(ancestry.count(*node));
      worths[parent] += worths[*node];
      if (links[*node].size() == 1) continue;
      for (const auto& [tip, length] : ancestry.runs(*node)) {
        if (contains(links[*node], tip) && !ancestry.contains(parent, tip))
          wishes.emplace_back(worths[*node] * length, *node, tip);
      }
    }
    std::ranges::sort(wishes, std::greater());
    for (const auto& [worth, child, parent] : wishes) join(child, parent);
  }

  struct Seam {
    End neighbor;                         ///< An end of a sibling, or of the parent; or none.
    End inner;                            ///< The end of a child that lies at this end; or none.
    std::int32_t adopted = Forest::none;  ///< The subtree beyond this end that the arc reaches over.
  };
  [[nodiscard]] const Seam& at(End end) const { return ends_[end.node][end.side]; }

 private:
  [[nodiscard]] bool is_taken(End end) const { return at(end).neighbor.node != Forest::none; }
  [[nodiscard]] End free_end(std::int32_t node) const { return {node, is_taken({node, 0}) ? 1 : 0}; }
  Seam& seam(End end) { return ends_[end.node][end.side]; }

  /// Siblings that touch form a group. The parent's two ends count as one more sibling, so no group may close a ring.
  Index group(Index member) {
    while (groups_[member] != member) member = groups_[member] = groups_[groups_[member]];
    return member;
  }
  Index ends_of(std::int32_t parent) { return group(std::ssize(ends_) + parent); }

  /// The ends that lead from `node` up to the sibling of an ancestor of `other`; none if one of them is taken.
  std::vector<End> way_out(std::int32_t node, std::int32_t other) {
    std::vector<End> way;
    for (;; node = forest_.parents[node]) {
      if (is_taken(way.emplace_back(free_end(node)))) return {};
      const std::int32_t parent = forest_.parents[node];
      if (parent == Forest::none || forest_.holds(parent, other)) return way;
      if (group(node) == ends_of(parent)) return {};
    }
  }

  void join(std::int32_t child, std::int32_t parent) {
    const std::array ways{way_out(child, parent), way_out(parent, child)};
    if (ways[0].empty() || ways[1].empty() || group(ways[0].back().node) == group(ways[1].back().node)) return;
    groups_[group(ways[0].back().node)] = group(ways[1].back().node);
    for (const size_t k : {0, 1}) {
      seam(ways[k].back()).neighbor = ways[1 - k].back();
      for (size_t i = 1; i < ways[k].size(); ++i) {
        seam(ways[k][i - 1]).neighbor = ways[k][i];
        seam(ways[k][i]).inner = ways[k][i - 1];
        groups_[group(ways[k][i - 1].node)] = ends_of(ways[k][i].node);
      }
    }
    for (const End end : ways[1]) seam(end).adopted = child;
  }

  const Forest& forest_;
  std::vector<std::array<Seam, 2>> ends_;
  std::vector<Index> groups_;
};

/// The slots of all subtrees.
class Slots {
 public:
  /// A node's slot is brought to the middle of its arc only if that takes at most `max_padding` empty slots.
  Slots(const Forest& forest, const Seams& seams, double max_padding)
      : forest_(forest), seams_(seams), sides_(forest.order.size()), placed_(forest.order.size()) {
    for (auto node = forest.order.rbegin(); node != forest.order.rend(); ++node) arrange(*node, max_padding);
    for (const std::vector<End>& row : rows(forest.roots)) top_.insert(top_.end(), row.begin(), row.end());
  }

  [[nodiscard]] double total() const { return width(top_); }

  [[nodiscard]] Layout layout() const {
    const Index count = std::ssize(sides_);
    Vector starts(count);  // Where each subtree's side 0 ends.
    Vector senses(count);  // From there to side 1.
    const auto place = [&](const std::vector<End>& row, double edge, double sense) {
      for (const auto& [node, side] : row) {
        starts[node] = side == 0 ? edge : edge + sense * width(node);
        senses[node] = side == 0 ? sense : -sense;
        edge += sense * width(node);
      }
    };
    place(top_, 0, 1);
    Vector middles(count);
    Vector arcs(count);
    for (const std::int32_t node : forest_.order) {
      place(sides_[node][0].row, starts[node], senses[node]);
      place(sides_[node][1].row, starts[node] + senses[node] * width(node), -senses[node]);
      const double span = width(node) + adopted({node, 0}) + adopted({node, 1});
      middles[node] = starts[node] + senses[node] * (span / 2 - adopted({node, 0}));
      arcs[node] = span > 1 ? span / 2 : leaf_arc;
    }
    // A lone root lies at the origin.
    if (forest_.roots.size() == 1) arcs[forest_.roots[0]] = 0;
    const double slot = std::min(2 * std::numbers::pi / total(), widest_arc / arcs.maxCoeff());
    Layout layout{Matrix(count, 2), (-2 * (arcs * slot / 2).array().tan().log()).min(max_radius), arcs * slot};
    layout.directions << (middles * slot).array().cos(), (middles * slot).array().sin();
    if (forest_.roots.size() == 1) layout.radii[forest_.roots[0]] = 0;
    return layout;
  }

 private:
  struct Side {
    std::vector<End> row;  ///< The children from the edge inwards, each with its end that faces out.
    double width = 0.5;    ///< With half of the node's own slot, and any empty ones.
  };

  [[nodiscard]] double width(std::int32_t node) const { return sides_[node][0].width + sides_[node][1].width; }
  [[nodiscard]] double width(const std::vector<End>& row) const {
    return std::accumulate(row.begin(), row.end(), 0.0, [&](double sum, End end) { return sum + width(end.node); });
  }
  [[nodiscard]] double adopted(End end) const {
    return seams_.at(end).adopted == Forest::none ? 0 : width(seams_.at(end).adopted);
  }

  /// The siblings that touch, from that end on.
  std::vector<End> follow(End end) {
    std::vector<End> row;
    for (; end.node != Forest::none; end = seams_.at({end.node, 1 - end.side}).neighbor) {
      row.push_back(end);
      placed_[end.node] = true;
    }
    return row;
  }

  /// The rows of the siblings that have no place yet, from the widest down.
  std::vector<std::vector<End>> rows(const std::vector<std::int32_t>& siblings) {
    std::vector<std::vector<End>> found;
    for (const std::int32_t node : siblings) {
      for (const int side : {0, 1}) {
        if (!placed_[node] && seams_.at({node, side}).neighbor.node == Forest::none)
          found.push_back(follow({node, side}));
      }
    }
    std::ranges::stable_sort(found, std::greater(), [&](const std::vector<End>& row) { return width(row); });
    return found;
  }

  void arrange(std::int32_t node, double max_padding) {
    std::array<Side, 2>& sides = sides_[node];
    const auto add = [&](int side, const std::vector<End>& row) {
      sides[side].row.insert(sides[side].row.end(), row.begin(), row.end());
      sides[side].width += width(row);
    };
    const auto lead = [&] { return sides[0].width + adopted({node, 0}) - sides[1].width - adopted({node, 1}); };
    for (const int side : {0, 1}) add(side, follow(seams_.at({node, side}).inner));
    for (const std::vector<End>& row : rows(forest_.children[node])) add(lead() > 0 ? 1 : 0, row);
    const bool is_at_origin = forest_.roots.size() == 1 && node == forest_.roots[0];
    if (const double gap = lead(); std::abs(gap) <= max_padding && !is_at_origin)
      sides[gap > 0 ? 1 : 0].width += std::abs(gap);
  }

  const Forest& forest_;
  const Seams& seams_;
  std::vector<std::array<Side, 2>> sides_;
  std::vector<bool> placed_;
  std::vector<End> top_;
};

}  // namespace

Layout lay_out_circle(const Ancestry& ancestry, const Relation& links) {
  const Seams seams(ancestry, links);
  // Each empty slot is doubled by every ancestor that needs padding, so the widest paddings are given up. That lowers
  // only those few nodes' own precision: on WordNet, paddings of over 1,024 slots would add 0.0003 to the mean.
  for (double max_padding = 1024;; max_padding = std::floor(max_padding / 4)) {
    const Slots slots(ancestry.forest(), seams, max_padding);
    if (slots.total() <= max_slots || max_padding == 0) return slots.layout();
  }
}

}  // namespace geodesica::hierarchy
