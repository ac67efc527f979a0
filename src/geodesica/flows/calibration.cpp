#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/fitting/groups.h"
#include "geodesica/flows/inference.h"
#include "geodesica/flows/parts.h"

namespace geodesica {
namespace {

constexpr Index samples_a_case = 199;
/// On so many ranks, Kolmogorov's test rejects a gap of 0.14, as from a mean that is off by a third of a deviation.
constexpr Index local_cases = 100;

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

/// The chance that even ranks lie as far out in both tails as these. The sum of −log of their depths then follows a
/// gamma distribution (Fisher, 1932), whose cube root is nearly normal (Wilson and Hilferty, 1931).
double chance_of_tails(const Vector& ranks) {
  const double mean = -(1 - (2 * ranks.array() - 1).abs()).max(1e-9).log().mean();
  const double variance = 1 / (9 * static_cast<double>(ranks.size()));
  return 0.5 * std::erfc((std::cbrt(mean) - 1 + variance) / std::sqrt(2 * variance));
}

/// A parameter's ranks in each fifth of the cases, from its lowest posteriors to its highest. Few cases stay together.
std::vector<Vector> ranks_by_part(const Calibration& calibration, Index j) {
  constexpr Index fifths = 5;
  const Index count = calibration.ranks.rows();
  if (calibration.centers.size() == 0 || count < 10 * fifths) return {calibration.ranks.col(j)};
  std::vector<Index> order = index_range(0, count);
  std::ranges::stable_sort(order, {}, [&](Index i) { return calibration.centers(i, j); });
  std::vector<Vector> parts;
  for (Index k = 0; k < fifths; ++k) {
    const std::vector<Index> cases(order.begin() + k * count / fifths, order.begin() + (k + 1) * count / fifths);
    parts.emplace_back(calibration.ranks(cases, j));
  }
  return parts;
}

/// What the summary makes of each observation: its learned features, and then its fixed statistics.
Matrix places_of(const flows::Parts& parts, const Matrix& observations) {
  const FloatMatrix inputs = parts.observed.inputs(observations);
  const std::vector<FloatMatrix> outputs = parts.summary({&inputs});
  Matrix places(inputs.rows(), outputs[0].cols() + outputs[1].cols());
  places << outputs[0].cast<double>(), outputs[1].cast<double>();
  return places;
}

Calibration stored_ranks(const flows::Parts& parts, const std::vector<Index>& cases) {
  const Matrix all = parts.ranks(cases, Eigen::all);
  return {all.leftCols(all.cols() - 1), all.rightCols(1), parts.rank_status,
          parts.rank_centers.size() > 0 ? Matrix(parts.rank_centers(cases, Eigen::all)) : Matrix()};
}

}  // namespace

double flows::needed_widening(const Matrix& codes) {
  // One wild simulation must not widen all posteriors. The cut takes 0.1% from the variance of normal values.
  const double excess = 0.5 * std::log(nan_to(0, codes).array().square().min(3.5 * 3.5).mean());
  const double variance = 0.5 / static_cast<double>(codes.size());
  // What chance alone would give is taken off (James and Stein, 1961).
  return excess > std::sqrt(variance) ? std::exp(excess - variance / excess) : 1;
}

void flows::keep_only_ranks(Parts& parts, Index trained_rows) {
  if (parts.held_out.rows() == 0) return;
  // A row of training takes three passes, and a sample one forward and those of the inverse.
  Index passes = 2;
  for (const Parts::Step& step : parts.inverse) passes = std::max(passes, step.passes + 1);
  const Index count =
      std::max({3 * trained_rows / (10 * samples_a_case * passes), 4096 / (parts.held_out.cols() * passes), Index{16}});
  const std::vector<Index> cases = thin_out(index_range(0, parts.held_out.rows()), count);
  const Matrix truth = std::exchange(parts.held_out, {})(cases, Eigen::all);
  const Matrix seen = parts.summary.empty() ? Matrix() : std::exchange(parts.held_out_given, {})(cases, Eigen::all);
  const Calibration calibration = calibrate(Flow(std::make_shared<Parts>(parts)), truth, seen);
  std::tie(parts.ranks, parts.rank_status) = std::pair(all_ranks(calibration), calibration.status);
  std::vector<std::vector<Index>> groups{index_range(0, truth.rows())};
  if (seen.size() > 0) {
    parts.rank_places = nan_to(0, places_of(parts, seen));
    parts.rank_centers = calibration.centers;
    groups = fitting::small_groups(parts.rank_places);
    const Matrix some = seen(groups[groups.size() / 2], Eigen::all);
    const RowVector mean =
        nan_to(0, some).colwise().sum().array() / some.array().isFinite().cast<double>().colwise().sum();
    parts.example = some.row(0).array().isNaN().select(std::nan(""), mean);
  }
  Random random(0);
  for (const std::vector<Index>& rows : groups) {
    for (auto column : parts.ranks.colwise())
      column(rows) = Vector(Vector(column(rows))(random.choose(std::ssize(rows), std::ssize(rows))));
    for (Matrix* places : {&parts.rank_places, &parts.rank_centers}) {
      if (places->size() > 0)
        (*places)(rows, Eigen::all).rowwise() = RowVector((*places)(rows, Eigen::all).colwise().mean());
    }
  }
}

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
  for (Index j = 0; j < ranks.cols(); ++j) {
    const std::vector<Vector> parts = ranks_by_part(*this, j);
    double in_part = 1;
    for (const Vector& part : parts)
      in_part = std::min(in_part, chance_of_tails(part) * static_cast<double>(parts.size()));
    values[j] = std::min(1.0, 3 * std::min({kolmogorov(all.col(j)), chance_of_tails(all.col(j)), in_part}));
  }
  values[ranks.cols()] = kolmogorov(joint_ranks);
  return values;
}

RowVector Calibration::least_coverage(double level) const {
  RowVector least = coverage(level);
  for (Index j = 0; j < ranks.cols(); ++j) {
    for (const Vector& part : ranks_by_part(*this, j))
      least[j] = std::min(least[j], ((2 * part.array() - 1).abs() <= level).cast<double>().mean());
  }
  return least;
}

Calibration calibrate(const Flow& flow, const Matrix& x, const Matrix& given, std::uint64_t seed,
                      const Progress& progress) {
  if (x.size() == 0) {
    const flows::Parts& parts = flows::Access::parts(flow);
    if (parts.ranks.size() > 0) return stored_ranks(parts, index_range(0, parts.ranks.rows()));
    if (flow.held_out().size() == 0)
      throw InputError("training held no rows out; give true values and their observations");
    return calibrate(flow, flow.held_out(), flow.held_out_given(), seed, progress);
  }
  const Scalars truth = flow.log_prob(x, given, seed);
  Calibration result{Matrix(x.rows(), x.cols()), Vector(x.rows()), std::ranges::max(truth.status)};
  if (given.rows() > 1) result.centers.resize(x.rows(), x.cols());
  for (Index i = 0; i < x.rows(); ++i) {
    Random random = Random(seed).fork(i);
    const Matrix seen = given.rows() > 1 ? Matrix(given.row(i)) : given;
    const Rows samples = flow.sample(samples_a_case, seen, random.below(Index{1} << 52));
    result.status = std::max(result.status, std::ranges::max(samples.status));
    // The truth takes a random place among the samples that equal it, which makes the ranks continuous.
    const auto share = [&](const Vector& values, double own) {
      return (static_cast<double>((values.array() < own).count()) +
              random.uniform() * static_cast<double>((values.array() == own).count() + 1)) /
             (samples_a_case + 1);
    };
    for (Index j = 0; j < x.cols(); ++j) result.ranks(i, j) = share(samples.values.col(j), x(i, j));
    if (given.rows() > 1) result.centers.row(i) = nan_to(0, samples.values).colwise().mean();
    result.joint_ranks[i] =
        share(samples.values.allFinite() ? Vector(-flow.log_prob(samples.values, seen, seed).values) : Vector(),
              -truth.values[i]);
    if (progress) progress(i + 1, x.rows());
  }
  return result;
}

Calibration calibrate_near(const Flow& flow, const Matrix& observation, const Matrix& x, const Matrix& given,
                           std::uint64_t seed, const Progress& progress) {
  const flows::Parts& parts = flows::Access::parts(flow);
  if (observation.rows() != 1 || parts.summary.empty())
    throw InputError("a local check is at one observation of a flow that takes them; give one");
  const Matrix& truth = x.size() > 0 ? x : parts.held_out;
  const Matrix& seen = x.size() > 0 ? given : parts.held_out_given;
  const bool is_stored = x.size() == 0 && parts.ranks.size() > 0;
  if (!is_stored && (truth.rows() == 0 || seen.rows() != truth.rows()))
    throw InputError("{} true values and {} observations; give some, and one for each", truth.rows(), seen.rows());
  const Matrix gaps =
      (is_stored ? parts.rank_places : places_of(parts, seen)).rowwise() - RowVector(places_of(parts, observation));
  // The learned features and the fixed statistics count alike: the first see order, the second what was not learned.
  const Vector learned = gaps.leftCols(gaps.cols() - parts.landmarks.cols()).rowwise().squaredNorm();
  const Vector fixed = gaps.rightCols(parts.landmarks.cols()).rowwise().squaredNorm();
  const Vector squares = learned / std::max(median(learned), 1e-30) + fixed / std::max(median(fixed), 1e-30);
  std::vector<Index> nearest = index_range(0, gaps.rows());
  std::ranges::stable_sort(nearest, {}, [&](Index i) { return squares[i]; });
  nearest.resize(std::min(local_cases, ceil_div(gaps.rows(), 3)));
  if (is_stored) return stored_ranks(parts, nearest);
  return calibrate(flow, truth(nearest, Eigen::all), seen(nearest, Eigen::all), seed, progress);
}

}  // namespace geodesica
