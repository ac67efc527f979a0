#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/hierarchy/model.h"
#include "geodesica/hierarchy/relation.h"
#include "geodesica/kernels/distances.h"

namespace geodesica {
namespace {

using hierarchy::Relation;
using hierarchy::Tie;

constexpr Index block_nodes = 128;
/// So many points stay in the first-level cache while a block of nodes passes over them.
constexpr Index block_points = 256;

/// From one node, distances grow with the farness ‖query − point‖² / room.
class Ranker {
 public:
  explicit Ranker(const HierarchyModel& model) : model_(model), order_(index_range(0, model.vectors.rows())) {
    const Index count = model.vectors.rows();
    rooms_ = model.is_hyperbolic() ? Vector(1 - model.vectors.rowwise().squaredNorm().array()) : Vector::Ones(count);
    // Points with the same room fall out of reach together.
    std::ranges::stable_sort(order_, {}, [&](Index i) { return rooms_[i]; });
    columns_.setZero(count + kernels::double_lanes, model.vectors.cols() + 1);
    columns_.topRows(count) << model.vectors(order_, Eigen::all), rooms_(order_);
  }

  /// For each of the nodes, the sum of its ranks and its average precision.
  void rank(Index first, Index count, const Relation& ranked, const Relation& ancestors, Matrix& results) const {
    const Matrix queries = model_.vectors.middleRows(first, count).rowwise() + model_.translation;
    const auto farness = [&](Index i, Index other) {
      return (queries.row(i) - model_.vectors.row(other)).squaredNorm() / rooms_[other];
    };
    std::vector<std::vector<double>> wanted(count);
    std::vector<std::vector<Index>> passed(count);
    for (Index i = 0; i < count; ++i) {
      for (const Tie& tie : ranked[first + i]) wanted[i].push_back(farness(i, tie.node));
      std::ranges::sort(wanted[i]);
      passed[i].resize(wanted[i].size() + 1);
    }
    std::array<std::int32_t, block_points> found{};
    for (Index start = 0; start < rooms_.size(); start += block_points) {
      for (Index i = 0; i < count; ++i) {
        if (wanted[i].empty()) continue;
        const Index hits = kernels::find_within(&columns_(start, 0), columns_.rows(), &columns_(start, queries.cols()),
                                                std::min(block_points, rooms_.size() - start),
                                                std::span(queries.row(i).data(), queries.cols()),
                                                wanted[i].back() * (1 + 1e-12), found.data());
        for (const std::int32_t hit : std::span(found).first(hits)) {
          const auto other = static_cast<std::int32_t>(order_[start + hit]);
          if (other != first + i && !hierarchy::contains(ancestors[first + i], other))
            ++passed[i][std::ranges::lower_bound(wanted[i], farness(i, other)) - wanted[i].begin()];
        }
      }
    }
    for (Index i = 0; i < count; ++i) {
      double nearer = 0;
      for (size_t k = 0; k < wanted[i].size(); ++k) {
        nearer += static_cast<double>(passed[i][k]);
        results(first + i, 0) += 1 + nearer;
        results(first + i, 1) += 1 / (1 + nearer / static_cast<double>(k + 1)) / static_cast<double>(wanted[i].size());
      }
    }
  }

 private:
  const HierarchyModel& model_;
  std::vector<Index> order_;
  Vector rooms_;
  Eigen::MatrixXd columns_;  ///< The points in `order_`, then their rooms.
};

}  // namespace

HierarchyScore HierarchyModel::score(const Hierarchy* held_out, const Progress& progress) const {
  Hierarchy whole = hierarchy;
  Hierarchy tested;
  for (const std::string& name : hierarchy.names()) tested.add(name);
  for (const Hierarchy::Link& link : held_out != nullptr ? held_out->links() : std::vector<Hierarchy::Link>()) {
    const std::string& child = hierarchy.names()[node(held_out->names()[link.child])];
    const std::string& parent = hierarchy.names()[node(held_out->names()[link.parent])];
    whole.link(child, parent);
    tested.link(child, parent);
  }
  const Relation parents = hierarchy::parents_of(whole);
  const Relation ancestors = hierarchy::closure_if_any(parents);
  const Relation ranked = held_out != nullptr ? hierarchy::parents_of(tested) : closed ? ancestors : parents;

  const Ranker ranker(*this);
  const Index count = hierarchy.size();
  Matrix results = Matrix::Zero(count, 2);
  constexpr Index wave = 64 * block_nodes;
  for (Index first = 0; first < count; first += wave) {
    parallel_for(ceil_div(std::min(wave, count - first), block_nodes), [&](Index block) {
      const Index start = first + block * block_nodes;
      ranker.rank(start, std::min(block_nodes, count - start), ranked, ancestors, results);
    });
    if (progress) progress(std::min(first + wave, count), count);
  }
  Index pairs = 0;
  for (const std::vector<Tie>& ties : ranked) pairs += std::ssize(ties);
  if (pairs == 0) throw InputError("there is no pair to rank; give links between different nodes");
  const auto nodes = static_cast<double>(count - std::ranges::count_if(ranked, &std::vector<Tie>::empty));
  return {results.col(0).sum() / static_cast<double>(pairs), results.col(1).sum() / nodes, pairs};
}

}  // namespace geodesica
