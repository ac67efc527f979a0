#include "geodesica/latent/external.h"

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/latent/backends/remote_chords.h"
#include "geodesica/latent/external_form.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/differentiate.h"

namespace geodesica {
namespace {

/// The step of the differences that give tensors, as a share of the space's diagonal: √dim in units of the axes'
/// extents. A step that did not grow with that would drown in rounding where there are many latents.
constexpr double difference_step = 2e-3;

/// The energy of a link is the decoder's step times a factor, which is computed here from the features at its ends.
class Callback {
 public:
  Callback(ExternalDecoder decoder, const std::optional<net::Graph>& factor) : decoder_(std::move(decoder)) {
    if (!factor) return;
    const net::Values slopes = net::vjp(*factor, {net::filled(factor->outputs[0]->shape, 1)});
    factor_ = net::compile(factor->inputs, {{factor->outputs[0], slopes[0], slopes[1]}});
  }

  RemoteChords::Pass operator()(const Matrix& points, const IndexMatrix& links, bool wants_gradient) const {
    const ExternalDecoder::Pass pass = decoder_.forward(points, links, wants_gradient);
    const Index count = links.rows() > 0 ? links.rows() : points.rows() - 1;
    if (pass.steps.size() != count || pass.features.rows() != points.rows() ||
        pass.features.cols() != (factor_ ? factor_->input_sizes()[0] : 0)) {
      throw InputError("the decoder's outputs change their shape; give one row of the same size for each point");
    }
    const auto features = [&](Index side) -> FloatMatrix {
      if (links.rows() > 0) return pass.features(links.col(side), Eigen::all);
      return pass.features.middleRows(side, count);
    };
    Eigen::VectorXf factors = Eigen::VectorXf::Ones(count);
    std::array slopes{features(0), features(1)};
    if (factor_) {
      net::evaluate(*factor_, {features(0).data(), features(1).data()},
                    {factors.data(), slopes[0].data(), slopes[1].data()}, count);
    }
    return {pass.steps.cwiseProduct(factors.cast<double>()),
            [this, factors, slopes = std::move(slopes), steps = pass.steps](const Vector& weights) {
              FloatMatrix cotangents = FloatMatrix::Zero(weights.size() + 1, slopes[0].cols());
              // A link between two lines has no weight, even if it is not finite.
              const auto used = weights.array() != 0;
              for (Index link = 0; link < weights.size(); ++link) {
                for (Index side = 0; side < 2 && used[link]; ++side)
                  cotangents.row(link + side) +=
                      static_cast<float>(weights[link] * steps[link]) * slopes.at(side).row(link);
              }
              return decoder_.backward(used.select(weights.cwiseProduct(factors.cast<double>()), 0), cotangents);
            }};
  }

 private:
  ExternalDecoder decoder_;
  std::shared_ptr<const net::Program> factor_;
};

class ExternalMetric final : public Metric {
 public:
  ExternalMetric(ExternalShape shape, const std::optional<net::Graph>& factor, const ExternalDecoder& decoder)
      : shape_(std::move(shape)),
        chords_(Callback(decoder, factor), decoder.batch_rows, shape_.scale.norm()),
        is_flat_(!factor) {}

  [[nodiscard]] Index dim() const override { return shape_.dim; }
  [[nodiscard]] bool chords_are_bounds() const override { return is_flat_; }
  void measure(std::span<Polyline* const> lines) const override { measure_lines(chords_, lines); }

  /// The energy of a short segment along v has the gradient 2·M·(its step) in its end.
  [[nodiscard]] Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const override {
    const Vector reaches =
        difference_step * std::sqrt(dim()) *
        (vectors * shape_.scale.cwiseInverse().asDiagonal()).rowwise().norm().cwiseMax(1e-300).cwiseInverse();
    std::vector<Polyline> lines;
    for (Index i = 0; i < points.rows(); ++i) {
      lines.push_back(
          {stack_rows(points.row(i) - reaches[i] * vectors.row(i), points.row(i) + reaches[i] * vectors.row(i)),
           Vector::Ones(1), true});
    }
    measure_all(*this, lines);
    Matrix result(points.rows(), dim());
    for (Index i = 0; i < points.rows(); ++i)
      result.row(i) = (lines[i].gradient.row(1) - lines[i].gradient.row(0)) / (8 * reaches[i]);
    return result;
  }

  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override {
    const Matrix places = points.replicate(1, dim()).reshaped<Eigen::RowMajor>(points.rows() * dim(), dim());
    Matrix columns = apply(places, Matrix::Identity(dim(), dim()).replicate(points.rows(), 1));
    for (Index first = 0; first < columns.rows(); first += dim()) {
      columns.middleRows(first, dim()) =
          Matrix(columns.middleRows(first, dim()) + columns.middleRows(first, dim()).transpose()) / 2;
    }
    return columns.reshaped<Eigen::RowMajor>(points.rows(), dim() * dim());
  }

  [[nodiscard]] Vector link_energies(ConstMatrixView points, std::span<const Link> links) const override {
    return chords_.link_energies(points, links);
  }

 private:
  ExternalShape shape_;
  RemoteChords chords_;
  bool is_flat_;  ///< Whether data space is, since no factor varies over it.
};

/// Each point follows its own features.
ExternalDecoder with_codes(const ExternalDecoder& decoder, Index dim) {
  const auto forward = [decoder](const Matrix& points, const IndexMatrix& links, bool keeps) {
    ExternalDecoder::Pass pass = decoder.forward(points, links, keeps);
    pass.features.conservativeResize(points.rows(), pass.features.cols() + points.cols());
    pass.features.rightCols(points.cols()) = points.cast<float>();
    return pass;
  };
  const auto backward = [decoder, dim](const Vector& weights, const FloatMatrix& cotangents) -> Matrix {
    return decoder.backward(weights, cotangents.leftCols(cotangents.cols() - dim)) +
           cotangents.rightCols(dim).cast<double>();
  };
  return {forward, backward, decoder.batch_rows};
}

}  // namespace

std::shared_ptr<const Metric> latent::metric_of(const ExternalShape& shape, const ExternalForm& form,
                                                const ExternalDecoder& decoder) {
  return std::make_shared<ExternalMetric>(shape, form.factor,
                                          form.sees_codes ? with_codes(decoder, shape.dim) : decoder);
}

std::shared_ptr<const Metric> external_metric(const ExternalShape& shape, const AmbientMetric& metric,
                                              const std::function<ExternalDecoder(const ExternalPlan&)>& connect) {
  const latent::ExternalForm form = latent::split_metric(shape, metric);
  return latent::metric_of(shape, form, connect(form.plan));
}

}  // namespace geodesica
