#include "geodesica/flows/units.h"

#include <numbers>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/fitting/pca.h"
#include "geodesica/io/data_kind.h"
#include "geodesica/io/picture.h"

namespace geodesica::flows {

using namespace net;

namespace {

/// The thickness of a wall, as a share of the column's standard deviation.
constexpr double wall_share = 0.1;
/// A value nearer to a wall than this share of its thickness counts as that near.
constexpr double nearest_to_wall = 1e-4;

/// Sends the values between `low` and `high` to all numbers, and leaves those away from the walls where they are. Its
/// inverse is low + softplus(u − low) − softplus(u − high). All is in units of a wall's thickness.
void add_walls(Chain& chain, const RowVector& low, const RowVector& high) {
  // An open side gets a wall that is never reached.
  const Value a = as_values(low.cwiseMax(-1e30));
  const Value b = as_values(high.cwiseMin(1e30));
  const auto fill = [](const Value& gap) {
    return -map(Function::expm1, -combine(Arithmetic::maximum, gap, scalar(nearest_to_wall)));
  };
  const Value x = chain.value;
  const Value log_above = map(Function::log, fill(x - a));
  const Value log_below = map(Function::log, fill(b - x));
  const Value log_span = as_values((-(low - high).array().exp()).log1p());
  chain.add(x + log_above - log_below, log_span - log_above - log_below,
            [=](const Value& u) { return u + map(Function::softplus, a - u) - map(Function::softplus, u - b); });
}

/// A column whose values never pass 0 is bounded there, if a normal fit would have put ten or more past it: by chance,
/// that happens once in e¹⁰. Empty if there is no such column.
Matrix walls_at_zero(const Survey& survey, const RowVector& mean, const RowVector& scales, Index rows) {
  Matrix bounds = Eigen::Vector2d(-HUGE_VAL, HUGE_VAL).replicate(1, mean.size());
  for (Index j = 0; j < mean.size(); ++j) {
    const double past =
        0.5 * std::erfc(std::abs(mean[j]) / scales[j] / std::numbers::sqrt2) * static_cast<double>(rows);
    if (past < 10 || survey.low[j] == survey.high[j]) continue;
    if (survey.low[j] >= 0) bounds(0, j) = 0;
    if (survey.high[j] <= 0) bounds(1, j) = 0;
  }
  return bounds.array().isFinite().any() ? bounds : Matrix();
}

}  // namespace

Survey::Survey(const io::Dataset& data)
    : low(RowVector::Constant(data.row_size(), HUGE_VAL)), high(-low), whole(RowVector::Ones(data.row_size())) {
  for (Index row = 0; row < data.rows(); ++row) {
    const Matrix values = data.read_exactly(std::span(&row, 1));
    low = low.cwiseMin(values);
    high = high.cwiseMax(values);
    whole = (values.array() == values.array().round()).select(whole, 0);
  }
}

Units::Units(const io::Dataset& data) : shape(data.row_shape()) {
  if (shape.empty()) shape = {1};
  const fitting::Moments moments = fitting::column_moments(data);
  pixels = fitting::looks_like_pixels(moments, shape, io::are_pictures(shape, [&] { return data; }));
  mean = moments.mean;
  scales = moments.variance.cwiseSqrt();
  if (pixels) scales.setConstant(std::sqrt(moments.variance.mean()));

  const FloatMatrix some = data.read(thin_out(index_range(0, data.rows()), 256));
  const double range = moments.high.maxCoeff() - moments.low.minCoeff();
  cells.resize(mean.size());
  fixed = (moments.low.array() == moments.high.array()).cast<double>() * (pixels ? 0 : 1);
  for (Index j = 0; j < mean.size(); ++j) {
    const bool is_whole = (some.col(j).array() == some.col(j).array().round()).all();
    // From 2²³ on, every float is whole.
    cells[j] = pixels ? range / 255 : is_whole && std::abs(mean[j]) + scales[j] < 1e6 ? 1 : 0;
    if (fixed[j] > 0) scales[j] = (cells[j] = std::max(1e-5 * std::abs(mean[j]), 1e-12)) / std::sqrt(12);
  }
}

Units::Units(const io::Dataset& data, const Matrix& given_bounds) : Units(data) {
  bounds = given_bounds;
  if (pixels || shape.size() > 1) return;
  const Matrix some = some_rows(data);
  const Survey survey(data);
  if (bounds.size() == 0) bounds = walls_at_zero(survey, mean, scales, data.rows());
  warp = Warp::fit(some, mean.size() <= max_bent);
  if (survey.whole.any()) whole = survey.whole;
  for (Index j = 0; j < mean.size(); ++j) {
    if (survey.low[j] == survey.high[j]) continue;
    cells[j] = survey.whole[j];
    if (bounds.size() > 0 && survey.whole[j] > 0)
      bounds.col(j) << std::ceil(bounds(0, j)) - 0.5, std::floor(bounds(1, j)) + 0.5;
  }
  if (warp.empty()) return;
  const Matrix warped = warp.apply(some);
  for (Index j = 0; j < mean.size(); ++j) {
    if (warp.centers[j] == 0 && warp.knees[j] == 0) continue;
    mean[j] = warped.col(j).mean();
    scales[j] = std::sqrt((warped.col(j).array() - mean[j]).square().mean());
  }
}

Matrix some_rows(const io::Dataset& data) {
  const Index count = std::clamp<Index>((Index{1} << 22) / data.row_size(), 64, 8192);
  return data.read_exactly(thin_out(index_range(0, data.rows()), count));
}

void Units::add_to(Chain& chain) const {
  const double share = bounds.size() > 0 ? wall_share : 1;
  const RowVector factors = (share * scales).cwiseInverse();
  chain.rescale(factors, -mean.cwiseProduct(factors));
  if (bounds.size() == 0) return;
  const Matrix walls = warp.apply(bounds);
  add_walls(chain, (walls.row(0) - mean).cwiseProduct(factors), (walls.row(1) - mean).cwiseProduct(factors));
  chain.rescale(RowVector::Constant(mean.size(), share), RowVector::Zero(mean.size()));
}

void Units::read(const io::Dataset& data, Index row, Random& draws, float* out) const {
  Matrix values = data.read_exactly(std::span(&row, 1));
  for (Index j = 0; j < cells.size(); ++j) {
    if (cells[j] == 0) continue;
    const double low = std::max(bounds.size() > 0 ? bounds(0, j) : -HUGE_VAL, values(0, j) - cells[j] / 2);
    const double high = std::min(bounds.size() > 0 ? bounds(1, j) : HUGE_VAL, values(0, j) + cells[j] / 2);
    values(0, j) = low + (high - low) * draws.uniform();
  }
  Eigen::Map<FloatMatrix>(out, 1, cells.size()) = warp.apply(std::move(values)).cast<float>();
}

FloatMatrix Units::sample(const io::Dataset& data, Index count, Random& draws) const {
  const std::vector<Index> rows = thin_out(index_range(0, data.rows()), count);
  FloatMatrix values(rows.size(), mean.size());
  for (Index i = 0; i < values.rows(); ++i) read(data, rows[i], draws, values.row(i).data());
  return values;
}

bool has_pyramid(const Shape& shape) {
  const std::optional<io::FrameLayout> layout = io::frame_layout(shape);
  return layout && std::min(layout->height, layout->width) >= 4 &&
         (layout->channels > 1 || layout->height * layout->width % 2 == 0);
}

void add_image_layout(Chain& chain, const Shape& shape) {
  if (!has_pyramid(shape)) {
    throw InputError("rows of shape {} are no images of 4 × 4 or more with colour or an even side; choose dense layers",
                     to_string(shape));
  }
  const auto [height, width, channels, channels_first] = *io::frame_layout(shape);
  if (channels_first) {
    chain.reshape({channels, height, width});
    chain.add(transpose(chain.value, {1, 2, 0}), nullptr, [](const Value& y) { return transpose(y, {2, 0, 1}); });
  }
  chain.reshape({1, height, width, channels});
}

}  // namespace geodesica::flows
