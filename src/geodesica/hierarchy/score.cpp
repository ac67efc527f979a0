#include "geodesica/hierarchy/score.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/random.h"
#include "geodesica/kernels/distances.h"

namespace geodesica {
namespace {

using hierarchy::Ancestry;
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
    columns_.setZero(count + 4 * kernels::double_lanes, model.vectors.cols() + 1);
    columns_.topRows(count) << model.vectors(order_, Eigen::all), rooms_(order_);
  }

  /// Of the pairs that are `listed`, or if that is empty, of all in the ancestry.
  [[nodiscard]] HierarchyScore score(std::span<const Index> nodes, const Relation& listed, const Ancestry& ancestry,
                                     const Progress& progress) const {
    const Index count = std::ssize(nodes);
    Matrix results = Matrix::Zero(count, 3);
    constexpr Index wave = 64 * block_nodes;
    for (Index first = 0; first < count; first += wave) {
      parallel_for(ceil_div(std::min(wave, count - first), block_nodes), [&](Index block) {
        const Index start = first + block * block_nodes;
        const Index size = std::min(block_nodes, count - start);
        results.middleRows(start, size) = rank(nodes.subspan(start, size), listed, ancestry);
      });
      if (progress) progress(std::min(first + wave, count), count);
    }
    const RowVector sums = results.colwise().sum();
    if (sums[2] == 0) throw InputError("there is no pair to rank; give links between different nodes");
    return {sums[0] / sums[2], sums[1] / static_cast<double>(results.col(2).count()), std::lround(sums[2])};
  }

 private:
  /// For each of the nodes, the sum of its ranks, its average precision and its pairs.
  [[nodiscard]] Matrix rank(std::span<const Index> nodes, const Relation& listed, const Ancestry& ancestry) const {
    const Index count = std::ssize(nodes);
    const Matrix queries = model_.vectors(nodes, Eigen::all).rowwise() + model_.translation;
    const auto farness = [&](Index i, Index other) {
      return (queries.row(i) - model_.vectors.row(other)).squaredNorm() / rooms_[other];
    };
    std::vector<std::vector<double>> wanted(count);
    std::vector<std::vector<Index>> passed(count);
    for (Index i = 0; i < count; ++i) {
      std::vector<Tie> ties = listed.empty() ? std::vector<Tie>() : listed[nodes[i]];
      if (listed.empty()) ancestry.list(static_cast<std::int32_t>(nodes[i]), ties);
      for (const Tie& tie : ties) wanted[i].push_back(farness(i, tie.node));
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
          if (other != nodes[i] && !ancestry.contains(static_cast<std::int32_t>(nodes[i]), other))
            ++passed[i][std::ranges::lower_bound(wanted[i], farness(i, other)) - wanted[i].begin()];
        }
      }
    }
    Matrix results = Matrix::Zero(count, 3);
    for (Index i = 0; i < count; ++i) {
      results(i, 2) = static_cast<double>(wanted[i].size());
      double nearer = 0;
      for (size_t k = 0; k < wanted[i].size(); ++k) {
        nearer += static_cast<double>(passed[i][k]);
        results(i, 0) += 1 + nearer;
        results(i, 1) += 1 / (1 + nearer / static_cast<double>(k + 1)) / static_cast<double>(wanted[i].size());
      }
    }
    return results;
  }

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
  const Relation listed = held_out != nullptr ? hierarchy::parents_of(tested) : closed ? Relation() : parents;
  return Ranker(*this).score(index_range(0, hierarchy.size()), listed, Ancestry(parents), progress);
}

double hierarchy::sampled_precision(const HierarchyModel& model, const Ancestry& ancestry, Index count) {
  std::vector<Index> nodes = index_range(0, model.vectors.rows());
  std::erase_if(nodes, [&](Index node) { return ancestry.count(static_cast<std::int32_t>(node)) == 0; });
  nodes = Random(0).shuffled(std::move(nodes));
  nodes.resize(std::min(count, std::ssize(nodes)));
  return Ranker(model).score(nodes, {}, ancestry, {}).mean_average_precision;
}

}  // namespace geodesica
