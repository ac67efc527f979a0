#include "geodesica/counterfactual/table_answers.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/counterfactual/ask.h"
#include "geodesica/counterfactual/row_measures.h"
#include "geodesica/counterfactual/row_search.h"
#include "geodesica/tabular/summary.h"

namespace geodesica::counterfactual {
namespace {

/// Searches that advance together, so that the classifier gets one large batch a round.
constexpr Index searches_in_wave = 128;
constexpr int max_search_rounds = 200;

/// Rows for the classifier, in one run for each of their owners.
struct RowBatch {
  void add(const Cells& row, Index source) {
    cells.insert(cells.end(), row.begin(), row.end());
    sources.push_back(source);
  }
  void end_run() { firsts.push_back(std::ssize(sources)); }
  [[nodiscard]] Matrix rows(Index columns) const {
    return Eigen::Map<const Matrix>(cells.data(), std::ssize(sources), columns);
  }

  std::vector<double> cells;
  std::vector<Index> sources;
  std::vector<Index> firsts{0};
};

/// Rows from the origin to the answer. Each step makes the next change in `order`, and those that its laws ask for.
std::vector<Cells> steps_to(const Candidate& answer, const Freedom& freedom, const std::vector<Index>& order) {
  std::vector<Cells> steps{freedom.origin()};
  for (const Index column : order) {
    Cells row = steps.back();
    const auto is_open = [&](Index j) { return differs(row[j], answer.cells[j]); };
    if (!is_open(column)) continue;
    for (Index next = column; next >= 0;) {
      row[next] = answer.cells[next];
      next = -1;
      for (const Law* law : freedom.broken(row)) {
        if (const auto j = std::ranges::find_if(law->columns, is_open); j != law->columns.end()) next = *j;
      }
    }
    steps.push_back(std::move(row));
  }
  return steps;
}

class TableSolver {
 public:
  TableSolver(const Space& space, const AmbientMetric& metric, const Rules& rules, const Matrix& rows,
              const Decision& decision, const CounterfactualOptions& options)
      : rules_(rules),
        rows_(rows),
        decision_(decision),
        options_(options),
        oddness_(space, rules.profile),
        stretch_(space, metric, rules.profile) {}

  /// For the rows from `first` on, as many as `results` are for.
  void solve(Index first, std::span<Counterfactual> results) {
    const Index count = std::ssize(results) / options_.count;
    const Matrix origins = rows_.middleRows(first, count);
    first_ = first;
    own_oddness_ = oddness_(origins);
    const Vector probabilities = ask(decision_, origins, index_range(first, first + count));
    searches_.clear();
    for (Index i = 0; i < count; ++i) {
      searches_.emplace_back(rules_, Cells(origins.row(i).begin(), origins.row(i).end()), probabilities[i], options_,
                             stretch_.steers());
    }
    const bool ended = in_time([&] {
      for (int round = 0; round < max_search_rounds && advance();) ++round;
    });
    for (Index i = 0; Counterfactual & result : results) {
      const Index own = i++ / options_.count;
      result.probabilities[0] = probabilities[own];
      result.status = searches_[own].is_done() ? Status::converged
                      : ended                  ? Status::iteration_limit
                                               : Status::time_limit;
    }
    const Watchdog::Scope unwatched;  // What was found is checked in any case.
    retrace(results);
  }

 private:
  /// One round. False if all searches are done.
  bool advance() {
    std::vector<Index> open = index_range(0, std::ssize(searches_));
    std::erase_if(open, [&](Index i) { return searches_[i].is_done(); });
    Watchdog::current()->report(first_ + std::ssize(searches_) - std::ssize(open), rows_.rows());
    if (open.empty()) return false;
    if (!has_donors_ && std::ranges::any_of(searches_, &RowSearch::wants_donors)) find_donors();
    parallel_for(std::ssize(open), [&](Index k) { searches_[open[k]].propose(donors_); });
    const auto gather = [&] {
      RowBatch batch;
      for (const Index i : open) {
        for (const Candidate& row : searches_[i].proposals) batch.add(row.cells, first_ + i);
        batch.end_run();
      }
      return batch;
    };
    RowBatch batch = gather();
    const Matrix proposed = batch.rows(rows_.cols());
    const Vector stretches = stretch_(rows_(batch.sources, Eigen::all), proposed);
    Vector odder = oddness_(proposed);
    for (Index k = 0; k < odder.size(); ++k) odder[k] -= own_oddness_[batch.sources[k] - first_];
    for (size_t k = 0; k < open.size(); ++k)
      searches_[open[k]].price(stretches.data() + batch.firsts[k], odder.data() + batch.firsts[k]);
    batch = gather();
    const Vector probabilities = ask(decision_, batch.rows(rows_.cols()), batch.sources);
    parallel_for(std::ssize(open), [&](Index k) { searches_[open[k]].learn(probabilities.data() + batch.firsts[k]); });
    return true;
  }

  /// A classifier that was not given missing cells may refuse them, so such rows are left out.
  void find_donors() {
    const Matrix& examples = rules_.profile.examples;
    std::vector<Index> whole = index_range(0, examples.rows());
    std::erase_if(whole, [&](Index i) { return examples.row(i).hasNaN(); });
    const Vector probabilities = ask(decision_, examples(whole, Eigen::all), std::vector<Index>(whole.size()));
    std::vector<Index> accepted;
    for (Index k = 0; k < probabilities.size(); ++k) {
      if (probabilities[k] > options_.probability) accepted.push_back(whole[k]);
    }
    donors_ = examples(accepted, Eigen::all);
    has_donors_ = true;
  }

  /// Orders each answer's changes by what each does alone, and has the classifier check all steps once more.
  void retrace(std::span<Counterfactual> results) const {
    std::vector<std::pair<Counterfactual*, const Candidate*>> answers;
    std::vector<std::vector<Index>> changes;
    RowBatch singles;
    for (Index i = 0; i < std::ssize(searches_); ++i) {
      for (Index k = i * options_.count; const Candidate* answer : searches_[i].answers()) {
        answers.emplace_back(&results[k++], answer);
        changes.emplace_back();
        for (Index j = 0; j < rows_.cols(); ++j) {
          if (!answer->changed[j]) continue;
          Cells row = searches_[i].freedom().origin();
          row[j] = answer->cells[j];
          singles.add(row, first_ + i);
          changes.back().push_back(j);
        }
        singles.end_run();
      }
    }
    const Vector alone = ask(decision_, singles.rows(rows_.cols()), singles.sources);
    RowBatch steps;
    for (size_t k = 0; const auto& [result, answer] : answers) {
      std::vector<Index> order = changes[k];
      std::ranges::stable_sort(order, std::greater(), [&](Index j) {
        return alone[singles.firsts[k] + (std::ranges::find(changes[k], j) - changes[k].begin())];
      });
      for (const Cells& row : steps_to(*answer, searches_[result->row - first_].freedom(), order))
        steps.add(row, result->row);
      steps.end_run();
      ++k;
    }
    const Matrix all = steps.rows(rows_.cols());
    const Vector probabilities = ask(decision_, all, steps.sources);
    for (size_t k = 0; const auto& [result, answer] : answers) {
      const Index first = steps.firsts[k];
      const Index count = steps.firsts[++k] - first;
      result->found = probabilities[first + count - 1] > options_.probability;
      if (!result->found) continue;
      result->steps = all.middleRows(first, count);
      result->probabilities = probabilities.segment(first, count);
      result->distance = answer->distance;
      result->changes = static_cast<Index>(answer->changed.count());
      result->broken_laws = answer->broken;
    }
  }

  const Rules& rules_;
  const Matrix& rows_;
  const Decision& decision_;
  const CounterfactualOptions& options_;
  Oddness oddness_;
  Stretch stretch_;
  Matrix donors_;
  bool has_donors_ = false;
  Index first_ = 0;
  Vector own_oddness_;
  std::vector<RowSearch> searches_;
};

}  // namespace

void answer_table(const Space& space, const AmbientMetric& metric, const Matrix& rows, const Decision& decision,
                  const CounterfactualOptions& options, std::span<Counterfactual> results) {
  const Profile profile(space, rows);
  Rules rules(profile, options);
  if (!options.ignore_laws) rules.laws = tabular::stored_laws(profile, profile.summary);
  TableSolver solver(space, metric, rules, rows, decision, options);
  for (Index first = 0; first < rows.rows(); first += searches_in_wave) {
    const Index count = std::min(searches_in_wave, rows.rows() - first);
    solver.solve(first, results.subspan(first * options.count, count * options.count));
  }
}

}  // namespace geodesica::counterfactual
