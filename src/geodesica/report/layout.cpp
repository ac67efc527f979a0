#include "geodesica/report/layout.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"

namespace geodesica::report {
namespace {

constexpr Index placing_codes = 8;

}  // namespace

void require_row_for_each_code(const Matrix& values, Index columns, Index codes, std::string_view name) {
  if (values.rows() != codes || values.cols() != columns) {
    throw InputError("{}: {} row(s) of {} value(s); give {} for each of the {} codes", name, values.rows(),
                     values.cols(), columns, codes);
  }
  if (!values.allFinite()) throw InputError("{}: a value is NaN or infinite; give finite ones", name);
}

Matrix place_among(const Matrix& codes, const Matrix& places, const Matrix& points) {
  Matrix placed(points.rows(), places.cols());
  const Index count = std::min(placing_codes, codes.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    if (!points.row(i).allFinite()) {
      placed.row(i).setConstant(std::nan(""));
      continue;
    }
    const Vector distances = (codes.rowwise() - points.row(i)).rowwise().norm();
    std::vector<Index> order = index_range(0, codes.rows());
    std::ranges::partial_sort(order, order.begin() + std::min(count + 1, codes.rows()), {},
                              [&](Index k) { return std::pair(distances[k], k); });
    const double reach = count < codes.rows() ? distances[order[count]] : HUGE_VAL;
    order.resize(count);
    const Vector weights = (distances(order).array().inverse() - 1 / reach).square();
    const bool blends = weights.allFinite() && weights.sum() > 0;
    placed.row(i) = blends ? RowVector(weights.transpose().lazyProduct(places(order, Eigen::all)) / weights.sum())
                           : RowVector(places.row(order[0]));
  }
  return placed;
}

// Each is the place farthest from those before it, starting in the middle.
std::vector<Index> choose_apart(const Matrix& places, Index count, double side) {
  std::vector<Index> chosen;
  if (places.rows() == 0) return chosen;
  Index next = 0;
  (places.rowwise() - RowVector(places.colwise().mean())).rowwise().squaredNorm().minCoeff(&next);
  Vector gaps = Vector::Constant(places.rows(), HUGE_VAL);
  while (std::ssize(chosen) < count && gaps[next] > side) {
    chosen.push_back(next);
    gaps = gaps.cwiseMin((places.rowwise() - places.row(next)).cwiseAbs().rowwise().maxCoeff());
    gaps.maxCoeff(&next);
  }
  return chosen;
}

}  // namespace geodesica::report
