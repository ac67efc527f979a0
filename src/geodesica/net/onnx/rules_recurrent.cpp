// Recurrent layers, unrolled over their steps.

#include <algorithm>

#include "geodesica/net/graph/budget.h"
#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using namespace net;

/// One direction of a layer. States are (batch, hidden).
class Cell {
 public:
  /// `usual` are the activations of a direction, unless the node names others.
  Cell(const Site& s, Index direction, std::vector<std::string> usual)
      : site_(s), direction_(direction), weights_(of(2)), activations_(std::move(usual)) {
    if (weights_->rank() != 2 || weights_->size == 0) throw InputError("the recurrent weights need three axes");
    const Attribute* named = s.find("activations");
    for (size_t i = 0; named != nullptr && i < activations_.size(); ++i) {
      const size_t at = direction * activations_.size() + i;
      if (at < named->texts.size()) activations_[i] = named->texts[at];
    }
  }

  [[nodiscard]] const Site& site() const { return site_; }
  [[nodiscard]] Index hidden() const { return weights_->shape[1]; }
  /// This direction's part of input `i`, or null.
  [[nodiscard]] Value of(size_t i) const {
    return site_.optional(i) ? entry(with_rank(site_.x(i), 2), 0, direction_) : nullptr;
  }
  /// The values of `count` gates, from the `first` on.
  [[nodiscard]] Value gates(const Value& x, Index first, Index count = 1) const {
    return slice(x, x->rank() - 1, first * hidden(), count * hidden());
  }
  /// The bias of the input's product, or of the state's.
  [[nodiscard]] Value bias(bool of_state) const {
    const Index size = weights_->shape[0];
    return of(3) ? slice(flatten(of(3)), 0, of_state ? size : 0, size) : filled({size}, 0);
  }
  [[nodiscard]] Value recur(const Value& state, Index first, Index count) {
    Value& weights = parts_[{first, count}];
    if (!weights) weights = swap_last_axes(slice(weights_, 0, first * hidden(), count * hidden()));
    return matmul(state, weights) + gates(bias(true), first, count);
  }

  [[nodiscard]] Value activate(size_t i, Value x, bool clips = true) const {
    const float bound = site_.real("clip", 0);
    if (clips && bound > 0) x = minimum(maximum(x, scalar(-bound)), scalar(bound));
    for (const auto& [name, function] :
         {std::pair{"Sigmoid", Function::sigmoid}, {"Tanh", Function::tanh}, {"Relu", Function::relu}}) {
      if (activations_[i] == name) return map(function, x);
    }
    throw InputError("the activation '{}' is not supported; use Sigmoid, Tanh or Relu", activations_[i]);
  }

 private:
  const Site& site_;
  Index direction_;
  Value weights_;
  std::vector<std::string> activations_;
  std::map<std::pair<Index, Index>, Value> parts_;
};

/// From the input's product with its weights, and the states, to the next states.
using Advance = Values (*)(Cell& cell, const Value& x, const Values& states);

Values advance_plain(Cell& cell, const Value& x, const Values& states) {
  return {cell.activate(0, x + cell.recur(states[0], 0, 1))};
}

/// The gates are update, reset and candidate.
Values advance_gated(Cell& cell, const Value& x, const Values& states) {
  const Value& h = states[0];
  const Value opened = cell.activate(0, cell.gates(x, 0, 2) + cell.recur(h, 0, 2));
  const Value reset = cell.gates(opened, 1);
  const bool resets_last = cell.site().integer("linear_before_reset", 0) != 0;
  const Value candidate =
      cell.activate(1, cell.gates(x, 2) + (resets_last ? reset * cell.recur(h, 2, 1) : cell.recur(reset * h, 2, 1)));
  return {candidate + cell.gates(opened, 0) * (h - candidate)};
}

/// The gates are input, output, forget and candidate.
Values advance_memory(Cell& cell, const Value& x, const Values& states) {
  const Value sums = x + cell.recur(states[0], 0, 4);
  const auto opened = [&, peepholes = cell.of(7)](Index gate, const Value& memory) {
    return cell.activate(
        0, peepholes ? cell.gates(sums, gate) + memory * cell.gates(peepholes, gate) : cell.gates(sums, gate));
  };
  const Value input = opened(0, states[1]);
  const Value kept = cell.site().integer("input_forget", 0) != 0 ? scalar(1) - input : opened(2, states[1]);
  const Value memory = kept * states[1] + input * cell.activate(1, cell.gates(sums, 3));
  return {opened(1, memory) * cell.activate(2, memory, false), memory};
}

/// The outputs of all steps, (steps, 1, batch, hidden), and then each last state, (1, batch, hidden).
Values unroll(Cell cell, Advance advance, const Value& x, Values states, bool backwards) {
  const Site& s = cell.site();
  const Index count = x->shape[0];
  const Value products = matmul(x, swap_last_axes(with_rank(cell.of(1), 2))) + cell.bias(false);
  for (Value& state : states) state = broadcast(state, {x->shape[1], cell.hidden()});
  const Value lengths = s.optional(4) ? reshape(s.fixed(4), {x->shape[1], 1}) : scalar(static_cast<double>(count));
  Budget::spend(count, Budget::index_cost);
  Values steps(count);
  for (Index i = 0; i < count; ++i) {
    const Index step = backwards ? count - 1 - i : i;
    const Values next = advance(cell, entry(products, 0, step), states);
    // A sequence that has ended keeps its state.
    const Value runs = greater(lengths, scalar(static_cast<double>(step)));
    const bool all_run = std::ranges::count(*runs->constant, 0.0F) == 0;
    for (size_t k = 0; k < states.size(); ++k) states[k] = all_run ? next[k] : where(runs, next[k], states[k]);
    steps[step] = with_rank(next[0] * runs, 4);
  }
  for (Value& state : states) state = with_rank(state, 3);
  states.insert(states.begin(), concatenate(steps, 0));
  return states;
}

auto recurrent(Advance advance, size_t state_count, std::vector<std::string> activations) {
  return [=, usual = std::move(activations)](const Site& s) {
    const bool batch_first = s.integer("layout", 0) != 0;
    const std::string way = s.text("direction", "forward");
    if (s.x()->rank() != 3 || s.x()->size == 0 || !s.optional(1) || !s.optional(2))
      throw InputError("it needs an input with three axes, and weights");
    std::vector<Values> outputs(1 + state_count);
    for (Index direction = 0; direction < (way == "bidirectional" ? 2 : 1); ++direction) {
      Values states(state_count, scalar(0));
      for (size_t k = 0; k < state_count; ++k) {
        if (s.optional(5 + k)) states[k] = entry(with_rank(s.x(5 + k), 3), batch_first ? 1 : 0, direction);
      }
      const Values results = unroll({s, direction, usual}, advance, batch_first ? move_axis(s.x(), 0, 1) : s.x(),
                                    states, direction == 1 || way == "reverse");
      for (size_t k = 0; k < results.size(); ++k) outputs[k].push_back(results[k]);
    }
    Values joined;
    for (const Values& parts : outputs) {
      const Index axis = parts[0]->rank() - 3;
      joined.push_back(move_axis(concatenate(parts, axis), axis + 1, batch_first ? 0 : axis + 1));
    }
    return joined;
  };
}

}  // namespace

void add_recurrent_rules(Rules& rules) {
  rules.add("RNN", recurrent(advance_plain, 1, {"Tanh"}));
  rules.add("GRU", recurrent(advance_gated, 1, {"Sigmoid", "Tanh"}));
  rules.add("LSTM", recurrent(advance_memory, 2, {"Sigmoid", "Tanh", "Tanh"}));
}

}  // namespace geodesica::onnx
