#include "geodesica/counterfactual/row_search.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/core/random.h"
#include "geodesica/counterfactual/ask.h"

namespace geodesica::counterfactual {
namespace {

// A row costs its distance, plus these. A higher price of oddness gives answers that are further away, and no more
// plausible (bench/counterfactuals.py).
constexpr double change_price = 0.5;
constexpr double oddness_price = 0.1;
/// A row replaces an answer only if it saves this much, so that the search ends.
constexpr double least_saving = 1e-3;
/// More than any row can save, so that a lawful answer always wins.
constexpr double law_price = 1e6;

/// Rounds in which refused rows are extended: with an answer in hand, and without.
constexpr int rounds_to_improve = 6;
constexpr int rounds_to_find = 24;
constexpr size_t beam_width = 3;
constexpr size_t useful_moves = 24;
/// Of a single move. Longer chains of columns that follow each other seldom lead to the cheapest answer.
constexpr int mending_steps = 6;

/// The rows that each borrowing takes from the data. The last mixes columns of different ones.
constexpr std::array<Index, 3> borrowed_rows{16, 1024, 2048};

size_t hash_of(const Cells& row) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(row.data()), row.size() * sizeof(double)});
}

double cost_of(const Candidate& row) {
  return row.distance + change_price * static_cast<double>(row.changed.count()) +
         law_price * static_cast<double>(row.broken);
}

}  // namespace

RowSearch::RowSearch(const Rules& rules, Cells origin, double probability, const CounterfactualOptions& options,
                     bool is_steered)
    : freedom_(rules, std::move(origin)),
      level_(with_margin(options.probability)),
      first_odds_(log_odds(probability)),
      count_(options.count),
      is_steered_(is_steered) {
  if (freedom_.home().empty()) {
    is_done_ = true;
  } else if (probability > options.probability && freedom_.changes(freedom_.home()).none()) {
    known_.push_back({.cells = freedom_.origin(), .is_accepted = true, .is_trimmed = true});
    chosen_ = {0};
    is_done_ = true;
  }
  for (Index j = 0; j < rules.profile.size() && !is_done_; ++j) {
    for (const double value : freedom_.trials(j)) moves_.push_back({j, value});
  }
}

double RowSearch::bound(const ColumnSet& changed) const {
  for (const size_t i : chosen_) {
    if ((known_[i].changed & ~changed).none()) return known_[i].cost - least_saving;
  }
  if (chosen_.size() == count_) return known_[chosen_.back()].cost - least_saving;
  return chosen_.empty() ? HUGE_VAL : law_price * static_cast<double>(known_[chosen_[0]].broken + 1);
}

void RowSearch::offer(const Cells& row, Index move, Offer kind) {
  const bool must_be_asked = kind == Offer::must_be_asked;
  Candidate candidate{.changed = freedom_.changes(row), .must_be_asked = must_be_asked, .move = move};
  if (!is_steered_) candidate.distance = freedom_.profile().distance(freedom_.origin().data(), row.data());
  const double limit = must_be_asked ? HUGE_VAL : bound(candidate.changed);
  if (cost_of(candidate) >= limit) return;
  const size_t hash = hash_of(row);
  if (places_.contains(hash)) return;
  if (kind != Offer::lawful) candidate.broken = std::ssize(freedom_.broken(row));
  if (cost_of(candidate) >= limit) return;
  if (const auto [place, is_new] = offered_.emplace(hash, proposals.size()); !is_new) {
    proposals[place->second].must_be_asked |= must_be_asked;
    return;
  }
  candidate.cells = row;
  proposals.push_back(std::move(candidate));
}

void RowSearch::offer_mended(const Checked& near, const Cells& row, ColumnSet held, Index move) {
  // Under steering, a row's distance is not known until it is priced.
  const Allowance allowance{is_steered_ ? HUGE_VAL : bound(freedom_.changes(row)), change_price, mending_steps};
  const std::vector<Cells> lawful = freedom_.mended(near, row, held, allowance);
  for (const Cells& each : lawful) offer(each, move, Offer::lawful);
  if (lawful.empty() && !has_lawful_answer()) offer(row, move);
}

void RowSearch::offer_change(const Checked& from, Index column, double value, Index move) {
  if (from.cells[column] == value) return;
  Cells row = from.cells;
  row[column] = value;
  offer_mended(from, row, ColumnSet().set(column), move);
}

void RowSearch::extend(const Candidate& from) {
  const Checked checked = freedom_.checked(from.cells);
  const size_t most = round_ == 0 ? moves_.size() : has_lawful_answer() ? useful_moves : 256;
  for (size_t i = 0; i < std::min(most, moves_.size()); ++i) {
    const auto [column, value, worth] = moves_[i];
    if (has_lawful_answer() && worth <= 0) break;
    const ColumnProfile& own = freedom_.profile().columns[column];
    const double start = freedom_.origin()[column];
    // A change that would cost too much is made as large as it can be, with some room to spare for its oddness.
    const double room = bound(ColumnSet(from.changed).set(column)) - from.cost +
                        (from.changed[column] ? own.distance(start, from.cells[column]) : -change_price);
    if (is_steered_ || own.distance(start, value) < room) {
      offer_change(checked, column, value, round_ == 0 ? static_cast<Index>(i) : -1);
    } else if (!own.is_category && room > 0) {
      const int side = value > start ? 1 : -1;
      for (const double share : {0.9, 0.6})
        offer_change(checked, column, freedom_.allowed(column, start + side * share * room * own.spread, -side));
    }
  }
}

void RowSearch::trim(const Candidate& from) {
  const Checked checked = freedom_.checked(from.cells);
  const Cells& home = freedom_.home();
  std::vector<Index> numbers;
  for (Index j = 0; j < std::ssize(home); ++j) {
    if (!differs(from.cells[j], home[j])) continue;
    Cells undone = from.cells;
    undone[j] = home[j];
    offer(undone, -1, Offer::must_be_asked);
    offer_change(checked, j, home[j]);
    if (!freedom_.profile().columns[j].is_category) numbers.push_back(j);
  }
  for (const double share : {0.015, 0.04, 0.1, 0.2, 0.35, 0.55, 0.8}) {
    Cells together = from.cells;
    for (const Index j : numbers) {
      const double value =
          freedom_.allowed(j, std::lerp(from.cells[j], home[j], share), home[j] > from.cells[j] ? 1 : -1);
      together[j] = std::clamp(value, std::min(from.cells[j], home[j]), std::max(from.cells[j], home[j]));
      offer_change(checked, j, together[j]);
    }
    if (numbers.size() > 1) offer_mended(checked, together, {});
  }
}

bool RowSearch::wants_donors() const {
  if (is_done_ || round_ == 0 || has_lawful_answer() || borrowings_ == std::ssize(borrowed_rows)) return false;
  return round_ >= 4 * (borrowings_ + 1) || beam().empty();
}

void RowSearch::borrow(const Matrix& donors) {
  const Profile& profile = freedom_.profile();
  const Index count = borrowed_rows.at(borrowings_++);
  const bool mixes = borrowings_ == std::ssize(borrowed_rows);
  Random random(0);
  std::vector<std::pair<double, Cells>> rows(mixes ? count : donors.rows());
  for (Index i = 0; auto& [distance, row] : rows) {
    for (Index j = 0; j < profile.size(); ++j) {
      const std::vector<double>& trials = freedom_.trials(j);
      row.push_back(mixes && !trials.empty() ? trials[random.below(std::ssize(trials))]
                                             : freedom_.allowed(j, mixes ? 0 : donors(i, j)));
    }
    // A donor that differs in what cannot be copied may owe its decision to that.
    distance = mixes ? 0 : profile.distance(freedom_.origin().data(), &donors(i++, 0));
  }
  std::ranges::stable_sort(rows, {}, &std::pair<double, Cells>::first);
  for (const auto& [distance, row] : std::span(rows).first(std::min<size_t>(count, rows.size()))) {
    if (chosen_.empty()) offer(row);
    if (mixes) continue;
    const std::vector<Cells> lawful = freedom_.mended(freedom_.checked(row), row, {});
    offer(lawful.empty() ? row : lawful[0]);
  }
}

std::vector<size_t> RowSearch::beam() const {
  std::vector<size_t> open;
  if (round_ >= (has_lawful_answer() ? rounds_to_improve : rounds_to_find)) return open;
  for (size_t i = fresh_; i < known_.size(); ++i) {
    const Candidate& row = known_[i];
    if (!row.is_accepted && row.gain > 0 && row.cost + change_price < bound(row.changed)) open.push_back(i);
  }
  if (open.empty()) return open;
  // The one that has come furthest, and those that gain most for their cost in other columns.
  std::vector<size_t> taken{std::ranges::max(
      open, {}, [&](size_t i) { return std::pair(chosen_.empty() ? 0 : -known_[i].broken, known_[i].gain); })};
  std::ranges::stable_sort(open, std::greater(), [&](size_t i) { return known_[i].gain / known_[i].cost; });
  for (const size_t i : open) {
    const auto is_alike = [&](size_t other) { return known_[other].changed == known_[i].changed; };
    if (taken.size() < beam_width + count_ && std::ranges::none_of(taken, is_alike)) taken.push_back(i);
  }
  return taken;
}

void RowSearch::propose(const Matrix& donors) {
  proposals.clear();
  offered_.clear();
  if (round_ == 0) {
    offer_mended(freedom_.checked(freedom_.home()), freedom_.home(), {});
    offer(freedom_.home());
    extend({freedom_.home()});
  }
  for (const size_t i : beam()) extend(known_[i]);
  for (const size_t i : chosen_) {
    if (std::exchange(known_[i].is_trimmed, true)) continue;
    trim(known_[i]);
    // A single change that was tried too large may do with less.
    extend({freedom_.home()});
  }
  if (wants_donors()) borrow(donors);
}

void RowSearch::price(const double* stretches, const double* oddness) {
  for (Candidate& row : proposals) {
    row.distance = *stretches++ * freedom_.profile().distance(freedom_.origin().data(), row.cells.data());
    row.cost = cost_of(row) + oddness_price * std::max(0.0, *oddness++);
  }
  std::erase_if(proposals, [&](const Candidate& row) { return !row.must_be_asked && row.cost >= bound(row.changed); });
}

void RowSearch::learn(const double* probabilities) {
  fresh_ = known_.size();
  for (Candidate& row : proposals) {
    row.is_accepted = *probabilities > level_;
    row.gain = log_odds(*probabilities++) - first_odds_;
    if (row.move >= 0) moves_[row.move].worth = std::max(moves_[row.move].worth, row.gain / row.cost);
    places_.emplace(hash_of(row.cells), known_.size());
    known_.push_back(std::move(row));
  }
  proposals.clear();
  if (round_++ == 0) std::ranges::stable_sort(moves_, std::greater(), &Move::worth);
  choose();
  is_done_ =
      !wants_donors() && beam().empty() && std::ranges::all_of(chosen_, [&](size_t i) { return known_[i].is_trimmed; });
}

void RowSearch::choose() {
  std::vector<size_t> accepted;
  for (size_t i = 0; i < known_.size(); ++i) {
    if (known_[i].is_accepted && !known_[i].is_needless) accepted.push_back(i);
  }
  std::ranges::stable_sort(accepted, {}, [&](size_t i) { return known_[i].cost; });
  chosen_.clear();
  for (const size_t i : accepted) {
    Candidate& row = known_[i];
    if (chosen_.size() == count_) break;
    if (row.cost >= bound(row.changed)) continue;
    for (size_t j = 0; j < row.cells.size(); ++j) {
      if (!differs(row.cells[j], freedom_.home()[j])) continue;
      Cells undone = row.cells;
      undone[j] = freedom_.home()[j];
      const auto place = places_.find(hash_of(undone));
      row.is_needless = row.is_needless || (place != places_.end() && known_[place->second].is_accepted &&
                                            known_[place->second].broken <= row.broken);
    }
    if (!row.is_needless) chosen_.push_back(i);
  }
}

std::vector<const Candidate*> RowSearch::answers() const {
  std::vector<const Candidate*> best;
  for (const size_t i : chosen_) best.push_back(&known_[i]);
  return best;
}

}  // namespace geodesica::counterfactual
