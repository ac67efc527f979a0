#include "geodesica/models/generator.h"

#include <fmt/ranges.h>

#include "geodesica/core/quantile.h"
#include "geodesica/io/checkpoint.h"
#include "geodesica/io/numbers.h"
#include "geodesica/models/columns.h"
#include "geodesica/models/depth.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::models {

using net::as_constant;

Task::Task(const io::Data& all, const FitOptions& chosen)
    : given(all.rows),
      data(all.schema.takes_missing ? filled_with_means(given) : given),
      schema(all.schema),
      labels(all.labels),
      covariates(all.covariates),
      options(chosen),
      size(data.row_size()),
      shape(data.row_shape()),
      moments(fitting::column_moments(data)) {
  if (shape.empty()) shape = {1};
  holds_pictures = all.pictures || data.type().bytes == 1;
  is_mixed = schema.takes_missing || schema.has_categories();
  is_picture = !schema.has_categories() && all.depths.size() == 0 && io::are_pictures(shape, [&] { return data; });
  has_pixels = !is_mixed && options.standardize != true && fitting::looks_like_pixels(moments, shape, is_picture);
  is_standardized = is_mixed || options.standardize.value_or(has_own_units(*this) && drowns_columns(moments.variance));
  has_common_scale = !is_mixed && (options.scale == Scaling::automatic ? has_pixels : options.scale == Scaling::common);
  scales = has_common_scale ? RowVector::Constant(size, std::sqrt(moments.variance.mean()))
                            : RowVector((is_mixed ? column_variances(*this) : moments.variance).cwiseSqrt());
  // A constant column gets a unit so small that it stays constant.
  const double least = (scales.array() > 0).select(scales, HUGE_VAL).minCoeff();
  scales = (scales.array() > 0).select(scales, (1e-3 * moments.mean.cwiseAbs()).cwiseMin(least).cwiseMax(1e-3 * least));
  if (!models_counts(options) || (all.depths.size() == 0 && !options.size_factors)) return;
  const Vector depths = depths_of(all);
  depth = median_depth(depths);
  size_factors = depths / depth;
}

bool models_counts(const FitOptions& options) {
  return options.likelihood == Likelihood::poisson || options.likelihood == Likelihood::negative_binomial;
}

net::Value Task::standardize(const net::Value& x) const {
  // Training never moves the weights of a constant column, so another value there would only add noise.
  const RowVector factors = (moments.variance.array() > 0).select(scales.cwiseInverse(), 0);
  return (x - as_constant(moments.mean, {size})) * as_constant(factors, {size});
}

net::Value Task::restore(const net::Value& x) const {
  return x * as_constant(scales, {size}) + as_constant(moments.mean, {size});
}

FloatMatrix Task::sample(Index count) const {
  const std::vector<Index> rows =
      Random(options.training.seed).choose(std::min(count, std::max<Index>(256, (Index{1} << 22) / size)), data.rows());
  return ((data.read(rows).cast<double>().rowwise() - moments.mean) * scales.cwiseInverse().asDiagonal()).cast<float>();
}

std::string Task::identity() const {
  return fmt::format("{} {} {} {} {}{}", static_cast<int>(options.model), static_cast<int>(options.likelihood),
                     has_common_scale, options.beta, io::digest(given),
                     covariates.size() > 0 ? fmt::format(" {}", io::digest(io::as_bytes(covariates))) : "");
}

Matrix scaled_axes(const FloatMatrix& rows, Index count, std::uint64_t seed) {
  const fitting::PrincipalComponents components =
      fitting::principal_components(io::Dataset::of(rows), std::min(count, rows.cols()), seed, 4);
  Matrix axes = Matrix::Zero(count, rows.cols());
  axes.topRows(components.axes.rows()) = components.variances.cwiseSqrt().asDiagonal() * components.axes;
  return axes;
}

}  // namespace geodesica::models
