#include "geodesica/counterfactual/freedom.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"

namespace geodesica::counterfactual {

Rules::Rules(const Profile& table, const CounterfactualOptions& options) : profile(table), limits(table.size()) {
  for (Index j = 0; j < table.size(); ++j) {
    if (table.columns[j].is_category) limits[j].categories = table.columns[j].trials;
  }
  const auto ordered = [&](const std::string& name) -> Limit& {
    if (table.columns[table.find(name)].is_category)
      throw InputError("'{}' holds categories, which have no order; list those that it may take", name);
    return limits[table.find(name)];
  };
  for (const std::string& name : options.rising) ordered(name).may_fall = false;
  for (const std::string& name : options.falling) ordered(name).may_rise = false;
  for (const std::string& name : options.fixed)
    limits[table.find(name)].may_rise = limits[table.find(name)].may_fall = false;
  for (const CounterfactualOptions::Range& range : options.ranges) {
    if (range.categories.empty()) {
      if (!(range.low <= range.high) || range.low == HUGE_VAL || range.high == -HUGE_VAL)
        throw InputError("'{}' ranges from {} to {}; give the lower end first", range.column, range.low, range.high);
      Limit& limit = ordered(range.column);
      limit.low = std::max(limit.low, range.low);
      limit.high = std::min(limit.high, range.high);
      continue;
    }
    const Index j = table.find(range.column);
    if (!table.columns[j].is_category)
      throw InputError("'{}' holds numbers; give its lower and upper end", range.column);
    std::vector<double> listed;
    for (const std::string& name : range.categories) {
      listed.push_back(static_cast<double>(
          with_place(range.column, [&] { return find_name(name, table.schema.columns[j].categories, "category"); })));
    }
    std::erase_if(limits[j].categories, [&](double k) { return std::ranges::count(listed, k) == 0; });
  }
}

Freedom::Freedom(const Rules& rules, Cells origin)
    : rules_(rules),
      origin_(std::move(origin)),
      home_(origin_),
      low_(origin_),
      high_(origin_),
      trials_(origin_.size()) {
  bool is_possible = true;
  for (Index j = 0; j < profile().size(); ++j) {
    const ColumnProfile& column = profile().columns[j];
    const Rules::Limit& limit = rules.limits[j];
    const double own = origin_[j];
    if (std::isnan(own)) continue;
    if (column.is_category) {
      if (limit.may_rise) trials_[j] = limit.categories;
      if (std::ranges::count(limit.categories, own) > 0) continue;
      is_possible = is_possible && !trials_[j].empty();
      if (is_possible) home_[j] = trials_[j][0];
      continue;
    }
    const double lowest = std::isfinite(limit.low) ? column.snap(limit.low, 1) : -HUGE_VAL;
    const double highest = std::isfinite(limit.high) ? column.snap(limit.high, -1) : HUGE_VAL;
    const double home = home_[j] = own < limit.low ? lowest : own > limit.high ? highest : own;
    is_possible = is_possible && home >= limit.low && home <= limit.high && (limit.may_rise || home <= own) &&
                  (limit.may_fall || home >= own);
    low_[j] = limit.may_fall ? std::min(home, std::isfinite(lowest) ? lowest : column.low) : home;
    high_[j] = limit.may_rise ? std::max(home, std::isfinite(highest) ? highest : column.high) : home;
    if (low_[j] == high_[j]) continue;
    trials_[j] = {low_[j]};
    for (const double value : column.trials) {
      if (value > low_[j] && value < high_[j]) trials_[j].push_back(value);
    }
    trials_[j].push_back(high_[j]);
  }
  if (!is_possible) home_.clear();
  for (const Law& law : rules.laws) {
    const double own = law.miss(origin_.data());
    own_misses_.push_back(std::isnan(own) ? 0 : own);
    ColumnSet& columns = law_columns_.emplace_back();
    for (const Index j : law.columns) columns.set(j);
  }
}

double Freedom::allowed(Index column, double value, int side) const {
  const std::vector<double>& trials = trials_[column];
  const ColumnProfile& own = profile().columns[column];
  if (trials.empty() || std::isnan(value)) return home_[column];
  if (own.is_category) return std::ranges::count(trials, value) > 0 ? value : home_[column];
  return std::clamp(own.snap(value, side), low_[column], high_[column]);
}

ColumnSet Freedom::changes(const Cells& row) const {
  ColumnSet changed;
  for (size_t j = 0; j < row.size(); ++j) changed[j] = differs(row[j], origin_[j]);
  return changed;
}

double Freedom::miss(size_t law, const Cells& row) const {
  return tabular::beyond(rules_.laws[law].miss(row.data()), std::min(own_misses_[law], 0.0),
                         std::max(own_misses_[law], 0.0));
}

size_t Freedom::next_broken(const Cells& row, size_t first) const {
  const ColumnSet changed = changes(row);
  while (first < law_columns_.size() && ((law_columns_[first] & changed).none() || miss(first, row) == 0)) ++first;
  return first;
}

std::vector<const Law*> Freedom::broken(const Cells& row) const {
  std::vector<const Law*> laws;
  for (size_t law = next_broken(row, 0); law < law_columns_.size(); law = next_broken(row, law + 1))
    laws.push_back(&rules_.laws[law]);
  return laws;
}

std::vector<double> Freedom::solve(size_t law, Cells& row, Index column) const {
  const double start = row[column];
  const double first_miss = miss(law, row);
  const auto miss_at = [&](double value) {
    row[column] = value;
    const double result = miss(law, row);
    row[column] = start;
    return result;
  };
  if (miss_at(home_[column]) == 0) return {home_[column]};
  std::vector<double> values = trials_[column];
  if (profile().columns[column].is_category) {
    std::erase_if(values, [&](double value) { return miss_at(value) != 0; });
    return values;
  }
  // The nearest trial at which the miss vanishes or turns brackets the edge of the law.
  std::ranges::stable_sort(values, {}, [&](double value) { return std::abs(value - start); });
  const auto is_past = [&](double value) { return miss_at(value) * first_miss <= 0; };
  const auto bracket = std::ranges::find_if(values, is_past);
  if (bracket == values.end()) return {};
  double near = start;
  double far = *bracket;
  for (int round = 0; round < 40; ++round) {
    const double middle = allowed(column, (near + far) / 2);
    if (middle == near || middle == far) break;
    (is_past(middle) ? far : near) = middle;
  }
  return miss_at(far) == 0 ? std::vector{far} : std::vector<double>();
}

void Freedom::mend(Cells& row, ColumnSet held, int& budget, std::vector<Cells>& found) const {
  const size_t law = next_broken(row, 0);
  if (law == law_columns_.size()) return found.push_back(row);
  for (const Index column : rules_.laws[law].columns) {
    if (held[column] || trials_[column].empty()) continue;
    const double before = row[column];
    for (const double value : solve(law, row, column)) {
      if (found.size() == 3 || --budget < 0) break;
      row[column] = value;
      mend(row, ColumnSet(held).set(column), budget, found);
    }
    row[column] = before;
    if (found.size() == 3 || budget < 0) return;
  }
}

std::vector<Cells> Freedom::mended(const Cells& row, ColumnSet held) const {
  std::vector<Cells> found;
  Cells trial = row;
  int budget = 24;
  mend(trial, held, budget, found);
  if (found.empty()) found.push_back(row);
  return found;
}

}  // namespace geodesica::counterfactual
