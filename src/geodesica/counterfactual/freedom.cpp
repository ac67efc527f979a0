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
      trials_(origin_.size()),
      column_laws_(origin_.size()),
      checked_origin_{origin_, {}, std::vector<char>(rules.laws.size())} {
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
    for (const Index j : law.columns) column_laws_[j].push_back(own_misses_.size() - 1);
    if (!law.terms) continue;
    checked_origin_.sums.resize(own_misses_.size());
    checked_origin_.sums.back() = law.terms(origin_.data(), Law::all_columns);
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

double Freedom::excess(size_t law, double miss) const {
  return tabular::beyond(miss, std::min(own_misses_[law], 0.0), std::max(own_misses_[law], 0.0));
}

void Freedom::change(Checked& row, Index column, double value) const {
  const double before = row.cells[column];
  for (const size_t law : column_laws_[column]) {
    row.in_doubt[law] = 1;
    const auto& terms = rules_.laws[law].terms;
    if (!terms) continue;
    row.cells[column] = before;
    const double rest = row.sums[law] - terms(row.cells.data(), column);
    row.cells[column] = value;
    row.sums[law] =
        std::isfinite(rest) ? rest + terms(row.cells.data(), column) : terms(row.cells.data(), Law::all_columns);
  }
  row.cells[column] = value;
}

size_t Freedom::next_broken(Checked& row, size_t first) const {
  const auto end = row.in_doubt.end();
  for (auto doubt = row.in_doubt.begin() + static_cast<Index>(first); (doubt = std::find(doubt, end, 1)) != end;) {
    const size_t law = doubt - row.in_doubt.begin();
    if (excess(law, rules_.laws[law].miss_given(row.cells.data(), law < row.sums.size() ? row.sums[law] : 0)) != 0)
      return law;
    *doubt = 0;
  }
  return rules_.laws.size();
}

Checked Freedom::checked(const Cells& row) const {
  Checked known = checked_origin_;
  for (Index j = 0; j < std::ssize(row); ++j) {
    if (differs(row[j], origin_[j])) change(known, j, row[j]);
  }
  for (size_t law = 0; (law = next_broken(known, law)) < rules_.laws.size();) ++law;
  return known;
}

std::vector<const Law*> Freedom::broken(const Cells& row) const {
  std::vector<const Law*> laws;
  const Checked known = checked(row);
  for (size_t law = 0; law < rules_.laws.size(); ++law) {
    if (known.in_doubt[law] != 0) laws.push_back(&rules_.laws[law]);
  }
  return laws;
}

std::vector<double> Freedom::solve(size_t law, double sum, Cells& row, Index column, double reach) const {
  const Law& rule = rules_.laws[law];
  const ColumnProfile& own = profile().columns[column];
  const double start = row[column];
  const double first_miss = excess(law, rule.miss_given(row.data(), sum));
  const auto own_terms = [&] { return rule.terms ? rule.terms(row.data(), column) : 0; };
  const double rest = sum - own_terms();
  const auto miss_at = [&](double value) {
    row[column] = value;
    const double result = excess(law, rule.miss_given(row.data(), rest + own_terms()));
    row[column] = start;
    return result;
  };
  if (start != home_[column] && miss_at(home_[column]) == 0) return {home_[column]};
  const std::vector<double>& trials = trials_[column];
  std::vector<double> values;
  if (reach <= (own.is_category ? 1 : 0)) return values;
  if (own.is_category) {
    std::ranges::copy_if(trials, std::back_inserter(values), [&](double value) { return miss_at(value) == 0; });
    return values;
  }
  const auto is_past = [&](double value) { return miss_at(value) * first_miss <= 0; };
  // A column has a few terms, which seldom turn the miss twice. So the two ends of its reach show where the edge is.
  const double low = std::max(origin_[column] - reach * own.spread, low_[column]);
  const double high = std::min(origin_[column] + reach * own.spread, high_[column]);
  for (const int side : {-1, 1}) {
    double near = start;
    double far = side < 0 ? low : high;
    if (side * (far - near) <= 0 || !is_past(far)) continue;
    if (far != low_[column] && far != high_[column]) {
      far = allowed(column, far, -side);
      if (!is_past(far)) continue;
    }
    double near_miss = first_miss;
    for (int round = 0; round < 40; ++round) {
      // The miss is nearly straight up to the edge and flat behind it, so a secant comes from this side.
      const double probe = near + 1e-3 * (far - near);
      const double share = round < 4 ? 1e-3 * near_miss / (near_miss - miss_at(probe)) : 0;
      double next = allowed(column, std::lerp(near, far, share > 0 && share < 1 ? share : 0.5), side);
      if (next == far) next = allowed(column, far - side * own.step, -side);
      if (side * (next - near) <= 0 || side * (far - next) <= 0) break;
      const double miss = miss_at(next);
      if (miss * first_miss <= 0) {
        far = next;
      } else {
        std::tie(near, near_miss) = std::pair(next, miss);
      }
    }
    if (miss_at(far) == 0 && (values.empty() || std::abs(far - start) < std::abs(values[0] - start))) values = {far};
  }
  return values;
}

void Freedom::mend(Mending& mending, Checked& known, ColumnSet held) const {
  auto& [allowance, found] = mending;
  int& budget = allowance.steps;
  Cells& row = known.cells;
  const size_t law = next_broken(known, 0);
  if (law == rules_.laws.size()) return found.push_back(row);
  const ColumnSet changed = changes(row);
  const double sum = law < known.sums.size() ? known.sums[law] : 0;
  Checked next;
  const double room = allowance.cost - profile().distance(origin_.data(), row.data()) -
                      allowance.change_price * static_cast<double>(changed.count());
  for (const Index column : rules_.laws[law].columns) {
    if (held[column] || trials_[column].empty()) continue;
    const double before = row[column];
    const double reach = changed[column] ? room + profile().columns[column].distance(origin_[column], before)
                                         : room - allowance.change_price;
    if (reach <= 0 && !changed[column]) continue;
    for (const double value : solve(law, sum, row, column, reach)) {
      if (found.size() == 3 || --budget < 0) break;
      next = known;
      change(next, column, value);
      mend(mending, next, ColumnSet(held).set(column));
    }
    if (found.size() == 3 || budget < 0) return;
  }
}

std::vector<Cells> Freedom::mended(const Checked& near, const Cells& row, ColumnSet held,
                                   const Allowance& allowance) const {
  Checked known = near;
  for (Index j = 0; j < std::ssize(row); ++j) {
    if (differs(row[j], known.cells[j])) change(known, j, row[j]);
  }
  Mending mending{allowance};
  mend(mending, known, held);
  return std::move(mending.found);
}

}  // namespace geodesica::counterfactual
