#include <fmt/format.h>

#include "geodesica/core/error.h"
#include "geodesica/flows/inference.h"
#include "geodesica/flows/parts.h"

namespace geodesica {
namespace {

/// With fewer, no p-value could fall below 0.05.
constexpr Index least_predictions = 40;

/// Of one channel of a set or a series, in the order of `statistic_names`.
RowVector member_statistics(const Eigen::ArrayXd& values, Summary kind) {
  const double mean = values.mean();
  const Eigen::ArrayXd gaps = values - mean;
  const double variance = gaps.square().mean();
  const Index pairs = values.size() - 1;
  const double memory = variance > 0 ? (gaps.head(pairs) * gaps.tail(pairs)).sum() / gaps.square().sum() : 0;
  return RowVector{{mean, std::sqrt(variance), values.minCoeff(), values.maxCoeff(), memory}}.head(
      kind == Summary::series ? 5 : 4);
}

constexpr std::array statistic_names{"mean", "deviation", "least", "greatest", "autocorrelation"};

}  // namespace

PredictiveCheck check_predictions(const Flow& flow, const Matrix& observation, const Matrix& predicted) {
  const flows::Observed& form = flows::Access::parts(flow).observed;
  if (observation.rows() != 1 || form.size() == 0)
    throw InputError("a predictive check is of one observation of a flow that takes them; give one");
  static_cast<void>(form.inputs(observation));
  if (predicted.cols() != form.size())
    throw InputError("a prediction has {} values; give {}, as in an observation", predicted.cols(), form.size());
  std::vector<std::vector<Index>> places(form.channels);
  std::vector<Index> rows = index_range(0, predicted.rows());
  for (Index j = 0; j < form.size(); ++j) {
    if (std::isnan(observation(0, j))) continue;
    places[j % form.channels].push_back(j);
    std::erase_if(rows, [&](Index row) { return !std::isfinite(predicted(row, j)); });
  }
  if (std::ssize(rows) < least_predictions) {
    throw InputError(
        "{} of {} predictions have all the values that the observation has; simulate {} or more of its size",
        rows.size(), predicted.rows(), least_predictions);
  }

  PredictiveCheck check;
  const auto statistics = [&](const RowVector& row) {
    std::vector<double> all;
    for (const std::vector<Index>& own : places) {
      if (own.empty()) continue;
      const RowVector found =
          form.kind == Summary::vector ? RowVector(row(own)) : member_statistics(row(own), form.kind);
      all.insert(all.end(), found.begin(), found.end());
    }
    return RowVector(RowVector::Map(all.data(), std::ssize(all)));
  };
  const std::vector<std::string> columns = flow.given_schema().names();
  for (Index j = 0; j < form.channels; ++j) {
    if (places[j].empty()) continue;
    const std::string name = std::ssize(columns) == form.channels ? columns[j] : fmt::format("value {}", j);
    if (form.kind == Summary::vector) check.names.push_back(name);
    for (size_t k = 0; form.kind != Summary::vector && k < (form.kind == Summary::series ? 5 : 4); ++k)
      check.names.push_back(form.channels > 1 ? fmt::format("{} of {}", statistic_names[k], name) : statistic_names[k]);
  }
  check.observed = statistics(observation);
  check.predicted.resize(std::ssize(rows), check.observed.size());
  for (Index i = 0; i < std::ssize(rows); ++i) check.predicted.row(i) = statistics(predicted.row(rows[i]));
  const Eigen::ArrayXXd gaps = check.predicted.rowwise() - check.observed;
  const RowVector beyond = (gaps >= 0).colwise().count().min((gaps <= 0).colwise().count()).cast<double>();
  check.p_values = (2 * (beyond.array() + 1) / static_cast<double>(rows.size() + 1)).min(1);
  return check;
}

}  // namespace geodesica
