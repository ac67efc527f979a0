#pragma once

#include "geodesica/ambient/term_data.h"
#include "geodesica/fitting/rbf.h"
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
  net::Value projected;  ///< Flat, in the recipe's space; for a term with a view, along those axes.
  net::Value whole;      ///< The point again: flat, and in the units of `Term::convert`.
};

/// A term with every number that it needs.
class Term {
 public:
  /// Which part of a place it depends on.
  enum class Input : std::uint8_t { nothing, projected, point };

  virtual ~Term() = default;

  [[nodiscard]] virtual LocalTensor at(const Place& place) const = 0;
  [[nodiscard]] virtual Input input_kind() const { return Input::projected; }
  /// From now on it takes what it sees as (x − origin) / unit. Gives a factor that it took out of its tensor to keep
  /// that in the range of float32. `Place::point` stays in the data's own units.
  virtual double convert(const RowVector& /*origin*/, double /*unit*/) { return 1; }
};

/// A multiple of the identity that can change too quickly for the nodes of a curve to show it. So it is given whole
/// segments, and finds for itself where they pass it.
class NarrowTerm : public Term {
 public:
  /// The flat values that it looks at.
  [[nodiscard]] virtual net::Value coordinates(const Place& place) const = 0;
  /// Its factor on the segment from middle − step / 2 to middle + step / 2.
  [[nodiscard]] virtual net::Value across(const net::Value& middle, const net::Value& step) const = 0;

  [[nodiscard]] LocalTensor at(const Place& place) const final {
    const net::Value x = coordinates(place);
    return {.scale = across(x, net::filled(x->shape, 0))};
  }
};

/// One `kind` of term. Each has a file in terms/ and a line in `term_kinds`.
struct TermKind {
  std::string name;
  std::vector<std::string> keys;
  /// From a recipe's term to its stored form. If that has the key `view`, the term must be a multiple of the identity,
  /// and sees points only along those axes. A factor that does not apply to this data gives no keys.
  io::Settings (*fit)(const io::Settings& term, const TermData& term_data);
  /// From the stored form, for projected points of `dim` values. Throws InputError if its numbers do not fit.
  std::unique_ptr<Term> (*read)(const io::Settings& fitted, Index dim);
  /// Whether its scale, to the power of its weight, multiplies the sum of the other terms.
  bool multiplies = false;
};

/// A `read` that calls the term's constructor.
template <class Kind>
[[nodiscard]] std::unique_ptr<Term> read_as(const io::Settings& fitted, Index dim) {
  return std::make_unique<Kind>(fitted, dim);
}

[[nodiscard]] const std::vector<TermKind>& term_kinds();

[[nodiscard]] TermKind support_kind();
[[nodiscard]] TermKind cost_kind();
[[nodiscard]] TermKind local_covariance_kind();
[[nodiscard]] TermKind local_lda_kind();
[[nodiscard]] TermKind mixture_kind();
[[nodiscard]] TermKind features_kind();
[[nodiscard]] TermKind likeness_kind();
[[nodiscard]] TermKind contrast_kind();
[[nodiscard]] TermKind nearness_kind();
[[nodiscard]] TermKind class_kind();
[[nodiscard]] TermKind keep_out_kind();

/// By default, a step through what is avoided counts ten times.
inline constexpr double usual_strength = 100;

/// The term's `strength`, or else `usual`, times its `boost`.
[[nodiscard]] inline double strength_of(const io::Settings& term, double usual = usual_strength) {
  return term.positive("strength", usual) * term.positive("boost", 1);
}

/// 1 + strength·cost
[[nodiscard]] inline net::Value costing(const net::Value& cost, double strength) {
  return cost * net::scalar(strength) + net::scalar(1);
}

/// The start of a stored term that looks along `view`, which may be empty.
[[nodiscard]] io::Settings with_view(const Matrix& view);

/// The kernels on a stored term's `centers`, with its `bandwidth` or its `bandwidths`.
struct Kernels : fitting::Bumps {
  Kernels(const io::Settings& fitted, Index dim);

  void convert(const RowVector& origin, double unit);
};

/// Throws InputError if the term has `key` together with one of `others`, which would have no effect.
void require_alone(const io::Settings& term, std::string_view key, std::initializer_list<std::string_view> others);

}  // namespace geodesica::ambient
