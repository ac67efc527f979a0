#include "geodesica/flows/flow.h"

#include <numbers>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/flows/normal.h"
#include "geodesica/flows/parts.h"
#include "geodesica/io/file.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/writer.h"

namespace geodesica {
namespace {

constexpr Index determinant_probes = 32;
/// An iterated inverse has converged once no value changes by more than this share of 1 + its size.
constexpr float settled_change = 2e-6F;

/// The discrete columns before the one whose probabilities are wanted are drawn this often.
constexpr Index earlier_draws = 4096;

/// The summary's outputs for `rows` points: the context, then the statistics.
std::vector<FloatMatrix> summaries(const flows::Parts& parts, const Matrix& given, Index rows) {
  if (parts.summary.empty()) {
    if (given.size() > 0) throw InputError("the flow was fitted without observations; leave them out");
    return {{}, {}};
  }
  const Matrix& seen = given.size() > 0 ? given : parts.observation;
  if (seen.size() == 0) throw InputError("the flow was fitted with observations; give one");
  if (seen.rows() != 1 && seen.rows() != rows) {
    throw InputError("{} observations for {} points; give one for each, or one for all", seen.rows(), rows);
  }
  const FloatMatrix values = parts.observed.inputs(seen);
  return parts.summary({&values});
}

/// Points as the networks take them.
struct Prepared {
  Prepared(const flows::Parts& parts, const Matrix& x, const Matrix& given)
      : others(parts.levels.others(element_count(parts.shape))), context(summaries(parts, given, x.rows())[0]) {
    require_points(x, element_count(parts.shape), "the points");
    values = parts.warp.apply(x(Eigen::all, others)).cast<float>();
    if (parts.levels.size() == 0) return;
    positions = parts.levels.positions(x);
    std::vector<FloatMatrix> outputs = parts.levels.network({&positions, &context});
    log_masses = std::move(outputs[0]);
    context = std::move(outputs[1]);
  }

  std::vector<Index> others;  ///< The columns without levels.
  FloatMatrix context;        ///< For those.
  FloatMatrix values;         ///< Of those, warped.
  FloatMatrix positions;
  FloatMatrix log_masses;
};

/// Of the columns without levels, before the warp and the bounds.
Scalars warped_log_prob(const flows::Parts& parts, const Prepared& points, std::uint64_t seed) {
  const Index rows = points.values.rows();
  const Index dim = points.values.cols();
  Matrix draws = Matrix::Zero(rows, parts.takes_probe ? determinant_probes : 1);
  for (Index k = 0; k < draws.cols() && dim > 0; ++k) {
    const FloatMatrix probe = Random(seed).fork(k).normals(rows, parts.takes_probe ? dim : 0).cwiseSign().cast<float>();
    const std::vector<FloatMatrix> mapped = parts.forward({&points.values, &points.context, &probe});
    draws.col(k) = mapped[1].cast<double>() - mapped[0].cast<double>().rowwise().squaredNorm() / 2;
  }
  const Vector means = draws.rowwise().mean();
  return {means.array() - 0.5 * std::log(2 * std::numbers::pi) * static_cast<double>(dim),
          (draws.colwise() - means).rowwise().norm() / static_cast<double>(draws.cols())};
}

/// Solves one step for each row, and leaves out of later passes the rows that have settled.
void iterate(const flows::Parts::Step& step, const FloatMatrix& context, FloatMatrix& values, Vector& errors) {
  const FloatMatrix targets = values;
  std::vector<Index> moving = index_range(0, values.rows());
  Eigen::VectorXf changes(values.rows());
  for (Index pass = 0; pass < step.passes && !moving.empty(); ++pass) {
    const FloatMatrix y = targets(moving, Eigen::all);
    const FloatMatrix guess = values(moving, Eigen::all);
    const FloatMatrix known = context.rows() > 1 ? FloatMatrix(context(moving, Eigen::all)) : context;
    const FloatMatrix next = std::move(step.network({&y, &guess, &known})[0]);
    changes(moving) =
        (next - guess).cwiseAbs().rowwise().maxCoeff().array() / (1 + next.cwiseAbs().rowwise().maxCoeff().array());
    values(moving, Eigen::all) = next;
    std::erase_if(moving, [&](Index row) { return !(changes[row] > settled_change); });
  }
  errors = errors.cwiseMax(changes.cast<double>());
}

}  // namespace

Index Flow::dim() const { return element_count(parts_->shape); }
const Shape& Flow::shape() const { return parts_->shape; }
Index Flow::given_size() const { return parts_->observed.size(); }
const Matrix& Flow::observation() const { return parts_->observation; }
const Matrix& Flow::held_out() const { return parts_->held_out; }
const Matrix& Flow::held_out_given() const { return parts_->held_out_given; }

Matrix Flow::observations(const Array& array) const {
  if (given_size() == 0) throw InputError("the flow was fitted without observations; leave them out");
  return parts_->observed.rows(array);
}

Matrix Flow::encode(const Matrix& x, const Matrix& given) const {
  const Prepared points(*parts_, x, given);
  const FloatMatrix probe = FloatMatrix::Zero(1, parts_->takes_probe ? points.values.cols() : 0);
  Matrix z(x.rows(), dim());
  if (!points.others.empty())
    z(Eigen::all, points.others) = parts_->forward({&points.values, &points.context, &probe})[0].cast<double>();
  parts_->levels.encode(points.positions, points.log_masses, z);
  return z;
}

Scalars Flow::log_prob(const Matrix& x, const Matrix& given, std::uint64_t seed) const {
  const Prepared points(*parts_, x, given);
  Scalars result = warped_log_prob(*parts_, points, seed);
  result.values += parts_->warp.log_slopes(x(Eigen::all, points.others));
  const FloatMatrix bounds = parts_->warp.apply(parts_->bounds).cast<float>();
  for (Index i = 0; i < x.rows(); ++i) {
    const auto values = points.values.row(i).array();
    bool outside = bounds.size() > 0 && (values < bounds.row(0).array() || values > bounds.row(1).array()).any();
    for (Index j = 0; j < parts_->levels.size() && !outside; ++j) {
      const auto position = static_cast<Index>(points.positions(i, j));
      outside = position < 0;
      if (!outside) result.values[i] += points.log_masses(i, parts_->levels.before(j) + position);
    }
    if (outside) std::tie(result.values[i], result.errors[i]) = std::pair(-HUGE_VAL, 0.0);
    result.status.push_back(outside || std::isfinite(result.values[i]) ? Status::converged : Status::not_finite);
  }
  return result;
}

Rows Flow::decode(const Matrix& z, const Matrix& given) const {
  require_points(z, dim(), "the codes");
  const flows::Levels& levels = parts_->levels;
  FloatMatrix context = summaries(*parts_, given, z.rows())[0];
  Rows result{Matrix(z.rows(), dim()), Vector::Zero(z.rows())};
  if (levels.size() > 0) {
    const FloatMatrix positions = levels.decode(z, context);
    for (Index j = 0; const flows::Levels::Column& column : levels.columns) {
      result.values.col(column.place) = positions.col(j++).unaryExpr(
          [&](float position) { return position < 0 ? std::nan("") : column.values[static_cast<Index>(position)]; });
    }
    context = std::move(levels.network({&positions, &context})[1]);
  }
  const std::vector<Index> others = levels.others(dim());
  FloatMatrix values = z(Eigen::all, others).cast<float>();
  for (const flows::Parts::Step& step : parts_->inverse) {
    if (step.passes > 1) {
      iterate(step, context, values, result.errors);
    } else {
      values = std::move(step.network({&values, &context})[0]);
    }
  }
  Matrix x = parts_->warp.undo(values.cast<double>());
  for (auto row : x.rowwise()) {
    // Rounding to float can leave a value just outside.
    if (parts_->bounds.size() > 0 && row.allFinite())
      row = row.cwiseMax(parts_->bounds.row(0)).cwiseMin(parts_->bounds.row(1));
  }
  result.values(Eigen::all, others) = x;
  for (Index i = 0; i < z.rows(); ++i) {
    result.status.push_back(!result.values.row(i).allFinite()    ? Status::not_finite
                            : result.errors[i] <= settled_change ? Status::converged
                                                                 : Status::iteration_limit);
  }
  return result;
}

Rows Flow::sample(Index count, const Matrix& given, std::uint64_t seed) const {
  require_sample_count(count, dim());
  Rows samples = decode(
      parts_->stratifies ? flows::stratified_normals(count, dim(), Random(seed)) : Random(seed).normals(count, dim()),
      given);
  const std::vector<Index> others = parts_->levels.others(dim());
  for (Index j = 0; j < parts_->whole.size(); ++j) {
    if (parts_->whole[j] == 0) continue;
    const double most = parts_->bounds.size() > 0 ? std::floor(parts_->bounds(1, j)) : HUGE_VAL;
    for (double& value : samples.values.col(others[j])) value = std::min(std::floor(value + 0.5), most);
  }
  return samples;
}

std::vector<Flow::Masses> Flow::probabilities(const Matrix& given, std::uint64_t seed) const {
  const flows::Levels& levels = parts_->levels;
  if (levels.size() == 0)
    throw InputError("the flow has no column of categories or of a few whole numbers; draw samples instead");
  const FloatMatrix contexts = summaries(*parts_, given, given.rows())[0];
  const Matrix z = Random(seed).normals(levels.size() > 1 ? earlier_draws : 1, dim());
  Matrix all(std::max<Index>(contexts.rows(), 1), levels.before(levels.size()));
  for (Index i = 0; i < all.rows(); ++i) {
    const FloatMatrix context = contexts.middleRows(i, std::min<Index>(contexts.rows(), 1));
    const FloatMatrix positions = levels.decode(z, context);
    all.row(i) = levels.network({&positions, &context})[0].cast<double>().array().exp().colwise().mean();
  }
  std::vector<Masses> masses;
  for (Index j = 0; const flows::Levels::Column& column : levels.columns)
    masses.push_back({column.place, column.values, all.middleCols(levels.before(j++), column.values.size())});
  return masses;
}

Vector Flow::novelty(const Matrix& given) const {
  const Matrix statistics = summaries(*parts_, given, given.rows())[1].cast<double>();
  if (statistics.size() == 0) return {};
  return fitting::nearest(statistics, parts_->landmarks, 1).distances / parts_->reach;
}

std::string Flow::doubt(const Matrix& given) const {
  const Index far = (novelty(given).array() > 1).count();
  if (given.size() > 0 && observation().size() > 0) {
    // As the network sees them, so that float32 and float64 copies count as one.
    const FloatMatrix own = parts_->observed.inputs(observation());
    const FloatMatrix gaps = parts_->observed.inputs(given).rowwise() - own.row(0);
    if (gaps.cwiseAbs().maxCoeff() > 1e-5 * own.cwiseAbs().maxCoeff())
      return "the flow's simulations were chosen for another observation, so it is wrong for this one; run rounds for "
             "this one, or a single round for all";
  }
  if (far == 0) return {};
  return fmt::format(
      "{} of {} observation(s) lie far from all simulations, where the flow cannot be trusted; simulate more widely",
      far, std::max<Index>(given.rows(), 1));
}

void Flow::export_decoder(const std::filesystem::path& file, const Matrix& given) const {
  using namespace net;
  if (std::ranges::any_of(parts_->inverse, [](const flows::Parts::Step& step) { return step.passes > 1; }))
    throw InputError("this flow's inverse iterates, which a decoder cannot; fit a coupling or a spline flow");
  const Matrix known = summaries(*parts_, given, 1)[0].cast<double>();
  const Value z = input({dim()});
  Value context = known.size() > 0 ? as_values(known) : nullptr;
  Value x;
  if (parts_->levels.size() > 0) std::tie(x, context) = parts_->levels.decode(z, context);
  if (const std::vector<Index> others = parts_->levels.others(dim()); !others.empty()) {
    Value rest = x ? take(z, 0, others) : z;
    for (const flows::Parts::Step& step : parts_->inverse)
      rest = call(step.network.graph(), {context ? concatenate({rest, context}, 0) : rest})[0];
    rest = parts_->warp.undo(flatten(rest));
    std::vector<Tap> places;
    for (const Index place : others) places.push_back({place, std::ssize(places)});
    x = x ? x + resample(rest, 0, dim(), places) : rest;
  }
  io::write_file(file, {onnx::export_graph({{z}, {reshape(x, shape())}}, "z", {"mean"})});
}

}  // namespace geodesica
