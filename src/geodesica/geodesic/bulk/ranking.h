#pragma once

#include <unordered_map>

#include "geodesica/geodesic/bulk/near_distances.h"
#include "geodesica/geodesic/graph/chord_neighbors.h"

namespace geodesica {

/// What is known of the pairs among some points, in either direction.
class Outcomes {
 public:
  explicit Outcomes(Index points) : points_(points) {}

  void set(const Link& link, const NearDistance& outcome);
  [[nodiscard]] NearDistance of(Index i, Index j) const;
  [[nodiscard]] Index key(Index i, Index j) const { return std::min(i, j) * points_ + std::max(i, j); }

 private:
  Index points_;
  std::unordered_map<Index, NearDistance> known_;
};

/// The candidates for the neighbours of all points. Each ranks by its distance once that is known, and before by the
/// least that it is likely to be.
class Ranking {
 public:
  Ranking(const SolverContext& context, ConstMatrixView points, Index count, NeighborLists chords);

  /// Ranks anew, and lengthens the lists that may lack a neighbour.
  void update(const Outcomes& outcomes);
  /// Once all the nearest are solved: ranks the others by their chords from now on, if that leaves few to solve.
  bool drop_estimates(const Outcomes& outcomes);

  [[nodiscard]] const std::vector<Index>& nearest(Index i) const { return nearest_[i]; }
  /// The candidates whose straight lines must be measured before `nearest` is worth solving.
  [[nodiscard]] const std::vector<Index>& unmeasured(Index i) const { return unmeasured_[i]; }

 private:
  using Candidate = NearestList::Entry;

  void learn_power(const Outcomes& outcomes);
  /// Each turns chords into what ranks, and gives the share of its chord that no distance is thought to fall under.
  double estimate_by_lines(Index i, std::span<const NearDistance> known, std::vector<Candidate>& list);
  double estimate_under_steering(Index i, std::span<const NearDistance> known, std::vector<Candidate>& list) const;
  /// False if a point that is not in the list could be among the nearest.
  bool rank(Index i, const Outcomes& outcomes);
  void widen(std::span<const Index> some);
  void measure_plainly(std::span<const Index> some);

  const Metric& metric_;
  const Metric& plain_;
  ConstMatrixView points_;
  Index count_;
  NeighborLists chords_;
  std::vector<std::vector<Index>> nearest_;
  std::vector<std::vector<Index>> unmeasured_;
  std::vector<char> settled_;  ///< Whether all of a point's nearest are solved, so that they are final.
  std::vector<Vector> plain_chords_;
  /// Few distances are under chord·(line / chord)^power. Until some paths show it, this is its median on picture VAEs.
  double power_ = 0.5;
  bool has_power_ = false;
};

}  // namespace geodesica
