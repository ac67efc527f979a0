#include "geodesica/core/error.h"
#include "geodesica/core/random.h"
#include "geodesica/flows/inference.h"

namespace geodesica {
namespace {

constexpr Index samples_a_case = 199;

/// The ranks of the parameters, and then the joint one.
Matrix all_ranks(const Calibration& calibration) {
  Matrix ranks(calibration.ranks.rows(), calibration.ranks.cols() + 1);
  ranks << calibration.ranks, calibration.joint_ranks;
  return ranks;
}

/// The chance that even values stray as far from their distribution as these (Stephens, 1970).
double kolmogorov(Vector values) {
  std::sort(values.begin(), values.end());
  const auto n = static_cast<double>(values.size());
  const Vector middles = Vector::LinSpaced(values.size(), 0.5 / n, 1 - 0.5 / n);
  const double gap = ((values - middles).cwiseAbs().maxCoeff() + 0.5 / n) * (std::sqrt(n) + 0.12 + 0.11 / std::sqrt(n));
  double sum = 0;
  for (int k = 1; k <= 100; ++k) sum += (k % 2 == 1 ? 2 : -2) * std::exp(-2 * k * k * gap * gap);
  return gap < 0.2 ? 1 : std::clamp(sum, 0.0, 1.0);
}

}  // namespace

RowVector Calibration::coverage(double level) const {
  Matrix depths = all_ranks(*this);
  depths.leftCols(ranks.cols()) = (2 * ranks.array() - 1).abs();
  return (depths.array() <= level).cast<double>().colwise().mean();
}

Matrix Calibration::histogram(Index bins) const {
  if (bins < 1 || bins > 1000) throw InputError("{} bins; choose from 1 to 1000", bins);
  Matrix counts = Matrix::Zero(bins, ranks.cols());
  for (Index i = 0; i < ranks.size(); ++i)
    ++counts(static_cast<Index>(ranks.data()[i] * static_cast<double>(bins)), i % ranks.cols());
  return counts;
}

RowVector Calibration::p_values() const {
  const Matrix all = all_ranks(*this);
  RowVector values(all.cols());
  for (Index j = 0; j < all.cols(); ++j) values[j] = kolmogorov(all.col(j));
  return values;
}

Calibration calibrate(const Flow& flow, const Matrix& x, const Matrix& given, std::uint64_t seed,
                      const Progress& progress) {
  if (x.size() == 0) {
    if (flow.held_out().size() == 0)
      throw InputError("training held no rows out; give true values and their observations");
    return calibrate(flow, flow.held_out(), flow.held_out_given(), seed, progress);
  }
  const Scalars truth = flow.log_prob(x, given, seed);
  Calibration result{Matrix(x.rows(), x.cols()), Vector(x.rows()), std::ranges::max(truth.status)};
  for (Index i = 0; i < x.rows(); ++i) {
    Random random = Random(seed).fork(i);
    const Matrix seen = given.rows() > 1 ? Matrix(given.row(i)) : given;
    const Rows samples = flow.decode(random.normals(samples_a_case, x.cols()), seen);
    result.status = std::max(result.status, std::ranges::max(samples.status));
    // A random part of one step makes the ranks continuous.
    const auto share = [&](Index below) {
      return (static_cast<double>(below) + random.uniform()) / (samples_a_case + 1);
    };
    for (Index j = 0; j < x.cols(); ++j) result.ranks(i, j) = share((samples.values.col(j).array() < x(i, j)).count());
    result.joint_ranks[i] =
        share(samples.values.allFinite()
                  ? (flow.log_prob(samples.values, seen, seed).values.array() > truth.values[i]).count()
                  : 0);
    if (progress) progress(i + 1, x.rows());
  }
  return result;
}

}  // namespace geodesica
