#include "geodesica/counterfactual/decision.h"

#include "geodesica/ambient/classifier.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/spelling.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/counterfactual/ask.h"
#include "geodesica/io/cells.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica {

bool holds_table(const Space& space) {
  const io::Schema& schema = space.parts().schema;
  const Index columns = std::ssize(schema.columns);
  if (columns > counterfactual::max_columns && schema.has_categories()) {
    throw InputError("the table has {} columns, some of categories; fit a space to at most {}", columns,
                     counterfactual::max_columns);
  }
  return latent::has_few_columns(space);
}

Decision decision_of(const Space& space, const std::filesystem::path& classifier, const std::string& target) {
  if (is_directory(classifier)) return decision_of(space, Classifier::load(classifier), target);
  const ambient::OnnxClassifier read = ambient::read_classifier(classifier, space.parts().schema);
  const net::Value x = net::input(space.output_shape());
  Decision decision = with_place(classifier.string(), [&] {
    const Index column = find_entry(target, read.classes, "class");
    const net::Value score = net::slice(ambient::classify(read.model, x), 0, column, 1);
    return [program = std::shared_ptr(net::compile({x}, {{score}})), space](
               const Matrix& rows, const std::vector<Index>& /*sources*/) -> Vector {
      Eigen::VectorXf probabilities(rows.rows());
      net::evaluate(*program, {counterfactual::network_values(space, rows).data()}, {probabilities.data()},
                    rows.rows());
      return probabilities.cast<double>();
    };
  });
  decision.notes = read.notes;
  return decision;
}

Decision decision_of(const Space& space, const Classifier& classifier, const std::string& target) {
  const auto column = static_cast<Index>(find_name(target, classifier.classes(), "class"));
  const io::Schema& schema = space.parts().schema;
  std::vector<Index> taken;
  for (const std::string& name : schema.names().empty() ? schema.names() : classifier.schema().names()) {
    const size_t at = with_place("the classifier", [&] { return find_name(name, schema.names(), "column"); });
    taken.push_back(io::Schema{{schema.columns.begin(), schema.columns.begin() + at}}.width());
    if (!schema.columns[at].categories.empty())
      throw InputError("the classifier takes '{}' as numbers, and the space as categories; fit them alike", name);
  }
  if (taken.empty()) taken = index_range(0, element_count(space.output_shape()));
  return [classifier, column, taken, space](const Matrix& rows, const std::vector<Index>& /*sources*/) -> Vector {
    const Vector logs =
        classifier
            .predict(io::Dataset::of_doubles(to_array(counterfactual::data_values(space, rows)(Eigen::all, taken))))
            .log_posteriors.col(column);
    return logs.unaryExpr([](double value) { return std::exp(value); });
  };
}

namespace counterfactual {

Vector ask(const RowScores& decision, const Matrix& rows, const std::vector<Index>& sources, bool allows_nan) {
  const Index most = std::clamp<Index>((Index{1} << 22) / std::max<Index>(rows.cols(), 1), 1, 1 << 16);
  Vector probabilities(rows.rows());
  Index size = std::isfinite(Watchdog::remaining()) ? std::min<Index>(most, 64) : most;
  for (Index first = 0; first < rows.rows();) {
    Watchdog::check();
    const Index count = std::min(size, rows.rows() - first);
    const Deadline clock(0);
    const Vector part =
        decision(rows.middleRows(first, count), {sources.begin() + first, sources.begin() + first + count});
    if (part.size() != count)
      throw InputError("the classifier gave {} probabilities for {} rows; give one for each", part.size(), count);
    for (const double value : part) {
      if (std::isnan(value) ? !allows_nan : value < -1e-6 || value > 1 + 1e-6)
        throw InputError("the classifier gave {} as a probability; let it give values from 0 to 1", value);
    }
    probabilities.segment(first, count) = part;
    first += count;
    const double rate = static_cast<double>(count) / std::max(-clock.remaining(), 1e-9);
    size = static_cast<Index>(std::clamp(rate * Watchdog::remaining() / 4, 1.0, static_cast<double>(most)));
  }
  return probabilities;
}

Decision with_verdict(const Decision& decision, double level) {
  if (!decision.accepts || level < 0.5) return decision;
  return [decision, level](const Matrix& rows, const std::vector<Index>& sources) {
    Vector probabilities = ask(decision, rows, sources);
    std::vector<Index> passing = index_range(0, rows.rows());
    std::erase_if(passing, [&](Index i) { return probabilities[i] <= level; });
    std::vector<Index> own(passing.size());
    std::ranges::transform(passing, own.begin(), [&](Index i) { return sources[i]; });
    const Vector verdicts = ask(decision.accepts, rows(passing, Eigen::all), own);
    for (Index k = 0; const Index i : passing) {
      // Just under the level, and in their order, so that the search still sees which way leads on.
      if (verdicts[k++] == 0) probabilities[i] = level * (1 - 1e-3 * (1 - probabilities[i]));
    }
    return probabilities;
  };
}

void restore_probabilities(const Decision& decision, std::span<Counterfactual> results) {
  if (!decision.accepts) return;
  const Watchdog::Scope unwatched;
  std::vector<Index> sources;
  for (const Counterfactual& result : results) sources.insert(sources.end(), result.steps.rows(), result.row);
  Matrix steps(sources.size(), results.empty() ? 0 : results[0].steps.cols());
  for (Index first = 0; const Counterfactual& result : results)
    steps.middleRows(std::exchange(first, first + result.steps.rows()), result.steps.rows()) = result.steps;
  const Vector all = ask(decision, steps, sources);
  for (Index first = 0; Counterfactual & result : results)
    result.probabilities = all.segment(std::exchange(first, first + result.steps.rows()), result.steps.rows());
}

std::vector<Counterfactual> unanswered(const Matrix& rows, const CounterfactualOptions& options, bool of_table) {
  validate(options.solver);
  if (!(options.probability > 0 && options.probability < 1))
    throw InputError("the probability is {}; choose one between 0 and 1", options.probability);
  if (options.count < 1 || options.count > 100)
    throw InputError("the count is {}; choose from 1 to 100", options.count);
  if (options.frames < 2 || options.frames > 1000) throw InputError("{} frames; choose from 2 to 1000", options.frames);
  if (!of_table && (options.count > 1 || !options.fixed.empty() || !options.rising.empty() ||
                    !options.falling.empty() || !options.ranges.empty())) {
    throw InputError("limits on columns and a count are for tables of up to 256 columns; leave them out");
  }
  std::vector<Counterfactual> results;
  for (Index i = 0; i < rows.rows() * options.count; ++i) {
    results.push_back({.row = i / options.count,
                       .status = Status::time_limit,
                       .steps = rows.row(i / options.count),
                       .probabilities = Vector::Constant(1, std::nan(""))});
  }
  return results;
}

Matrix data_values(const Space& space, const Matrix& rows) {
  const io::Schema& schema = space.parts().schema;
  return schema.has_categories() ? schema.values_of(rows) : rows;
}

FloatMatrix network_values(const Space& space, const Matrix& rows) {
  return data_values(space, rows).cast<float>() / static_cast<float>(std::max(space.parts().white, 1.0));
}

}  // namespace counterfactual
}  // namespace geodesica
