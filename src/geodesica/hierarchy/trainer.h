#pragma once

#include "geodesica/hierarchy/negatives.h"
#include "geodesica/hierarchy/points.h"

namespace geodesica::hierarchy {

/// Lowers, for each pair, −log(likeness of the ancestor / (that + the likenesses of the negatives)), as Nickel and
/// Kiela (2017) do. A node's pairs share its negatives. Each batch sees the points as they were before it, and each
/// node's gradient is summed in a fixed order, so the result does not depend on the threads.
class Trainer {
 public:
  /// The pairs are those `listed`, or if that is empty, all of the ancestry. The first `frozen` nodes do not move.
  Trainer(const Ancestry& ancestry, const Relation& listed, Points& points, Negatives& negatives, Index frozen);

  /// Gives the mean loss of a pair.
  double epoch(double rate, Random random);

 private:
  /// How the loss grows with the distance from a child to another node.
  struct Force {
    std::int32_t child;
    std::int32_t other;
    float weight;
  };
  /// The work on a fixed part of a batch.
  struct Part {
    std::vector<Force> forces;
    std::vector<std::int32_t> nearest;  ///< The new memories of its nodes.
    double loss = 0;
    Index pairs = 0;
  };

  /// The pairs of one epoch.
  void choose_ties(std::int32_t node, Random& random, std::vector<Tie>& ties) const;
  void weigh(std::span<const Index> nodes, Random random, Part& part) const;
  void step(std::span<const Index> nodes, std::span<const Part> parts, double rate);

  const Ancestry& ancestry_;
  const Relation& listed_;
  Index count_;
  Points& points_;
  Negatives& negatives_;
  Index frozen_;
  std::vector<Index> nodes_;
  std::vector<Part> parts_;
};

}  // namespace geodesica::hierarchy
