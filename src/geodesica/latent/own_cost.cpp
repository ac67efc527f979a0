#include "geodesica/latent/own_cost.h"

#include <limits>

#include "geodesica/core/points.h"
#include "geodesica/latent/forbidden_region.h"

namespace geodesica::latent {
namespace {

/// The values that are decoded at once.
constexpr Index costed_values = Index{1} << 22;

/// The cost as a function of the code. Its gradient is that of the chain rule, or else central differences.
struct CostOfCodes {
  std::shared_ptr<const Decoder> decoder;
  OwnCost cost;
  RowVector scale;
  io::Schema schema;

  [[nodiscard]] std::pair<Vector, Matrix> operator()(const Matrix& points, bool with_gradients) const {
    Vector values(points.rows());
    Matrix gradients = Matrix::Zero(points.rows(), points.cols());
    const bool pulls = with_gradients && cost.has_gradients;
    const Index block = std::max<Index>(costed_values / decoder->size(), 1);
    for (Index first = 0; first < points.rows(); first += block) {
      const Matrix some = points.middleRows(first, std::min(block, points.rows() - first));
      FloatMatrix means = decoder->means(some);
      if (schema.origin.size() > 0) means = schema.restored(means).cast<float>();
      const auto [own, slopes] = cost.at(means, pulls);
      values.segment(first, some.rows()) = own;
      if (pulls) gradients.middleRows(first, some.rows()) = decoder->pull(some, slopes);
    }
    for (Index axis = 0; with_gradients && !pulls && axis < points.cols(); ++axis) {
      const RowVector step =
          RowVector::Unit(points.cols(), axis) * scale[axis] * std::cbrt(std::numeric_limits<float>::epsilon());
      const Eigen::ArrayXd ahead = (*this)(points.rowwise() + step, false).first;
      const Eigen::ArrayXd behind = (*this)(points.rowwise() - step, false).first;
      gradients.col(axis) = (ahead.isInf() || behind.isInf()).select(0, (ahead - behind) / (2 * step[axis]));
    }
    return {values, gradients};
  }
};

}  // namespace

// Where the cost is infinite, the factor is 1, and a barrier keeps paths out.
std::shared_ptr<const Metric> with_own_cost(std::shared_ptr<const Metric> metric,
                                            const std::shared_ptr<const Decoder>& decoder, const OwnCost& cost,
                                            const SpaceParts& parts, MetricHints& hints) {
  const CostOfCodes costs{decoder, cost, latent_scale(parts.codes, decoder->dim()), parts.schema};
  const auto factors = [costs](const Matrix& points, bool with_gradients) {
    auto [values, gradients] = costs(points, with_gradients);
    for (Index i = 0; i < values.size(); ++i) {
      if (values[i] == HUGE_VAL) gradients.row(i).setZero();
      values[i] = values[i] == HUGE_VAL ? 1 : values[i] >= 0 ? values[i] : std::nan("");
    }
    return std::pair(values, gradients);
  };
  metric = scaled_metric(metric, mean_of_ends(factors));
  if (!cost.is_guarded) return metric;
  const auto is_infinite = [costs](const Matrix& points) -> Vector {
    return (costs(points, false).first.array() == HUGE_VAL).cast<double>();
  };
  const ForbiddenRegion region{is_infinite, costs.scale};
  hints.has_narrow_costs = true;
  hints.keep_outs = [region, others = hints.keep_outs ? hints.keep_outs : hints.outputs] {
    return scaled_metric(others(), region.test());
  };
  return scaled_metric(metric, region.barrier());
}

}  // namespace geodesica::latent
