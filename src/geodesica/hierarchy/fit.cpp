#include <numbers>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/hierarchy/score.h"
#include "geodesica/hierarchy/trainer.h"
#include "geodesica/io/checkpoint.h"
#include "geodesica/io/numbers.h"

namespace geodesica {
namespace {

using namespace hierarchy;

void validate(const HierarchyOptions& options, bool hyperbolic) {
  if (options.dim < 2 || options.dim > 1000)
    throw InputError("the dimension is {}; choose from 2 to 1000", options.dim);
  if (options.epochs < 0 || options.epochs > 1'000'000 || options.burn_in < 0)
    throw InputError("the epochs or the burn-in are out of range; choose up to 1000000");
  if (options.negatives < 1 || options.negatives > 1000)
    throw InputError("{} negatives; choose from 1 to 1000", options.negatives);
  if (!(options.learning_rate >= 0 && std::isfinite(options.learning_rate)))
    throw InputError("the learning rate is {}; give one above 0", options.learning_rate);
  if (!hyperbolic && options.optimizer == HierarchyOptimizer::polar)
    throw InputError("the polar optimizer is for hyperbolic geometries; choose adam or sgd");
}

/// With few dimensions, subtrees that have crossed can hardly pass each other again, so steps must be short.
double hyperbolic_rate(const HierarchyOptions& options) {
  if (options.random_start) return 0.3;
  return options.dim == 2 ? 0.03 : options.dim == 3 ? 0.2 : options.dim < 8 ? 0.3 : 0.6;
}

/// A flat space cannot keep all the nearest rivals away, and gives up the rest if it is made to try. A Euclidean
/// one has room for any only from 20 dimensions on.
double searched_share(const HierarchyModel& model, Index dim) {
  if (model.is_hyperbolic()) return 1;
  return model.geometry == HierarchyGeometry::translational || dim >= 20 ? 0.3 : 0;
}

/// The base's nodes come first.
Hierarchy joined(const HierarchyModel& base, const Hierarchy& added) {
  Hierarchy whole = base.hierarchy;
  for (const std::string& name : added.names()) whole.add(name);
  for (const Hierarchy::Link& link : added.links())
    whole.link(added.names()[link.child], added.names()[link.parent], link.weight);
  return whole;
}

/// A node that the base lacks starts just beyond its parent.
Layout beside_base(const HierarchyModel& base, const Forest& forest, Layout layout, Random& random) {
  for (const std::int32_t node : forest.order) {
    const std::int32_t parent = forest.parents[node];
    if (node < base.vectors.rows()) {
      layout.radii[node] = base.is_hyperbolic() ? base.depth(node) : base.vectors.row(node).norm();
      layout.directions.row(node) = base.vectors.row(node).normalized();
    } else if (parent != Forest::none) {
      const double width = base.is_hyperbolic() ? std::exp(-layout.radii[parent] / 2) : 1 / (1 + layout.radii[parent]);
      layout.directions.row(node) =
          (layout.directions.row(parent) + 0.5 * width * random.normals(1, base.vectors.cols()).normalized())
              .normalized();
      layout.radii[node] = layout.radii[parent] + (base.is_hyperbolic() ? 4 : 0);
    }
  }
  return layout;
}

/// In flat space, each node starts a step from its parent that shrinks with its subtree.
Matrix flat_start(const Forest& forest, Index dim, Random& random) {
  Matrix start = random.normals(std::ssize(forest.parents), dim).rowwise().normalized();
  for (const std::int32_t node : forest.order) {
    start.row(node) *= 3 * std::pow(forest.sizes[node], std::max(0.2, 1 / static_cast<double>(dim)));
    if (forest.parents[node] != Forest::none) start.row(node) += start.row(forest.parents[node]);
  }
  return start;
}

std::unique_ptr<Points> start_points(const HierarchyModel& model, const Forest& forest,
                                     const HierarchyOptions& options) {
  Random random = Random(options.seed).fork(0);
  const Index count = model.hierarchy.size();
  Layout layout{random.normals(count, options.dim).rowwise().normalized(), Vector::Constant(count, 0.01)};
  if (options.extend != nullptr) {
    layout = beside_base(*options.extend, forest, layout, random);
  } else if (!options.random_start && model.is_hyperbolic()) {
    layout = lay_out(forest, options.dim, random);
  }
  if (model.is_hyperbolic()) return hyperbolic_points(layout, options.optimizer);
  const bool given = options.extend != nullptr || options.random_start;
  return flat_points(given ? layout.radii.asDiagonal() * layout.directions : flat_start(forest, options.dim, random),
                     model.translation, model.geometry == HierarchyGeometry::translational && options.extend == nullptr,
                     options.optimizer);
}

/// In the plane, training cannot reach the construction on a tree, but can beat it where most nodes have several
/// parents.
void keep_better(HierarchyModel& model, const Ancestry& ancestry, const Relation& parents) {
  constexpr Index judged_nodes = 2048;
  const double trained = sampled_precision(model, ancestry, judged_nodes);
  const Layout layout = lay_out_circle(ancestry, parents);
  Matrix other = Vector((layout.radii.array() / 2).tanh()).asDiagonal() * layout.directions;
  model.vectors.swap(other);
  if (sampled_precision(model, ancestry, judged_nodes) <= trained) model.vectors.swap(other);
}

}  // namespace

const std::vector<std::string>& hierarchy_optimizer_names() {
  static const std::vector<std::string> names{"auto", "polar", "adam", "sgd"};
  return names;
}

HierarchyFit fit_hierarchy(const Hierarchy& links, const HierarchyOptions& given) {
  HierarchyOptions options = given;
  const HierarchyModel* const base = options.extend;
  HierarchyFit fit;
  HierarchyModel& model = fit.model;
  model.hierarchy = base != nullptr ? joined(*base, links) : links;
  model.closed = base != nullptr ? base->closed : options.closure;
  model.geometry = base != nullptr ? base->geometry : options.geometry;
  if (base != nullptr) options.dim = base->vectors.cols();
  validate(options, model.is_hyperbolic());
  if (model.hierarchy.links().empty()) throw InputError("there is no link between different nodes; give some");
  model.translation = base != nullptr ? base->translation : RowVector::Zero(options.dim);
  if (options.optimizer == HierarchyOptimizer::automatic)
    options.optimizer = model.is_hyperbolic() ? HierarchyOptimizer::polar : HierarchyOptimizer::adam;
  if (options.learning_rate == 0) options.learning_rate = model.is_hyperbolic() ? hyperbolic_rate(options) : 1;
  fit.epochs = options.epochs > 0
                   ? options.epochs
                   : std::clamp<Index>(2'000'000 / model.hierarchy.size(), options.dim == 3 ? 300 : 150, 600);

  // Without the closure, a node that the links imply to be an ancestor is no positive, but it is no negative either.
  Relation parents = parents_of(model.hierarchy);
  if (model.closed) require_no_cycle(parents, model.hierarchy.names());
  // Kin meet all the time, so they get neighbouring numbers and share the cache.
  const std::vector<Index> order =
      base != nullptr ? index_range(0, model.hierarchy.size()) : Forest(parents).depth_first();
  parents = renumbered(parents, order);
  const Ancestry ancestry(parents);
  const auto& weights = model.hierarchy.links();
  const bool is_weighted =
      std::ranges::any_of(weights, [&](const auto& link) { return link.weight != weights[0].weight; });
  const Relation listed = !model.closed ? parents : is_weighted ? closure(parents) : Relation();
  fit.pairs = model.closed ? ancestry.pairs() : 0;
  for (const std::vector<Tie>& ties : parents) fit.pairs += model.closed ? 0 : std::ssize(ties);
  const std::unique_ptr<Points> points = start_points(model, ancestry.forest(), options);
  Negatives negatives(ancestry, options.negatives, searched_share(model, options.dim));
  Trainer trainer(ancestry, listed, *points, negatives, base != nullptr ? base->vectors.rows() : 0);

  Index epoch = 0;
  io::Checkpoint checkpoint(
      options.checkpoint, fmt::format("{} {} {} {} {} {} {} {} {}", io::digest(io::as_bytes(model.hierarchy.links())),
                                      io::digest(io::as_bytes(points->state())), model.closed,
                                      static_cast<int>(model.geometry), static_cast<int>(options.optimizer), fit.epochs,
                                      options.burn_in, options.negatives, options.learning_rate));
  checkpoint.track(points->state());
  checkpoint.track(negatives.memories());
  checkpoint.track(std::span(&epoch, 1));
  checkpoint.track(std::span(&fit.loss, 1));
  checkpoint.restore();
  while (epoch < fit.epochs) {
    const double fall =
        0.505 + 0.495 * std::cos(std::numbers::pi * static_cast<double>(epoch) / static_cast<double>(fit.epochs));
    fit.loss = trainer.epoch(options.learning_rate * (epoch < options.burn_in ? 0.1 : fall),
                             Random(options.seed).fork(1).fork(epoch));
    ++epoch;
    checkpoint.guard([&] {
      if (options.progress) options.progress(epoch, fit.epochs, fit.loss);
    });
  }
  points->write(model);
  const bool is_free = given.optimizer == HierarchyOptimizer::automatic && base == nullptr && !options.random_start;
  if (is_free && model.is_hyperbolic() && options.dim == 2 && listed.empty()) keep_better(model, ancestry, parents);
  model.vectors(order, Eigen::all) = Matrix(model.vectors);
  if (base != nullptr) model.vectors.topRows(base->vectors.rows()) = base->vectors;
  return fit;
}

}  // namespace geodesica
