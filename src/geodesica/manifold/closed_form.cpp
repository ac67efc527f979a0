#include "geodesica/manifold/closed_form.h"

#include <charconv>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/spelling.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/fitting/products.h"
#include "geodesica/manifold/formulas.h"

namespace geodesica {
namespace {

constexpr Index path_segments = 64;
constexpr Index max_dim = 100'000;

template <class Values>
Estimates<Values> exact(Values values) {
  Estimates<Values> result{std::move(values)};
  result.errors.setZero(result.values.rows());
  for (const auto& row : result.values.rowwise())
    result.status.push_back(row.allFinite() ? Status::converged : Status::not_finite);
  return result;
}

template <class Values, class Formula>
Values for_each_row(Index rows, Index columns, const Formula& formula) {
  constexpr Index block = 1024;
  const Watchdog::Scope unwatched;  // Formulas are quick, and their results have no place for a cut.
  Values values(rows, columns);
  parallel_for(ceil_div(rows, block), [&](Index b) {
    for (Index i = b * block; i < std::min(rows, (b + 1) * block); ++i) values.row(i) << formula(i);
  });
  return values;
}

class ClosedForm final : public Manifold {
 public:
  explicit ClosedForm(SharedFormulas formulas) : f_(std::move(formulas)) {
    if (dim() < 1 || dim() > max_dim) throw InputError("the dimension is {}; choose from 1 to {}", dim(), max_dim);
  }

  [[nodiscard]] Index dim() const override { return f_->dim; }
  [[nodiscard]] Index coordinates() const override { return f_->coordinates; }

  void require(ConstMatrixView points, std::string_view name) const override {
    Manifold::require(points, name);
    for (Index i = 0; i < points.rows(); ++i) {
      if (const char* fault = f_->fault(points.row(i))) throw InputError("{}: point {} (from 0) {}", name, i, fault);
    }
  }

  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override {
    require(points, "the points");
    const Index n = coordinates();
    return for_each_row<Matrix>(points.rows(), n * n, [&](Index i) {
      RowVector tensor(n * n);
      for (Index axis = 0; axis < n; ++axis)
        tensor.segment(axis * n, n) = f_->lower(points.row(i), RowVector::Unit(n, axis));
      return tensor;
    });
  }

  [[nodiscard]] Vector inner(ConstMatrixView points, ConstMatrixView u, ConstMatrixView v) const override {
    require_vectors(points, u);
    require_vectors(points, v);
    return for_each_row<Vector>(points.rows(), 1,
                                [&](Index i) { return f_->lower(points.row(i), u.row(i)).dot(v.row(i)); });
  }

  /// Gram-Schmidt on the axes' tangent parts, the longest remainder first.
  [[nodiscard]] Matrix frame(const RowVector& point) const override {
    require(point, "the point");
    Matrix rest(coordinates(), coordinates());
    for (Index axis = 0; axis < rest.rows(); ++axis)
      rest.row(axis) = f_->tangent(point, RowVector::Unit(rest.rows(), axis));
    Matrix basis(dim(), coordinates());
    for (Index i = 0; i < dim(); ++i) {
      Index longest = 0;
      rest.rowwise().squaredNorm().maxCoeff(&longest);
      basis.row(i) = rest.row(longest) / std::sqrt(f_->lower(point, rest.row(longest)).dot(rest.row(longest)));
      rest -= Vector(rest * f_->lower(point, basis.row(i)).transpose()) * basis.row(i);
    }
    return basis;
  }

  [[nodiscard]] Vector log_volume(ConstMatrixView points) const override {
    require(points, "the points");
    return for_each_row<Vector>(points.rows(), 1, [&](Index i) { return f_->log_volume(points.row(i)); });
  }

  /// The nodes lie on the geodesic, and the length is the geodesic's own.
  [[nodiscard]] std::vector<Path> paths(ConstMatrixView from, ConstMatrixView to,
                                        const SolverOptions& options) const override {
    require_pairs(from, to, options);
    const Watchdog::Scope unwatched;
    std::vector<Path> result(from.rows());
    parallel_for(from.rows(), [&](Index i) {
      const RowVector step = f_->log(from.row(i), to.row(i)) / path_segments;
      const double length = f_->distance(from.row(i), to.row(i));
      Path& path = result[i] = {from.row(i).replicate(path_segments + 1, 1),
                                Vector::Constant(path_segments, length / path_segments), length};
      for (Index k = 1; k < path_segments; ++k)
        path.points.row(k) = f_->exp(from.row(i), static_cast<double>(k) * step);
      path.points.bottomRows(1) = to.row(i);
      if (!std::isfinite(length) || !path.points.allFinite()) path = undefined_path(path.points);
    });
    return result;
  }

  [[nodiscard]] Scalars distance(ConstMatrixView from, ConstMatrixView to,
                                 const SolverOptions& options) const override {
    require_pairs(from, to, options);
    return exact(for_each_row<Vector>(from.rows(), 1, [&](Index i) { return f_->distance(from.row(i), to.row(i)); }));
  }

  [[nodiscard]] bool is_closed_form() const override { return true; }

  [[nodiscard]] bool is_euclidean() const override { return f_->is_euclidean(); }

  [[nodiscard]] NeighborGraph neighbors(ConstMatrixView points, Index count,
                                        const SolverOptions& options) const override {
    require_neighbors(points, count, options);
    const Watchdog watchdog(options.time_limit, options.progress);
    fitting::Neighbors found;
    if (!is_euclidean() || !in_time([&] { found = fitting::nearest_others(points, count); }))
      return Manifold::neighbors(points, count, options);
    const Index size = found.indices.size();
    return {std::move(found.indices), std::move(found.distances), Matrix::Zero(points.rows(), count),
            std::vector(size, Status::converged)};
  }

  [[nodiscard]] Matrix rough_distances(ConstMatrixView a, ConstMatrixView b) const override {
    require(a, "the starts");
    require(b, "the ends");
    if (is_euclidean()) return fitting::exact_distances(a, b);
    Matrix distances(a.rows(), b.rows());
    const Index block = ceil_div(Index{1} << 16, b.size() + 1);
    parallel_for(ceil_div(a.rows(), block), [&](Index part) {
      for (Index i = part * block; i < std::min((part + 1) * block, a.rows()); ++i) {
        for (Index j = 0; j < b.rows(); ++j) distances(i, j) = f_->distance(a.row(i), b.row(j));
      }
    });
    return distances;
  }

  [[nodiscard]] Rows exp(ConstMatrixView points, ConstMatrixView vectors,
                         const SolverOptions& /*options*/) const override {
    require_tangents(points, vectors);
    return exact(for_each_row<Matrix>(points.rows(), coordinates(), [&](Index i) {
      RowVector end = f_->exp(points.row(i), f_->tangent(points.row(i), vectors.row(i)));
      // So far out that float64 cannot tell the point from the boundary.
      if (f_->fault(end) != nullptr) end.setConstant(std::nan(""));
      return end;
    }));
  }

  [[nodiscard]] Rows log(ConstMatrixView from, ConstMatrixView to, const SolverOptions& options) const override {
    require_pairs(from, to, options);
    return exact(
        for_each_row<Matrix>(from.rows(), coordinates(), [&](Index i) { return f_->log(from.row(i), to.row(i)); }));
  }

  [[nodiscard]] Rows transport(ConstMatrixView from, ConstMatrixView to, ConstMatrixView vectors,
                               const SolverOptions& options) const override {
    require_pairs(from, to, options);
    require_tangents(from, vectors);
    return exact(for_each_row<Matrix>(from.rows(), coordinates(),
                                      [&](Index i) { return f_->transport(from.row(i), to.row(i), vectors.row(i)); }));
  }

  [[nodiscard]] Scalars curvature(ConstMatrixView points, const SolverOptions& /*options*/) const override {
    require_surface();
    require(points, "the points");
    return exact<Vector>(Vector::Constant(points.rows(), f_->curvature()));
  }

 private:
  void require_tangents(ConstMatrixView points, ConstMatrixView vectors) const {
    require_vectors(points, vectors);
    for (Index i = 0; i < points.rows(); ++i) {
      if ((f_->tangent(points.row(i), vectors.row(i)) - vectors.row(i)).norm() > 1e-4 * vectors.row(i).norm() + 1e-12) {
        throw InputError("vector {} (from 0) is not tangent at its point; remove its part along the point", i);
      }
    }
  }

  SharedFormulas f_;
};

}  // namespace

std::shared_ptr<const Manifold> euclidean_space(Index dim) {
  return std::make_shared<ClosedForm>(euclidean_formulas(dim));
}
std::shared_ptr<const Manifold> sphere(Index dim) { return std::make_shared<ClosedForm>(sphere_formulas(dim)); }
std::shared_ptr<const Manifold> poincare_ball(Index dim) {
  return std::make_shared<ClosedForm>(poincare_formulas(dim));
}
std::shared_ptr<const Manifold> lorentz_space(Index dim) { return std::make_shared<ClosedForm>(lorentz_formulas(dim)); }

std::shared_ptr<const Manifold> closed_form_space(std::string_view name) {
  constexpr std::array makers{euclidean_formulas, sphere_formulas, poincare_formulas, lorentz_formulas};
  std::vector<SharedFormulas> factors;
  for (size_t first = 0; first <= name.size();) {
    const std::string_view part = name.substr(first, name.find(',', first) - first);
    const size_t colon = std::min(part.find(':'), part.size());
    const size_t kind = find_name(part.substr(0, colon), {"euclidean", "sphere", "poincare", "lorentz"}, "space");
    Index dim = 0;
    if (colon == part.size() || std::from_chars(part.begin() + colon + 1, part.end(), dim).ptr != part.end() ||
        dim < 1 || dim > max_dim) {
      throw InputError("{}: give a dimension from 1 to {}, as in poincare:2", part, max_dim);
    }
    factors.push_back(makers.at(kind)(dim));
    first += part.size() + 1;
  }
  return std::make_shared<ClosedForm>(product_formulas(std::move(factors)));
}

}  // namespace geodesica
