#include "geodesica/latent/callback_decoder.h"

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/latent/external_form.h"
#include "geodesica/latent/own_cost.h"
#include "geodesica/latent/spread.h"
#include "geodesica/net/cpu/program.h"

namespace geodesica::latent {
namespace {

FloatMatrix features_at(const ExternalDecoder& link, const Matrix& points, Index size, bool keeps) {
  Watchdog::check();
  FloatMatrix features = link.forward(points, {}, keeps).features;
  if (features.rows() != points.rows() || features.cols() != size)
    throw InputError("the decoder's outputs change their shape; give one row of the same size for each point");
  return features;
}

}  // namespace

std::shared_ptr<const CallbackDecoder> CallbackDecoder::with_std(net::Graph std, std::optional<Pooling> pooling) const {
  const auto other = std::make_shared<CallbackDecoder>(*this);
  std::tie(other->std_, other->std_pooling_) = std::pair(std::move(std), std::move(pooling));
  return other;
}

std::shared_ptr<const Decoder> CallbackDecoder::pooled(const Pooling& pooling) const {
  const auto other = std::make_shared<CallbackDecoder>(*this);
  other->pooling_ = pooling;
  return other;
}

std::optional<net::Graph> CallbackDecoder::fitted_std() const {
  return std_ && !pooling_ ? at_full_size(*std_, std_pooling_) : std_;
}

ExternalDecoder CallbackDecoder::outputs(Index count) const {
  return connect_({false, count, {}, count > 1}, pooling_);
}

void CallbackDecoder::fetch(Index count, ConstMatrixView points, float* rows) const {
  const ExternalDecoder link = outputs(count);
  for (Index first = 0; first < points.rows(); first += link.batch_rows) {
    const Matrix some = points.middleRows(first, std::min(link.batch_rows, points.rows() - first));
    Eigen::Map<FloatMatrix>(rows + first * size(), some.rows(), size()) =
        features_at(link, some, count * size(), false).rightCols(size());
  }
}

void CallbackDecoder::decode(ConstMatrixView points, float* means) const { fetch(1, points, means); }

FloatMatrix CallbackDecoder::deviations(ConstMatrixView points) const {
  const std::optional<net::Graph> graph = fitted_std();
  FloatMatrix rows(points.rows(), size());
  fetch(graph ? 1 : 2, points, rows.data());
  if (!graph) return rows;
  return as_rows(net::evaluate(*graph, {FloatMatrix(points.cast<float>()).data(), rows.data()}, points.rows())[0]);
}

Matrix CallbackDecoder::pull(const Matrix& points, const FloatMatrix& cotangents) const {
  const ExternalDecoder link = outputs(1);
  Matrix gradients(points.rows(), dim_);
  for (Index first = 0; first < points.rows(); first += link.batch_rows) {
    const Index count = std::min(link.batch_rows, points.rows() - first);
    features_at(link, points.middleRows(first, count), size(), true);
    gradients.middleRows(first, count) = link.backward(Vector::Zero(count - 1), cotangents.middleRows(first, count));
  }
  return gradients;
}

Misfit CallbackDecoder::misfit(double white, const RowVector& factors) const {
  const ExternalDecoder link = outputs(1);
  const auto at = [=](const Matrix& points, const FloatMatrix& targets) -> std::pair<Vector, Matrix> {
    const Matrix means = features_at(link, points, factors.size(), true).cast<double>();
    const Matrix misses = (white * means - targets.cast<double>()) * factors.asDiagonal();
    return {misses.rowwise().squaredNorm(),
            link.backward(Vector::Zero(points.rows() - 1), (2 * white * misses * factors.asDiagonal()).cast<float>())};
  };
  return {at, link.batch_rows, false};
}

bool CallbackDecoder::runs(const OwnCost& cost) const { return cost.beside != nullptr; }

std::shared_ptr<const Metric> CallbackDecoder::pull_back(const SpaceParts& parts, const AmbientMetric& metric,
                                                         bool mean_only) const {
  const ExternalShape outside{
      dim_, shape(), has_own_std_ && !mean_only, latent_scale(parts.codes, dim_), parts.likelihood, parts.dispersion};
  const Connect& connect = metric.own_cost() && runs(*metric.own_cost()) ? metric.own_cost()->beside : connect_;
  const ExternalForm form = split_metric(outside, metric, mean_only ? std::nullopt : fitted_std());
  return metric_of(outside, form, connect(form.plan, pooling_));
}

}  // namespace geodesica::latent
