#include "geodesica/explain/disentangle.h"

#include "geodesica/core/algebra.h"
#include "geodesica/core/classes.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/fitting/products.h"
#include "geodesica/flows/units.h"
#include "geodesica/io/centering.h"
#include "geodesica/io/checkpoint.h"
#include "geodesica/io/numbers.h"
#include "geodesica/latent/encode.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/train/layers.h"
#include "geodesica/net/train/supervision.h"

namespace geodesica {
namespace {

using namespace net;

/// The noise on pixels, as a share of their range. Without it, the flow spends itself on the empty background.
constexpr double pixel_noise = 0.03;

constexpr Index max_unmixed = 16;

/// For a small matrix that is far from singular.
Matrix inverse(const Matrix& matrix) {
  const Matrix lower = cholesky(product(matrix, matrix.transpose()));
  return from_frame(lower, whiten(lower, matrix.transpose()));
}

Axes ranked(const Vector& spreads) {
  Axes order = index_range(0, spreads.size());
  std::ranges::stable_sort(order, std::greater(), [&](Index j) { return spreads[j]; });
  return order;
}

/// Turns the chain to the principal axes of its present value, and gives the standard deviations along them.
RowVector turn_to_axes(flows::Chain& chain, const Value& x, const FloatMatrix& rows) {
  const FloatMatrix columns = as_rows(evaluate({{x}, {chain.value}}, {rows.data()}, rows.rows())[0]).transpose();
  const Spectrum axes =
      spectrum(fitting::times_transposed(columns, columns).cast<double>() / static_cast<double>(rows.rows()));
  chain.mix(axes.vectors.transpose(), axes.vectors, 0);
  return axes.values.cwiseMax(1e-6).cwiseSqrt();
}

/// The root mean square distance of each column from its class's mean.
Vector spreads_within(Matrix codes, const Classes& classes) {
  for (const std::vector<Index>& rows : classes.members) {
    const RowVector middle = codes(rows, Eigen::all).colwise().mean();
    for (const Index row : rows) codes.row(row) -= middle;
  }
  return codes.cwiseAbs2().colwise().mean().cwiseSqrt();
}

/// The linear map of a few latents under which they are likeliest to be independent within each class (Gales, 1999).
/// Gradient steps find this turn slowly, since the narrow latents swamp them. Each new latent moves the old ones by as
/// much as itself.
Matrix unmixing(const Matrix& codes, const Classes& classes) {
  const Index dim = codes.cols();
  const Vector spreads = spreads_within(codes, classes).cwiseMax(1e-12);
  std::vector<Matrix> covariances;
  for (const std::vector<Index>& rows : classes.members) {
    const Matrix own = codes(rows, Eigen::all) * spreads.cwiseInverse().asDiagonal();
    const Matrix centered = own.rowwise() - RowVector(own.colwise().mean());
    // A few imagined rows keep a small class from deciding alone.
    covariances.emplace_back((product(centered.transpose(), centered) + Matrix::Identity(dim, dim)) /
                             static_cast<double>(rows.size() + 1));
  }
  Matrix map = Matrix::Identity(dim, dim);
  for (Index round = 0; round < 100 * dim; ++round) {
    const Index i = round % dim;
    Matrix weighted = Matrix::Zero(dim, dim);
    for (Index k = 0; k < classes.count(); ++k) {
      weighted += static_cast<double>(classes.members[k].size()) /
                  product(map.row(i), covariances[k]).row(0).dot(map.row(i)) * covariances[k];
    }
    map.row(i) = inverse(product(map, weighted)).col(i).normalized();
  }
  map *= spreads.cwiseInverse().asDiagonal();
  return inverse(map).colwise().norm().asDiagonal() * map;
}

}  // namespace

Disentangled disentangle(const io::Data& given, const DisentangleOptions& options) {
  const io::Data data = io::centered(given);
  const Index dim = data.rows.row_size();
  const Index rows = data.rows.rows();
  if (dim < 2 || dim > 1024) throw InputError("a row has {} values; give from 2 to 1024", dim);
  flows::require_size(options.blocks, options.hidden);
  validate(options.training);
  data.rows.require_finite();
  const Classes classes(data.labels, rows, 1024);
  flows::Units units(data.rows);
  // One unit for all columns, since spreads are compared.
  units.scales.setConstant(std::sqrt(units.scales.cwiseAbs2().mean()));
  if (units.pixels) units.cells *= 255 * std::sqrt(12) * pixel_noise;
  const TrainingOptions training =
      with_defaults(options.training, rows, dim > 64 ? 128 : 256, dim > 64 ? 1e-3 : 1e-2, dim > 64 ? 1500 : 8000);

  const Value x = input({dim});
  const Value label = input({classes.count()});
  flows::Chain chain(x, nullptr, Random(training.seed).fork(3));
  units.add_to(chain);
  const RowVector deviations = turn_to_axes(chain, x, units.sample(data.rows, 8192, chain.random));
  flows::add_couplings(chain, flows::Coupling::volume_preserving, options.blocks > 0 ? options.blocks : 8,
                       options.hidden > 0 ? options.hidden : std::clamp<Index>(2 * dim, 32, 128), dim);
  const auto by_class = [&] { return linear_layer(label, dim, chain.random, 0); };
  const Value middle = by_class();
  const Value log_spread = by_class() * scalar(2) + as_values(deviations.array().log());
  const Value loss =
      (squared_norm((chain.value - middle * as_values(deviations)) * map(Function::exp, -log_spread)) * scalar(0.5) +
       total(log_spread));

  Supervision supervision{{{x, label}, {loss}}};
  supervision.fill = [&](Index row, Random& draws, std::span<float* const> inputs) {
    units.read(data.rows, row, draws, inputs[0]);
    classes.mark(row, inputs[1]);
  };
  supervision.identity = io::digest(data.rows) + io::digest(io::as_bytes(classes.of_rows));
  supervision.adam = {.clip = 2};
  const TrainingReport report = supervise(supervision, rows, training).report;

  const Value z = input({dim});
  Matrix codes = latent::encode({{x}, {chain.value}}, {{z}, {chain.invert(z)}}, data.rows).values;
  Axes widest = ranked(spreads_within(codes, classes));
  widest.resize(std::min(dim, max_unmixed));
  Matrix turn = Matrix::Identity(dim, dim);
  Matrix back = turn;
  turn(widest, widest) = unmixing(codes(Eigen::all, widest), classes).transpose();
  back(widest, widest) = inverse(turn(widest, widest));
  chain.mix(turn, back, 0);
  codes(Eigen::all, widest) = product(codes(Eigen::all, widest), turn(widest, widest));
  const Vector spreads = spreads_within(codes, classes);
  const Axes order = ranked(spreads);
  SpaceParts parts;
  parts.decoders = {
      onnx::export_graph({{z}, {reshape(chain.invert(take(z, 0, inverse_order(order))), units.shape)}}, "z", {"mean"})};
  parts.encoder = onnx::export_graph({{x}, {take(chain.value, 0, order)}}, "x", {"z"});
  parts.codes = codes(Eigen::all, order);
  parts.labels = data.labels;
  parts.schema = data.schema;
  Space space(std::move(parts));
  return {std::move(space), spreads(order), report};
}

Matrix traversals(const Matrix& codes, Index count, Index steps) {
  if (codes.rows() == 0) throw InputError("the space has no codes; import it with some");
  if (count < 1 || count > codes.cols() || steps < 2 || steps > 1000) {
    throw InputError("{} latents in {} steps; ask for 1 to {}, in 2 to 1000 steps", count, steps, codes.cols());
  }
  const RowVector middle = codes.colwise().mean();
  Matrix points = middle.replicate(count * steps, 1);
  for (Index j = 0; j < count; ++j) {
    const double deviation = std::sqrt((codes.col(j).array() - middle[j]).square().mean());
    points.col(j).segment(j * steps, steps) += Vector::LinSpaced(steps, -2 * deviation, 2 * deviation);
  }
  return points;
}

}  // namespace geodesica
