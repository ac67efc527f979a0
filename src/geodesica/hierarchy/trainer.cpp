#include "geodesica/hierarchy/trainer.h"

#include <utility>

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/kernels/distances.h"

namespace geodesica::hierarchy {
namespace {

constexpr Index part_nodes = 256;
/// A node with more ancestors meets one from each of this many equal parts of them, which costs as much as its
/// negatives.
constexpr Index max_ties = 50;
/// The forces of so many nodes take up to 80 MB.
constexpr Index max_batch = 65'536;
constexpr double least_force = 3e-4;
/// Neighbouring nodes go to one thread, so that threads share no cache lines.
constexpr Index owned_run = 64;

}  // namespace

Trainer::Trainer(const Ancestry& ancestry, const Relation& listed, Points& points, Negatives& negatives, Index frozen)
    : ancestry_(ancestry),
      listed_(listed),
      count_(std::ssize(ancestry.forest().order)),
      points_(points),
      negatives_(negatives),
      frozen_(frozen),
      nodes_(index_range(0, count_)) {
  std::erase_if(nodes_, [&](Index node) { return ancestry.count(static_cast<std::int32_t>(node)) == 0; });
}

void Trainer::choose_ties(std::int32_t node, Random& random, std::vector<Tie>& ties) const {
  ties.clear();
  const Index count = ancestry_.count(node);
  if (!listed_.empty()) {
    ties = listed_[node];
  } else if (count <= max_ties) {
    ancestry_.list(node, ties);
  } else {
    for (Index k = 0; k < max_ties; ++k) {
      const Index first = k * count / max_ties;
      ties.push_back({ancestry_.at(node, first + random.below((k + 1) * count / max_ties - first)), 1});
    }
  }
}

void Trainer::weigh(std::span<const Index> nodes, Random random, Part& part) const {
  part.forces.clear();
  part.nearest.clear();
  part.loss = 0;
  part.pairs = 0;
  std::vector<Tie> ties;
  std::vector<std::int32_t> others;
  std::vector<std::pair<double, std::int32_t>> ranking;
  Comparison comparison;
  for (const Index index : nodes) {
    const auto node = static_cast<std::int32_t>(index);
    choose_ties(node, random, ties);
    part.pairs += std::ssize(ties);
    others.clear();
    for (const Tie& tie : ties) others.push_back(tie.node);
    negatives_.draw(node, random, others);
    if (const Index room = std::ssize(others) + kernels::double_lanes; comparison.squares.size() < room) {
      comparison = {std::vector<std::int64_t>(2 * room), Eigen::ArrayXd(2 * room), Eigen::ArrayXd(2 * room)};
    }
    points_.compare(node, others, comparison);
    const Eigen::ArrayXd& likeness = comparison.likeness;

    const Index count = std::ssize(ties);
    const double rivals = likeness.segment(count, std::ssize(others) - count).sum();
    double pressure = 0;
    double odds = 1;
    const auto add = [&](Index k, double weight) {
      if (std::abs(weight) > least_force) part.forces.push_back({node, others[k], static_cast<float>(weight)});
    };
    for (Index k = 0; k < count; ++k) {
      // A pair that ranks far down counts for more, since a few such pairs make up most of the mean rank.
      const double urgency = std::min(20.0, std::sqrt(std::sqrt(1 + rivals / likeness[k])));
      const double share = urgency * ties[k].weight / (likeness[k] + rivals);
      add(k, share * rivals);
      pressure += share;
      odds *= 1 + rivals / likeness[k];
      if (odds > 1e100 || k + 1 == count) part.loss += std::log(std::exchange(odds, 1));
    }
    ranking.clear();
    for (Index k = count; k < std::ssize(others); ++k) {
      add(k, -pressure * likeness[k]);
      ranking.emplace_back(-likeness[k], others[k]);
    }
    const Index kept = std::min(negatives_.kept(), std::ssize(ranking));
    std::ranges::nth_element(ranking, ranking.begin() + kept, {}, &std::pair<double, std::int32_t>::first);
    for (Index k = 0; k < negatives_.kept(); ++k) part.nearest.push_back(k < kept ? ranking[k].second : Forest::none);
  }
}

void Trainer::step(std::span<const Index> nodes, std::span<const Part> parts, double rate) {
  const Index owners = thread_count();
  std::vector<Index> owner_of(ceil_div(count_, owned_run));
  for (Index run = 0; run < std::ssize(owner_of); ++run) owner_of[run] = run % owners;
  parallel_for(owners, [&](Index owner) {
    const auto owns = [&](std::int32_t node) { return node >= frozen_ && owner_of[node / owned_run] == owner; };
    for (const Part& part : parts) {
      for (const auto& [child, other, weight] : part.forces) {
        if (owns(child)) points_.pull(child, other, weight, true);
        if (owns(other)) points_.pull(other, child, weight, false);
      }
    }
  });
  points_.move_shared(rate);
  parallel_for(ceil_div(count_, 2048), [&](Index block) {
    for (Index node = std::max(frozen_, block * 2048); node < std::min((block + 1) * 2048, count_); ++node)
      points_.move(static_cast<std::int32_t>(node), rate);
  });
  for (Index i = 0; i < std::ssize(nodes); ++i) {
    const std::span memory = negatives_.memory(static_cast<std::int32_t>(nodes[i]));
    std::copy_n(parts[i / part_nodes].nearest.begin() + i % part_nodes * std::ssize(memory), memory.size(),
                memory.begin());
  }
}

double Trainer::epoch(double rate, Random random) {
  std::vector<std::vector<Index>> batches(std::max<Index>(2, ceil_div(std::ssize(nodes_), max_batch)));
  for (const Index node : nodes_) batches[random.below(std::ssize(batches))].push_back(node);
  double loss = 0;
  Index pairs = 0;
  for (const std::span<const Index> nodes : batches) {
    const Index count = ceil_div(std::ssize(nodes), part_nodes);
    parts_.resize(std::max(count, std::ssize(parts_)));
    parallel_for(count, [&](Index i) {
      weigh(nodes.subspan(i * part_nodes, std::min(part_nodes, std::ssize(nodes) - i * part_nodes)),
            random.fork(nodes[i * part_nodes]), parts_[i]);
    });
    step(nodes, std::span(parts_).first(count), rate);
    for (const Part& part : std::span(parts_).first(count)) {
      loss += part.loss;
      pairs += part.pairs;
    }
  }
  return loss / static_cast<double>(pairs);
}

}  // namespace geodesica::hierarchy
