#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/flows/chain.h"
#include "geodesica/flows/summary.h"
#include "geodesica/flows/training.h"

namespace geodesica {
namespace {

void validate(const FlowOptions& options, const io::Dataset& x, const io::Dataset& given) {
  validate(options.training);
  flows::require_size(options.blocks, options.hidden);
  if (given.rows() > 0 && given.rows() != x.rows())
    throw InputError("{} rows, but {} observations; give one for each", x.rows(), given.rows());
  if (given.rows() == 0 && options.summary != Summary::vector)
    throw InputError("a summary is of observations; give them, or leave it out");
  if (given.rows() == 0 && (options.missing != Missing::failed || !options.observation.values.empty()))
    throw InputError("only observations may have missing values, or be singled out; give some");
  if (!options.schema.columns.empty() && std::ssize(options.schema.columns) != x.row_size())
    throw InputError("the names do not fit the rows; give {} columns", x.row_size());
  options.given_schema.require_numbers(given.row_size());
  if (x.row_size() < 1 || x.row_size() > 65536)
    throw InputError("a row has {} values; give from 1 to 65536", x.row_size());
}

std::vector<Index> usable_rows(const io::Dataset& x, const io::Dataset& given, Missing missing, flows::Observed& form) {
  std::vector<Index> rows = index_range(0, x.rows());
  std::erase_if(rows, [&](Index row) {
    return !x.read(row, 1).allFinite() || (given.rows() > 0 && !form.admit(given.read(row, 1), missing));
  });
  if (rows.size() < 8) {
    throw InputError("only {} of {} rows are finite; give many more{}", rows.size(), x.rows(),
                     given.rows() > 0 && missing == Missing::failed ? ", or " + option("missing", "simulated") : "");
  }
  return rows;
}

}  // namespace

const std::vector<std::string>& flow_kind_names() {
  static const std::vector<std::string> names{"auto", "coupling", "spline", "autoregressive", "residual"};
  return names;
}

const std::vector<std::string>& summary_names() {
  static const std::vector<std::string> names{"vector", "set", "series"};
  return names;
}

const std::vector<std::string>& flow_layer_names() {
  static const std::vector<std::string> names{"auto", "dense", "conv"};
  return names;
}

const std::vector<std::string>& missing_names() {
  static const std::vector<std::string> names{"failed", "simulated", "random"};
  return names;
}

FlowFit fit_flow(const io::Dataset& x, const io::Dataset& given, const FlowOptions& options) {
  validate(options, x, given);
  const auto parts = std::make_shared<flows::Parts>();
  parts->shape = x.row_shape().empty() ? Shape{1} : x.row_shape();
  std::tie(parts->schema, parts->given_schema) = std::tie(options.schema, options.given_schema);
  parts->stratifies = given.rows() > 0;
  if (given.rows() > 0) parts->observed = flows::Observed::of_shape(given.row_shape(), options.summary);
  const std::vector<Index> rows = usable_rows(x, given, options.missing, parts->observed);
  if (!options.observation.values.empty()) {
    parts->observation = parts->observed.rows(options.observation);
    if (parts->observed.inputs(parts->observation).rows() != 1)
      throw InputError("{} observations are singled out; give one", parts->observation.rows());
  }
  const auto usable = [&](const io::Dataset& data) {
    return data.rows() > std::ssize(rows) ? data.select(rows) : data;
  };
  const io::Dataset all = usable(x);
  const io::Dataset seen = usable(given);
  flows::Parts brief = *parts;
  flows::Trained best = flows::train(all, seen, *parts, options, false);
  // Principal components can miss what matters, such as one telling value among many, so the held-out rows choose.
  if (flows::is_long(brief.observed) && std::isfinite(best.report.validation_loss)) {
    FlowOptions again = options;
    again.training.checkpoint.clear();
    const flows::Trained other = flows::train(all, seen, brief, again, true);
    if (other.report.validation_loss < best.report.validation_loss) std::tie(*parts, best) = std::pair(brief, other);
  }
  if (!options.keep_data) flows::keep_only_ranks(*parts, best.seen_rows);
  return {Flow(parts), best.report, x.rows() - std::ssize(rows)};
}

}  // namespace geodesica
