#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "geodesica/net/cpu/steps.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {
namespace {

/// What becomes of a value of the first stage.
struct Fate {
  size_t step;
  size_t last_use = 0;   ///< Within that stage.
  bool awaited = false;  ///< Whether a later stage reads it.
};

/// The values that are not kept. The first stage is cut into intervals that hold √(total·largest) floats each, which
/// makes the cuts and one interval about equally large. What crosses a cut is kept, and so are the last intervals.
std::unordered_set<Value> choose_dropped(std::span<const Step> steps, const std::unordered_map<Value, Fate>& fates,
                                         Index budget) {
  Index total = 0;
  Index largest = 0;
  for (const Step& step : steps) {
    if (!fates.at(step.value).awaited) continue;
    total += step.value->size;
    largest = std::max(largest, step.value->size);
  }
  const auto interval = static_cast<Index>(std::sqrt(static_cast<double>(total) * static_cast<double>(largest)));
  std::unordered_set<Value> dropped;
  for (size_t first = 0, end = 0; total > budget; first = end) {
    for (Index held = 0; end < steps.size() && held < interval; ++end)
      held += fates.at(steps[end].value).awaited ? steps[end].value->size : 0;
    if (end == steps.size()) break;
    for (const Step& step : steps.subspan(first, end - first)) {
      const Fate& fate = fates.at(step.value);
      if (fate.last_use >= end) continue;
      dropped.insert(step.value);
      total -= fate.awaited ? step.value->size : 0;
    }
  }
  return dropped;
}

}  // namespace

std::vector<Step> with_recomputation(std::vector<Step> steps, const Values& first_outputs, Index budget) {
  const size_t count = std::ranges::count(steps, size_t{0}, &Step::stage);
  std::unordered_map<Value, Fate> fates;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (i < count) fates[steps[i].value] = {i};
    for (const Value& x : steps[i].inputs) {
      const auto fate = fates.find(x);
      if (fate != fates.end() && i < count) fate->second.last_use = i;
      if (fate != fates.end() && i >= count) fate->second.awaited = true;
    }
  }
  for (const Value& output : first_outputs) fates[viewed(output)].last_use = count;
  std::unordered_set<Value> dropped = choose_dropped(std::span(steps).first(count), fates, budget);
  if (dropped.empty()) return steps;

  std::vector<Step> result(steps.begin(), steps.begin() + static_cast<Index>(count));
  for (size_t i = count; i < steps.size(); ++i) {
    std::vector<size_t> again{i};
    for (size_t k = 0; k < again.size(); ++k) {
      for (const Value& x : steps[again[k]].inputs) {
        if (dropped.erase(x) > 0) again.push_back(fates.at(x).step);
      }
    }
    std::ranges::sort(again);
    for (const size_t k : again) result.emplace_back(steps[k]).stage = steps[i].stage;
  }
  return result;
}

}  // namespace geodesica::net
