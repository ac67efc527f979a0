#include "geodesica/flows/flow.h"

#include <numbers>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/fitting/neighbors.h"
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

/// The summary's outputs for `rows` points: the context, then the statistics.
std::vector<FloatMatrix> summaries(const flows::Parts& parts, const Matrix& given, Index rows) {
  if (parts.summary.empty()) {
    if (given.size() > 0) throw InputError("the flow was fitted without observations; leave them out");
    return {{}, {}};
  }
  if (given.size() == 0) throw InputError("the flow was fitted with observations; give one");
  require_points(given, parts.summary.graph().inputs[0]->size, "the observations");
  if (given.rows() != 1 && given.rows() != rows) {
    throw InputError("{} observations for {} points; give one for each, or one for all", given.rows(), rows);
  }
  const FloatMatrix values = given.cast<float>();
  return parts.summary({&values});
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
Index Flow::given_size() const { return parts_->summary.empty() ? 0 : parts_->summary.graph().inputs[0]->size; }
const Matrix& Flow::held_out() const { return parts_->held_out; }
const Matrix& Flow::held_out_given() const { return parts_->held_out_given; }

Matrix Flow::encode(const Matrix& x, const Matrix& given) const {
  require_points(x, dim(), "the points");
  const FloatMatrix values = x.cast<float>();
  const FloatMatrix probe = FloatMatrix::Zero(1, parts_->takes_probe ? dim() : 0);
  return parts_->forward({&values, summaries(*parts_, given, x.rows()).data(), &probe})[0].cast<double>();
}

Scalars Flow::log_prob(const Matrix& x, const Matrix& given, std::uint64_t seed) const {
  require_points(x, dim(), "the points");
  const FloatMatrix values = x.cast<float>();
  const FloatMatrix context = summaries(*parts_, given, x.rows())[0];
  Matrix draws(x.rows(), parts_->takes_probe ? determinant_probes : 1);
  for (Index k = 0; k < draws.cols(); ++k) {
    const FloatMatrix probe =
        Random(seed).fork(k).normals(x.rows(), parts_->takes_probe ? dim() : 0).cwiseSign().cast<float>();
    const std::vector<FloatMatrix> mapped = parts_->forward({&values, &context, &probe});
    draws.col(k) = mapped[1].cast<double>() - mapped[0].cast<double>().rowwise().squaredNorm() / 2;
  }
  const Vector means = draws.rowwise().mean();
  Scalars result{means.array() - 0.5 * std::log(2 * std::numbers::pi) * static_cast<double>(dim()),
                 (draws.colwise() - means).rowwise().norm() / static_cast<double>(draws.cols())};
  const FloatMatrix bounds = parts_->bounds.cast<float>();
  for (Index i = 0; i < x.rows(); ++i) {
    const bool outside =
        bounds.size() > 0 &&
        (values.row(i).array() < bounds.row(0).array() || values.row(i).array() > bounds.row(1).array()).any();
    if (outside) std::tie(result.values[i], result.errors[i]) = std::pair(-HUGE_VAL, 0.0);
    result.status.push_back(outside || std::isfinite(result.values[i]) ? Status::converged : Status::not_finite);
  }
  return result;
}

Rows Flow::decode(const Matrix& z, const Matrix& given) const {
  require_points(z, dim(), "the codes");
  const FloatMatrix context = summaries(*parts_, given, z.rows())[0];
  FloatMatrix values = z.cast<float>();
  Vector errors = Vector::Zero(z.rows());
  for (const flows::Parts::Step& step : parts_->inverse) {
    if (step.passes > 1) {
      iterate(step, context, values, errors);
    } else {
      values = std::move(step.network({&values, &context})[0]);
    }
  }
  Rows result{values.cast<double>(), errors};
  for (auto row : result.values.rowwise()) {
    const bool settled = errors[std::ssize(result.status)] <= settled_change;
    result.status.push_back(!row.allFinite() ? Status::not_finite
                            : settled        ? Status::converged
                                             : Status::iteration_limit);
    // Rounding to float can leave a value just outside.
    if (parts_->bounds.size() > 0 && row.allFinite())
      row = row.cwiseMax(parts_->bounds.row(0)).cwiseMin(parts_->bounds.row(1));
  }
  return result;
}

Rows Flow::sample(Index count, const Matrix& given, std::uint64_t seed) const {
  require_sample_count(count, dim());
  return decode(Random(seed).normals(count, dim()), given);
}

Vector Flow::novelty(const Matrix& given) const {
  const Matrix statistics = summaries(*parts_, given, given.rows())[1].cast<double>();
  if (statistics.size() == 0) return {};
  return fitting::nearest(statistics, parts_->landmarks, 1).distances / parts_->reach;
}

void Flow::export_decoder(const std::filesystem::path& file, const Matrix& given) const {
  if (parts_->inverse.size() > 1 || parts_->inverse[0].passes > 1) {
    throw InputError("this flow's inverse iterates, which a decoder cannot; fit a coupling or a spline flow");
  }
  const Matrix context = summaries(*parts_, given, 1)[0].cast<double>();
  const net::Value z = net::input({dim()});
  const net::Value whole = context.size() > 0 ? net::concatenate({z, net::as_values(context)}, 0) : z;
  const net::Value x = net::call(parts_->inverse[0].network.graph(), {whole})[0];
  io::write_file(file, {onnx::export_graph({{z}, {net::reshape(x, shape())}}, "z", {"mean"})});
}

}  // namespace geodesica
