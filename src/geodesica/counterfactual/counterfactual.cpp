#include "geodesica/counterfactual/counterfactual.h"

#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/counterfactual/ask.h"
#include "geodesica/counterfactual/row_faults.h"
#include "geodesica/counterfactual/table_answers.h"

namespace geodesica {
namespace {

/// In the units of the data.
Matrix decoded_rows(const Space& space, ConstMatrixView points) {
  return space.decode_exactly(points) * std::max(space.parts().white, 1.0);
}

/// Asks about the rows that `rows_at` makes of latent points, no more at once than fit in memory.
template <class Make>
Decision on_points(const Space& space, const Decision& decision, const Make& rows_at) {
  const Index most = std::max<Index>(1, (Index{1} << 22) / element_count(space.output_shape()));
  const auto wrapped = [&](const RowScores& scores) {
    return [=](const Matrix& points, const std::vector<Index>& sources) {
      Vector all(points.rows());
      for (Index first = 0; first < points.rows(); first += most) {
        const Index count = std::min(most, points.rows() - first);
        const std::vector<Index> own(sources.begin() + first, sources.begin() + first + count);
        all.segment(first, count) = counterfactual::ask(scores, rows_at(points.middleRows(first, count), own), own);
      }
      return all;
    };
  };
  Decision result = wrapped(decision);
  if (decision.accepts) result.accepts = wrapped(decision.accepts);
  return result;
}

/// A row with a bad cell fails alone.
void answer_sound_rows(const Space& space, const AmbientMetric& metric, const Matrix& rows, const Decision& decision,
                       const CounterfactualOptions& options, std::vector<Counterfactual>& results) {
  using namespace counterfactual;
  std::vector<Index> sound;
  RowFaults faults(space, decision, rows);
  for (Index row = 0; row < rows.rows(); ++row) {
    Counterfactual& result = results[row * options.count];
    result.fault = faults.of(row);
    if (result.fault.empty()) {
      sound.push_back(row);
    } else {
      result.status = Status::not_finite;
    }
  }
  if (sound.empty()) return;
  const Decision renumbered = [&, judged = with_verdict(decision, options.probability)](const Matrix& variants,
                                                                                        std::vector<Index> sources) {
    for (Index& source : sources) source = sound[source];
    return judged(variants, sources);
  };
  const Matrix own = rows(sound, Eigen::all);
  std::vector<Counterfactual> answers = unanswered(own, options, true);
  in_time([&] { answer_table(space, metric, own, renumbered, options, answers); });
  for (Counterfactual& answer : answers) answer.row = sound[answer.row];
  restore_probabilities(decision, answers);
  for (Index k = 0; Counterfactual & answer : answers) {
    const Index place = answer.row * options.count + k++ % options.count;
    results[place] = std::move(answer);
  }
}

/// x(t) = x₀ + μ(z(t)) − μ(z₀), which keeps what the decoder misses of x₀.
void answer_by_paths(const Space& space, const AmbientMetric& metric, const Matrix& rows, const Decision& decision,
                     const CounterfactualOptions& options, std::vector<Counterfactual>& results) {
  const Rows codes = space.encode(io::Dataset::of_doubles(to_array(rows)));
  const Matrix rebuilt = decoded_rows(space, codes.values);
  const auto rows_at = [&](ConstMatrixView points, const std::vector<Index>& sources) {
    Matrix moved = decoded_rows(space, points);
    for (Index i = 0; const Index source : sources) {
      auto row = moved.row(i++);
      // The sum must not pass black or white.
      const double low = std::min(row.minCoeff(), rows.row(source).minCoeff());
      const double high = std::max(row.maxCoeff(), rows.row(source).maxCoeff());
      row = (rows.row(source) + (row - rebuilt.row(source))).cwiseMax(low).cwiseMin(high);
    }
    return moved;
  };
  results = paths_to_class(*space.manifold(metric), space.codes(), codes.values, on_points(space, decision, rows_at),
                           options);
  const Watchdog::Scope unwatched;
  for (Counterfactual& result : results) {
    result.steps = rows_at(result.steps, std::vector(result.steps.rows(), result.row));
    result.changes = (result.steps.bottomRows(1).array() != rows.row(result.row).array()).count();
    if (codes.status[result.row] == Status::out_of_range) result.status = Status::out_of_range;
  }
}

}  // namespace

Decision after_decoding(const Space& space, const Decision& decision) {
  return on_points(space, decision, [space](ConstMatrixView points, const std::vector<Index>& /*sources*/) -> Matrix {
    const io::Schema& schema = space.parts().schema;
    Matrix values = decoded_rows(space, points);
    if (!schema.has_categories()) return values;
    return schema.cells_of(values);
  });
}

std::vector<Counterfactual> counterfactuals(const Space& space, const AmbientMetric& metric, const Matrix& rows,
                                            const Decision& decision, const CounterfactualOptions& options) {
  std::vector<Counterfactual> results = counterfactual::unanswered(rows, options, holds_table(space));
  if (results.empty()) return results;
  const Watchdog watchdog(options.solver.time_limit, options.solver.progress);
  in_time([&] {
    if (holds_table(space)) return answer_sound_rows(space, metric, rows, decision, options, results);
    answer_by_paths(space, metric, rows, decision, options, results);
  });
  std::vector<Counterfactual> kept;
  for (Counterfactual& result : results) {
    if (result.found || kept.empty() || kept.back().row != result.row) kept.push_back(std::move(result));
  }
  return kept;
}

}  // namespace geodesica
