#include "geodesica/counterfactual/row_measures.h"

#include "geodesica/ambient/ambient_form.h"
#include "geodesica/core/points.h"
#include "geodesica/latent/own_cost.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::counterfactual {
namespace {

/// Of the trapezoidal rule, which lets the place of the answer itself count.
constexpr Index line_parts = 4;

}  // namespace

Oddness::Oddness(const Space& space, const Profile& profile) : space_(space), profile_(profile) {
  const Matrix values = profile.schema.values_of(spread_rows(profile.examples, 512));
  const auto [codes, decoded] = rebuild(values);
  center_ = codes.colwise().mean();
  variance_ = (codes.rowwise() - center_).cwiseAbs2().colwise().mean();
  // A latent that the model does not use has nearly the same code for all rows.
  variance_ = variance_.cwiseMax(variance_.mean() + 1e-30);
  noise_ = profile.summary.has("errors") ? RowVector(profile.summary.rows("errors", values.cols()).row(0))
                                         : nan_to(0, (values - decoded).cwiseAbs2()).colwise().mean();
  for (Index j = 0, at = 0; j < profile.size(); at += profile.schema.columns[j++].width())
    noise_[at] += std::pow(0.1 * profile.columns[j].spread, 2);
}

std::pair<Matrix, Matrix> Oddness::rebuild(const Matrix& values) const {
  Matrix codes = nan_to(0, space_.encode(io::Dataset::of_doubles(to_array(values))).values);
  Matrix decoded = space_.decode_exactly(codes);
  return {std::move(codes), std::move(decoded)};
}

Vector Oddness::operator()(const Matrix& rows) const {
  if (rows.rows() == 0) return {};
  const auto [codes, decoded] = rebuild(profile_.schema.values_of(rows));
  Vector sums(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    double sum = 0;
    for (Index k = 0; k < codes.cols(); ++k) sum += std::pow(codes(i, k) - center_[k], 2) / (2 * variance_[k]);
    for (Index j = 0, at = 0; j < profile_.size(); at += profile_.schema.columns[j++].width()) {
      const double cell = rows(i, j);
      if (std::isnan(cell)) continue;
      // Tables have outliers, so numbers get Student's t with 4 degrees of freedom.
      sum += profile_.columns[j].is_category ? -std::log(decoded(i, at + static_cast<Index>(cell)) + 1e-4)
                                             : 2.5 * std::log1p(std::pow(cell - decoded(i, at), 2) / (4 * noise_[at]));
    }
    sums[i] = sum;
  }
  return sums;
}

Stretch::Stretch(const Space& space, const AmbientMetric& metric, const Profile& profile)
    : profile_(profile), cost_(metric.own_cost()) {
  if (!metric.fitted().has("term") && !metric.fitted().has("projection") && !cost_) return;
  const Index size = profile.schema.width();
  const Matrix known = profile.schema.values_of(profile.examples);
  const RowVector counts = known.array().isFinite().cast<double>().colwise().sum().max(1);
  means_ = nan_to(0, known).colwise().sum().cwiseQuotient(counts).cast<float>();
  const ambient::AmbientForm steered(metric, size, space.parts().units);
  const ambient::AmbientForm plain({}, size, space.parts().units);
  const net::Value from = net::input({size});
  const net::Value step = net::input({size});
  const auto speed = [&](const ambient::AmbientForm& form, double share) {
    const net::Value x = from + step * net::scalar(share);
    return net::map(net::Function::sqrt,
                    ambient::AmbientForm::squared_length(form.at({x, form.project(x)}), form.project(step)));
  };
  net::Values ratios;
  for (Index k = 0; k <= line_parts; ++k)
    ratios.push_back(speed(steered, static_cast<double>(k) / line_parts) / speed(plain, 0));
  program_ = net::compile({from, step}, {{net::concatenate(ratios, 0)}});
}

Vector Stretch::operator()(const Matrix& from, const Matrix& to) const {
  if (!steers() || from.rows() == 0) return Vector::Ones(from.rows());
  const FloatMatrix own = profile_.schema.values_of(from).cast<float>();
  const FloatMatrix starts = own.array().isNaN().select(means_.replicate(own.rows(), 1), own);
  const FloatMatrix steps = own.array().isNaN().select(0, profile_.schema.values_of(to).cast<float>() - own);
  FloatMatrix ratios(from.rows(), line_parts + 1);
  net::evaluate(*program_, {starts.data(), steps.data()}, {ratios.data()}, from.rows());
  Vector sums = Vector::Zero(from.rows());
  for (Index k = 0; k <= line_parts; ++k) {
    Vector part = ratios.col(k).cast<double>() / (k % line_parts == 0 ? 2 * line_parts : line_parts);
    if (cost_)
      part.array() *= cost_->at(starts + steps * (static_cast<float>(k) / line_parts), false).first.array().sqrt();
    sums += part;
  }
  return nan_to(1, sums);
}

}  // namespace geodesica::counterfactual
