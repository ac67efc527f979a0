#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "geodesica/net/cpu/steps.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {
namespace {

/// Smaller values pass from one operator to the next in the first-level cache as it is.
constexpr Index least_fused = 4096;
/// A value of this size comes from memory, where storing and reading it takes as long as this many additions. A
/// transcendental function counts as four.
constexpr Index least_recomputed = Index{1} << 16;
constexpr Index most_repeated_work = 16;

bool is_fusable(const Value& value) {
  return is<op::Unary, op::Binary, op::Broadcast>(value) && value->size >= least_fused;
}

/// Whether the operator can take its inputs straight from the operators before it.
bool takes_fused(const Value& value) {
  return is<op::Unary, op::Binary, op::Sum>(value) && std::max(value->size, value->inputs[0]->size) >= least_fused;
}

template <class T>
void add_once(std::vector<T>& list, const T& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

struct Usage {
  size_t stage = 0;
  Index uses = 0;
  bool pinned = false;  ///< Whether it must be in memory.
  Index work = 0;       ///< To compute it from `source`, if that is all it reads in full.
  Value source;
  bool cheap = false;
  std::vector<size_t> steps;  ///< Those that compute it, by their values' places in the order.
};

class Fusion {
 public:
  explicit Fusion(const std::vector<Values>& stages) {
    for (size_t stage = 0; stage < stages.size(); ++stage) {
      for (const Value& value : topological_order(stages[stage])) {
        if (!value->op || is<op::Reshape>(value) || !usage_.try_emplace(value, Usage{stage}).second) continue;
        order_.push_back(value);
        for (const Value& x : value->inputs) {
          Usage& usage = usage_[viewed(x)];
          ++usage.uses;
          usage.pinned = usage.pinned || !takes_fused(value);
        }
      }
      for (const Value& output : stages[stage]) usage_[viewed(output)].pinned = true;
    }
    for (const Value& value : order_) {
      if (is_fusable(value)) estimate(value);
    }
  }

  std::vector<Step> steps() {
    for (size_t i = order_.size(); i-- > 0;) {
      const Value& value = order_[i];
      Usage& usage = usage_[value];
      if (!is_fusable(value) || usage.pinned || (usage.steps.size() > 1 && !usage.cheap)) usage.steps = {i};
      for (const Value& x : takes_fused(value) ? value->inputs : Values()) {
        if (!is_fusable(viewed(x))) continue;
        for (const size_t step : usage.steps) add_once(usage_[viewed(x)].steps, step);
      }
    }
    std::vector<Step> steps(order_.size());
    for (size_t i = 0; i < order_.size(); ++i) {
      const Value& value = order_[i];
      const Usage& usage = usage_[value];
      for (const size_t place : usage.steps) {
        Step& step = steps[place];
        if (place == i) std::tie(step.value, step.stage) = std::tie(value, usage.stage);
        const bool loops = is_fusable(value) || takes_fused(value);
        if (loops) step.fused.push_back(value);
        for (const Value& x : value->inputs) {
          if (!loops) step.inputs.push_back(x->fixed() != nullptr ? x : viewed(x));
          if (loops && !x->constant && is_stored(viewed(x))) add_once(step.inputs, viewed(x));
        }
      }
    }
    std::erase_if(steps, [](const Step& step) { return !step.value; });
    return steps;
  }

 private:
  [[nodiscard]] bool is_stored(const Value& value) {
    return !is_fusable(value) || order_[usage_[value].steps[0]] == value;
  }

  /// A value is cheap if a few operators give it from a single large one.
  void estimate(const Value& value) {
    Usage& usage = usage_[value];
    const std::optional<Function> function = function_of(value);
    usage.work = function && function != Function::relu && function != Function::leaky_relu ? 4 : 1;
    usage.cheap = is<op::Broadcast>(value);
    if (usage.cheap) return;
    for (const Value& input : value->inputs) {
      if (input->constant) continue;
      const Value& x = viewed(input);
      const Usage& theirs = usage_[x];
      const bool stored = !is_fusable(x) || theirs.pinned || (theirs.uses > 1 && !theirs.cheap);
      const Value& source = stored ? x : theirs.source;
      if (!stored) usage.work += theirs.work;
      if (usage.source && source && source != usage.source) usage.work += most_repeated_work;
      if (source) usage.source = source;
    }
    usage.cheap = value->size >= least_recomputed && usage.work <= most_repeated_work;
  }

  Values order_;
  std::unordered_map<Value, Usage> usage_;
};

/// Moves each step that shrinks large values up to where they are made, so that it does not keep them waiting.
std::vector<Step> shrinking_first(std::vector<Step> steps) {
  std::unordered_map<Value, double> places;
  size_t stage_start = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (step.stage != steps[stage_start].stage) stage_start = i;
    Index largest = 0;
    double ready = static_cast<double>(stage_start) - 0.5;
    for (const Value& x : step.inputs) {
      if (x->fixed() == nullptr) largest = std::max(largest, x->size);
      if (const auto found = places.find(x); found != places.end()) ready = std::max(ready, found->second);
    }
    places[step.value] =
        largest >= least_recomputed && 4 * step.value->size <= largest ? ready : static_cast<double>(i);
  }
  std::ranges::stable_sort(steps, {}, [&](const Step& step) { return places.at(step.value); });
  return steps;
}

}  // namespace

std::vector<Step> fuse_steps(const std::vector<Values>& stages) { return shrinking_first(Fusion(stages).steps()); }

}  // namespace geodesica::net
