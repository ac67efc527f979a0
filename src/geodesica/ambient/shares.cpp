#include "geodesica/ambient/shares.h"

#include "geodesica/ambient/ambient_form.h"
#include "geodesica/core/points.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/constants.h"

namespace geodesica::ambient {
namespace {

using net::Value;

/// The sum of the lengths of the steps between two sets of points, under the mean of their ends' tensors.
double sum_of_steps(AmbientForm form, const Shape& shape, const Matrix& from, const Matrix& to) {
  const Units units = Units::of(from);
  const double length = form.convert(units);
  const RowVector origin = units.origin.size() > 0 ? units.origin : RowVector::Zero(from.cols());
  const net::Values ends{net::input({from.cols()}), net::input({from.cols()})};
  const auto tensor_at = [&](const Value& x) {
    return form.at({net::reshape(x * net::scalar(units.unit) + net::as_values(origin), shape), form.project(x), x});
  };
  const std::array tensors{tensor_at(ends[0]), tensor_at(ends[1])};
  Value energy = net::filled({1}, 0);
  for (const LocalTensor& tensor : tensors) {
    if (!tensor.has_only_maps()) energy = energy + AmbientForm::squared_length(tensor, form.project(ends[1] - ends[0]));
    for (size_t k = 0; k < tensor.maps.size(); ++k)
      energy =
          energy + net::squared_norm(tensors[1].maps[k].values - tensors[0].maps[k].values) * tensor.maps[k].weight;
  }
  const auto converted = [&](const Matrix& x) -> FloatMatrix {
    return ((x.rowwise() - origin) / units.unit).cast<float>();
  };
  const FloatArray energies =
      net::evaluate({ends, {energy}}, {converted(from).data(), converted(to).data()}, from.rows())[0];
  return length * (as_rows(energies).cast<double>() / 2).cwiseSqrt().sum();
}

}  // namespace

Vector mean_stretches(const io::Settings& base, std::span<const io::Settings> terms, const TermData& term_data) {
  const Matrix from = distinct_rows(term_data.some_points());
  if (from.rows() < 2) return {};
  const Matrix seen = term_data.project(from);
  const fitting::Neighbors near = fitting::nearest(seen, seen, 2);
  const Matrix to = from(near.indices.col(1), Eigen::all);
  Vector stretches(terms.size());
  for (Index k = 0; io::Settings term : terms) {
    term.set("weight", 1.0);
    io::Settings alone = base;
    alone.append("term", std::move(term));
    stretches[k++] = sum_of_steps({AmbientMetric::of_fitted(alone), from.cols()}, term_data.shape(), from, to);
  }
  stretches /= near.distances.col(1).sum();
  return stretches.allFinite() && stretches.minCoeff() > 0 ? stretches : Vector();
}

}  // namespace geodesica::ambient
