#include "geodesica/latent/external.h"

#include <unordered_map>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/latent/external_form.h"
#include "geodesica/net/differentiate.h"
#include "geodesica/net/program.h"

namespace geodesica {
namespace {

/// Of the space's extent: the step of the differences that give tensors.
constexpr double difference_step = 2e-3;

class ExternalMetric final : public Metric {
 public:
  ExternalMetric(ExternalShape shape, const std::optional<net::Graph>& factor, ExternalDecoder decoder)
      : shape_(std::move(shape)), decoder_(std::move(decoder)) {
    if (decoder_.batch_rows < 2) throw InputError("the batch is {}; give 2 rows or more", decoder_.batch_rows);
    if (!factor) return;
    const net::Values slopes = net::vjp(*factor, {net::filled(factor->outputs[0]->shape, 1)});
    factor_ = net::compile(factor->inputs, {{factor->outputs[0], slopes[0], slopes[1]}});
  }

  [[nodiscard]] Index dim() const override { return shape_.dim; }

  void measure(std::span<Polyline* const> lines) const override {
    for (const bool with_gradient : {true, false}) {
      std::vector<Piece> pieces;
      Index rows = 0;
      for (Polyline* line : lines) {
        if ((line->weights.size() > 0) != with_gradient) continue;
        prepare(*line);
        const Index parts = ceil_div(line->segments(), decoder_.batch_rows - 1);
        for (Index part = 0; part < parts; ++part) {
          const Index first = part * line->segments() / parts;
          const Index count = (part + 1) * line->segments() / parts - first + 1;
          if (rows + count > decoder_.batch_rows)
            measure(std::exchange(pieces, {}), std::exchange(rows, 0), with_gradient);
          pieces.push_back({line, first, count, std::exchange(rows, rows + count)});
        }
      }
      if (rows > 0) measure(pieces, rows, with_gradient);
    }
  }

  /// The energy of a short segment along v has the gradient 2·M·(its step) in its end.
  [[nodiscard]] Matrix apply(ConstMatrixView points, ConstMatrixView vectors) const override {
    const Vector reaches =
        difference_step *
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
    Vector energies(links.size());
    for (Index first = 0, count = 0; first < energies.size(); first += count) {
      std::unordered_map<Index, Index> numbers;
      std::vector<Index> used;
      IndexMatrix ends(4 * decoder_.batch_rows, 2);
      for (count = 0;
           first + count < energies.size() && count < ends.rows() && std::ssize(used) + 2 <= decoder_.batch_rows;
           ++count) {
        for (Index side = 0; const Index point : {links[first + count].from, links[first + count].to}) {
          if (numbers.try_emplace(point, std::ssize(used)).second) used.push_back(point);
          ends(count, side++) = numbers[point];
        }
      }
      ends.conservativeResize(count, 2);
      const ExternalDecoder::Pass pass = forward(points(used, Eigen::all), ends, false);
      const Factors factors = weigh(pass.features(ends.col(0), Eigen::all), pass.features(ends.col(1), Eigen::all));
      energies.segment(first, count) = pass.steps.cwiseProduct(factors.values.cast<double>());
    }
    return energies;
  }

 private:
  /// `count` nodes of a line from `first` on, which lie in the batch from `row` on.
  struct Piece {
    Polyline* line;
    Index first;
    Index count;
    Index row;
  };

  /// For each link, with the gradients in the features at its two ends.
  struct Factors {
    Eigen::VectorXf values;
    FloatMatrix by_from;
    FloatMatrix by_to;
  };

  void prepare(Polyline& line) const {
    line.energies.resize(line.segments());
    line.gradient.setZero(line.weights.size() > 0 ? line.nodes.rows() : 0, dim());
    if (line.rounding)
      line.rounding = (line.nodes.row(0).norm() + shape_.scale.norm()) /
                      (line.nodes.row(1) - line.nodes.row(0)).norm() * std::numeric_limits<float>::epsilon();
  }

  [[nodiscard]] ExternalDecoder::Pass forward(const Matrix& points, const IndexMatrix& links, bool keeps) const {
    Watchdog::check();
    ExternalDecoder::Pass pass = decoder_.forward(points, links, keeps);
    if (pass.steps.size() != (links.rows() > 0 ? links.rows() : points.rows() - 1) ||
        pass.features.rows() != points.rows() || pass.features.cols() != (factor_ ? factor_->input_sizes()[0] : 0)) {
      throw InputError("the decoder's outputs change their shape; give one row of the same size for each point");
    }
    return pass;
  }

  [[nodiscard]] Factors weigh(const FloatMatrix& from, const FloatMatrix& to) const {
    Factors factors{Eigen::VectorXf::Ones(from.rows()), from, to};
    if (factor_)
      net::evaluate(*factor_, {from.data(), to.data()},
                    {factors.values.data(), factors.by_from.data(), factors.by_to.data()}, from.rows());
    return factors;
  }

  void measure(const std::vector<Piece>& pieces, Index rows, bool with_gradient) const {
    Matrix points(rows, dim());
    for (const auto& [line, first, count, row] : pieces)
      points.middleRows(row, count) = line->nodes.middleRows(first, count);
    const ExternalDecoder::Pass pass = forward(points, {}, with_gradient);
    const Factors factors = weigh(pass.features.topRows(rows - 1), pass.features.bottomRows(rows - 1));
    Vector weights = Vector::Zero(rows - 1);
    FloatMatrix cotangents = FloatMatrix::Zero(rows, pass.features.cols());
    for (const auto& [line, first, count, row] : pieces) {
      for (Index link = row, segment = first; link + 1 < row + count; ++link, ++segment) {
        line->record(segment, pass.steps[link] * factors.values[link]);
        if (!with_gradient) continue;
        weights[link] = line->weights[segment] * factors.values[link];
        const auto share = static_cast<float>(line->weights[segment] * pass.steps[link]);
        cotangents.row(link) += share * factors.by_from.row(link);
        cotangents.row(link + 1) += share * factors.by_to.row(link);
      }
    }
    if (!with_gradient) return;
    const Matrix gradient = decoder_.backward(weights, cotangents);
    if (gradient.rows() != rows || gradient.cols() != dim())
      throw InputError("the decoder's adjoint has the wrong shape; give one row of {} values for each point", dim());
    for (const auto& [line, first, count, row] : pieces)
      line->gradient.middleRows(first, count) += gradient.middleRows(row, count);
  }

  ExternalShape shape_;
  ExternalDecoder decoder_;
  std::unique_ptr<net::Program> factor_;
};

}  // namespace

std::shared_ptr<const Metric> external_metric(const ExternalShape& shape, const AmbientMetric& metric,
                                              const std::function<ExternalDecoder(const ExternalPlan&)>& connect) {
  const latent::ExternalForm form = latent::split_metric(shape, metric);
  return std::make_shared<ExternalMetric>(shape, form.factor, connect(form.plan));
}

}  // namespace geodesica
