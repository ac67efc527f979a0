#pragma once

#include "geodesica/ambient/material.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::ambient {

/// A(x) = scale·I + diag(diagonal) + Σ weights_k·F_kᵀF_k + Σ weight·JᵀJ, as expressions of x. A null part is zero.
struct LocalTensor {
  struct Blend {
    net::Value weights;  ///< (K)
    Matrix factors;      ///< The K matrices F_k, each with as many rows, one below the other.
  };
  /// A function of x, whose Jacobian is the J.
  struct Map {
    net::Value values;
    net::Value weight;
  };
  net::Value scale;
  net::Value diagonal;
  std::vector<Blend> blends;
  std::vector<Map> maps;

  [[nodiscard]] bool has_only_maps() const { return !scale && !diagonal && blends.empty(); }
};

/// Where a term is evaluated: at a node of a curve. A segment takes the mean of its two ends' tensors, since the
/// tensor at a chord's middle would let nodes step aside from a ridge.
struct Place {
  net::Value point;      ///< In data space, in its own shape.
  net::Value projected;  ///< Flat, in the recipe's space.

  /// The projected point, along the axes under the fitted term's key `view` if it has one.
  [[nodiscard]] net::Value seen_by(const io::Settings& fitted) const;
};

/// One `kind` of term. Each has a file in terms/ and a line in `term_kinds`.
struct TermKind {
  std::string name;
  std::vector<std::string> keys;
  /// Turns a recipe's term into one that holds every number that `build` needs. That is what a saved metric stores.
  io::Settings (*fit)(const io::Settings& term, const Material& material);
  LocalTensor (*build)(const io::Settings& fitted, const Place& place);
  /// For a tensor that is not a plain number times the identity: rewrites what depends on the unit of length, beyond
  /// the kernels, and gives a factor that it took out of the tensor to keep it in the range of float32.
  double (*rescale)(io::Settings& fitted, Index dim, double unit) = nullptr;
  /// Whether its scale, to the power of its weight, multiplies the sum of the other terms.
  bool multiplies = false;
};

[[nodiscard]] const std::vector<TermKind>& term_kinds();

[[nodiscard]] TermKind support_kind();
[[nodiscard]] TermKind cost_kind();
[[nodiscard]] TermKind local_covariance_kind();
[[nodiscard]] TermKind local_lda_kind();
[[nodiscard]] TermKind mixture_kind();
[[nodiscard]] TermKind features_kind();
[[nodiscard]] TermKind likeness_kind();
[[nodiscard]] TermKind contrast_kind();

/// log k(x, c) for each of the fitted term's `centers`, with its `bandwidth` or its `bandwidths`.
[[nodiscard]] net::Value kernel_logs(const io::Settings& fitted, const net::Value& x);

/// Throws InputError if the term has `key` together with one of `others`, which would have no effect.
void require_alone(const io::Settings& term, std::string_view key, std::initializer_list<std::string_view> others);

}  // namespace geodesica::ambient
