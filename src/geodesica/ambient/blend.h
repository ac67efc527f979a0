#pragma once

// A(x) = Σ_k w_k(x)·M_k, where w is the kernels on some centres, normalized to a sum of 1 (Eq. 4).

#include "geodesica/ambient/term.h"

namespace geodesica::ambient {

/// M = factorᵀ·factor + diag(diagonal)
struct LowRank {
  Matrix factor;
  RowVector diagonal;
};

/// The fitted term for one matrix at each centre. It takes the bandwidth from `term`, or chooses one.
[[nodiscard]] io::Settings blend_settings(const io::Settings& term, const Matrix& centers,
                                          const std::vector<LowRank>& matrices);

/// Learns a matrix from labelled points, for the place `center`.
using LocalLearner =
    std::function<LowRank(const RowVector& center, const Matrix& points, const std::vector<Index>& classes)>;

/// The fitted term for matrices learned at the term's `centers`, or else at `clusters` k-means centres.
[[nodiscard]] io::Settings learn_blend(const io::Settings& term, const TermData& term_data, Index usual_clusters,
                                       const LocalLearner& learn);

[[nodiscard]] std::unique_ptr<Term> read_blend(const io::Settings& fitted, Index dim);

/// The indices of the `count` least values, from the least on.
[[nodiscard]] std::vector<Index> least(const Vector& values, Index count);

}  // namespace geodesica::ambient
