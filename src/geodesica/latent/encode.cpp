#include "geodesica/latent/encode.h"

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/points.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/fitting/quasi_newton.h"
#include "geodesica/latent/own_cost.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::latent {
namespace {

constexpr int max_evaluations = 400;
/// A search ends once two steps in a row gain less than this share of the squared distance.
constexpr double least_gain = 1e-3;

/// One row's search. Points are in units of the starts' spread.
class Descent {
 public:
  Descent(RowVector start, double floor) : trial(std::move(start)), floor_(floor) {}

  /// Takes in what was measured at `trial`, and chooses the next one. False at the end.
  bool advance(double loss, double square, const RowVector& gradient) {
    const bool first = evaluations_++ == 0;
    if (first && !(std::isfinite(loss) && gradient.allFinite())) {
      best = trial * std::nan("");
      status = Status::not_finite;
      return false;
    }
    if (first || (loss < loss_ && gradient.allFinite())) {
      if (!first) history_.add((trial - best).cast<float>(), (gradient - gradient_).cast<float>());
      small_gains_ = !first && loss_ - loss < least_gain * loss + floor_ ? small_gains_ + 1 : 0;
      std::tie(best, loss_, gradient_, error) = std::tuple(trial, loss, gradient, std::sqrt(square));
      FloatMatrix direction;
      history_.descend(gradient.cast<float>(), direction);
      step_ = direction.cast<double>();
      step_ *= std::min(1.0, (first ? 0.1 : 1.0) / step_.norm());
    } else {
      step_ /= 4;
    }
    trial = best + step_;
    if (small_gains_ == 2 || !(step_.norm() > 1e-6)) status = Status::converged;
    return status != Status::converged && evaluations_ < max_evaluations;
  }

  RowVector trial;
  RowVector best;
  double error = std::nan("");
  Status status = Status::iteration_limit;

 private:
  fitting::QuasiNewton history_{16, 1, 1e-12, 1e12};
  RowVector gradient_;
  RowVector step_;
  double loss_ = 0;
  double floor_;
  int evaluations_ = 0;
  int small_gains_ = 0;
};

/// Runs all searches to their end, with the unfinished ones side by side in the batch.
void descend(const Misfit& misfit, const RowVector& middle, const RowVector& spread, std::vector<Descent>& descents,
             const FloatMatrix& targets) {
  // The pull grows with the distance that is left, so that it does not bend a code that fits exactly.
  const double pull = 0.01 / static_cast<double>(middle.size());
  for (std::vector<Index> active = index_range(0, std::ssize(descents)); !active.empty();) {
    Matrix points(active.size(), middle.size());
    for (Index row = 0; const Index i : active) points.row(row++) = middle + descents[i].trial.cwiseProduct(spread);
    const auto [squares, slopes] = misfit.at(points, targets(active, Eigen::all));
    std::vector<Index> unfinished;
    for (Index row = 0; const Index i : active) {
      const RowVector& u = descents[i].trial;
      const double factor = 1 + pull * u.squaredNorm();
      const RowVector gradient = factor * slopes.row(row).cwiseProduct(spread) + 2 * pull * squares[row] * u;
      if (descents[i].advance(factor * squares[row], squares[row], gradient)) unfinished.push_back(i);
      ++row;
    }
    active = std::move(unfinished);
  }
}

}  // namespace

net::Value with_sum(const net::Value& x, const net::Value& sum) {
  return x * (sum / (net::total(x) + net::scalar(1e-6)));
}

Rows encode(const net::Graph& encoder, const net::Graph& decoder, const io::Dataset& data, const Progress& progress,
            bool any_depth, const FloatMatrix& covariates) {
  const net::Value& given = encoder.inputs[0];
  const net::Value& z = encoder.outputs[0];
  if (given->size != data.row_size() + covariates.cols() || z->shape != decoder.inputs[0]->shape)
    throw InputError("the encoder does not fit the decoder; fit the space again");
  const net::Value x = covariates.cols() > 0 ? net::slice(net::flatten(given), 0, 0, data.row_size()) : given;
  const net::Value image = net::flatten(net::call(decoder, {z})[0]);
  // A missing value, which is NaN and so unequal to itself, has no error.
  const net::Value misses = image - (any_depth ? with_sum(net::flatten(x), net::total(image)) : net::flatten(x));
  const auto program =
      net::compile({given}, {{z, net::squared_norm(net::gate(misses, net::flatten(net::equal(x, x))))}});
  Rows result{Matrix(data.rows(), z->size), Vector(data.rows())};
  const Index wave = std::max<Index>(64, (Index{1} << 21) / x->size);
  for (Index first = 0; first < data.rows(); first += wave) {
    FloatMatrix rows = data.read(first, std::min(wave, data.rows() - first));
    if (covariates.cols() > 0)
      rows = (FloatMatrix(rows.rows(), given->size) << rows, covariates.middleRows(first, rows.rows())).finished();
    FloatMatrix codes(rows.rows(), z->size);
    Eigen::VectorXf squares(rows.rows());
    net::evaluate(*program, {rows.data()}, {codes.data(), squares.data()}, rows.rows());
    result.values.middleRows(first, rows.rows()) = codes.cast<double>();
    result.errors.segment(first, rows.rows()) = squares.cast<double>().cwiseSqrt();
    for (const auto& code : codes.rowwise())
      result.status.push_back(code.allFinite() ? Status::converged : Status::not_finite);
    if (progress) progress(first + rows.rows(), data.rows());
  }
  return result;
}

Rows invert(const Decoder& decoder, double white, const io::Dataset& data, ConstMatrixView starts,
            const RowVector& scales, const Progress& progress) {
  const Index dim = starts.cols();
  const Index size = data.row_size();
  const RowVector middle = starts.colwise().mean();
  const RowVector spread = latent_scale(starts, dim);
  const Matrix codes = spread_rows(starts, std::clamp<Index>((Index{1} << 22) / size, 64, 2048));
  const Matrix candidates = (codes.rowwise() - middle) * spread.cwiseInverse().asDiagonal();
  const RowVector factors = scales.size() > 0 ? RowVector(scales.cwiseInverse()) : RowVector::Ones(size);
  const Matrix images = decoder.means(codes).cast<double>() * (white * factors).asDiagonal();
  const RowVector mean_image = images.colwise().mean();
  const double variance = std::max((images.rowwise() - mean_image).rowwise().squaredNorm().mean(), 1e-60);
  const Misfit misfit = decoder.misfit(white, factors / std::sqrt(variance));
  const Index block = misfit.block_rows;

  Rows result{Matrix(data.rows(), dim), Vector(data.rows()), std::vector<Status>(data.rows())};
  const Index wave = std::max(block, std::min((Index{1} << 22) / size, misfit.runs_side_by_side ? 32 * block : 0));
  for (Index start = 0; start < data.rows(); start += wave) {
    const FloatMatrix targets = data.read(start, std::min(wave, data.rows() - start));
    const IndexMatrix nearest = fitting::nearest(targets.cast<double>() * factors.asDiagonal(), images, 1).indices;
    parallel_for(ceil_div(targets.rows(), block), [&](Index b) {
      const Index count = std::min(block, targets.rows() - b * block);
      std::vector<Descent> descents;
      for (Index i = 0; i < count; ++i) descents.emplace_back(candidates.row(nearest(b * block + i, 0)), 1e-11);
      descend(misfit, middle, spread, descents, targets.middleRows(b * block, count));
      for (Index row = start + b * block; const Descent& descent : descents) {
        result.values.row(row) = middle + descent.best.cwiseProduct(spread);
        result.errors[row] = descent.error * std::sqrt(variance);
        result.status[row++] = descent.status;
      }
    });
    if (progress) progress(start + targets.rows(), data.rows());
  }
  return result;
}

}  // namespace geodesica::latent
