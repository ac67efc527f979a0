// Branches, loops and sequences. Conditions and counts are known while the model is read, so loops are unrolled.

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/onnx/scope.h"

namespace geodesica::onnx {
namespace {

using namespace net;
using Knowns = std::vector<Known>;

const onnx::Graph& nested(const Site& s, const char* name) {
  const Attribute* attribute = s.find(name);
  if (attribute == nullptr || attribute->graphs.empty())
    throw InputError("'{}' is missing; export the model again", name);
  return attribute->graphs[0];
}

bool holds(const Value& condition) {
  if (!condition || !condition->constant || condition->size != 1)
    throw InputError("its condition depends on the code; use a fixed number of steps, or torch.where");
  return condition->constant->front() != 0;
}

Knowns branch(const Site& s, const Knowns& /*inputs*/, const ReadGraph& read) {
  return read(nested(s, holds(s.x()) ? "then_branch" : "else_branch"), {});
}

Value stack(Values parts, Index axis) {
  if (parts.empty()) return filled({0}, 0);
  for (Value& part : parts) {
    if (!part) throw InputError("a step gives no tensor; export the model again");
    if (axis < -part->rank() - 1 || axis > part->rank()) throw InputError("there is no axis {}", axis);
    Shape shape = part->shape;
    shape.insert(axis < 0 ? shape.end() + axis + 1 : shape.begin() + axis, 1);
    part = reshape(part, shape);
  }
  return concatenate(parts, axis < 0 ? axis + parts[0]->rank() : axis);
}

/// What a loop's body gives: the state for the next step, and one more entry for each collected output.
class Steps {
 public:
  Steps(Knowns first, size_t outputs)
      : state(std::move(first)), collected_(outputs - std::min(outputs, state.size())) {}

  void take(const Knowns& outputs) {
    Budget::spend(1024);
    if (outputs.size() < state.size() + collected_.size()) throw InputError("its body gives too few outputs");
    std::copy_n(outputs.begin(), state.size(), state.begin());
    for (size_t i = 0; i < collected_.size(); ++i) {
      collected_[i].type = outputs[state.size() + i].type;
      collected_[i].sequence.push_back(outputs[state.size() + i].value);
    }
  }

  Knowns finish(const Site& s) {
    const Shape axes = s.integers_each("scan_output_axes", std::ssize(collected_), 0);
    const Shape reversed = s.integers_each("scan_output_directions", std::ssize(collected_), 0);
    for (size_t i = 0; i < collected_.size(); ++i) {
      if (reversed[i] != 0) std::ranges::reverse(collected_[i].sequence);
      state.push_back({stack(collected_[i].sequence, axes[i]), collected_[i].type});
    }
    return state;
  }

  Knowns state;

 private:
  Knowns collected_;
};

Knowns loop(const Site& s, const Knowns& inputs, const ReadGraph& read) {
  const onnx::Graph& body = nested(s, "body");
  if (inputs.size() < 2 || body.outputs.empty()) throw InputError("an input is missing; export the model again");
  const Index count = s.integers("", 0, {max_elements}).at(0);
  Steps steps({inputs.begin() + 1, inputs.end()}, body.outputs.size());
  const bool conditional = s.optional(1) != nullptr;
  if (!conditional) steps.state[0] = {scalar(1), Type::boolean};
  for (Index i = 0; i < count && (!conditional || holds(steps.state[0].value)); ++i) {
    Knowns arguments = steps.state;
    arguments.insert(arguments.begin(), Known{scalar(static_cast<double>(i)), Type::int64});
    steps.take(read(body, arguments));
  }
  steps.state.erase(steps.state.begin());
  return steps.finish(s);
}

Knowns scan(const Site& s, const Knowns& inputs, const ReadGraph& read) {
  if (s.opset < 9) throw InputError("it needs opset 9 or later; export with that");
  const onnx::Graph& body = nested(s, "body");
  const Index scanned = s.integer("num_scan_inputs", 0);
  if (scanned < 1 || scanned > std::ssize(inputs)) throw InputError("'num_scan_inputs' does not fit the inputs");
  const Index first = std::ssize(inputs) - scanned;
  Axes axes = s.integers_each("scan_input_axes", scanned, 0);
  for (Index k = 0; k < scanned; ++k) axes[k] = s.axis(axes[k], s.x(first + k)->rank());
  const Shape reversed = s.integers_each("scan_input_directions", scanned, 0);
  Steps steps({inputs.begin(), inputs.begin() + first}, body.outputs.size());
  for (Index i = 0, count = s.x(first)->shape[axes[0]]; i < count; ++i) {
    Knowns arguments = steps.state;
    for (Index k = 0; k < scanned; ++k)
      arguments.push_back(
          {entry(s.x(first + k), axes[k], reversed[k] != 0 ? count - 1 - i : i), inputs[first + k].type});
    steps.take(read(body, arguments));
  }
  return steps.finish(s);
}

const Known& sequence_of(const Knowns& inputs) {
  if (inputs.empty() || inputs[0].value) throw InputError("its first input is no sequence; export the model again");
  Budget::spend(std::ssize(inputs[0].sequence), 4);
  return inputs[0];
}

/// Input `i`, as one of `count` places; by default the last.
Index position(const Site& s, size_t i, Index length, Index count) {
  const Index given = s.integers("", i, {count - 1}).at(0);
  const Index place = given < 0 ? given + length : given;
  if (place < 0 || place >= count) throw InputError("there is no position {} in a sequence of {}", given, length);
  return place;
}

Knowns construct_sequence(const Site& s, const Knowns& inputs, const ReadGraph& /*read*/) {
  Known result{nullptr, inputs.empty() ? static_cast<Type>(s.integer("dtype", 1)) : inputs[0].type};
  for (size_t i = 0; i < inputs.size(); ++i) result.sequence.push_back(s.x(i));
  return {result};
}

Knowns insert_into_sequence(const Site& s, const Knowns& inputs, const ReadGraph& /*read*/) {
  Known result = sequence_of(inputs);
  const Index length = std::ssize(result.sequence);
  result.sequence.insert(result.sequence.begin() + position(s, 2, length, length + 1), s.x(1));
  return {result};
}

Knowns sequence_at(const Site& s, const Knowns& inputs, const ReadGraph& /*read*/) {
  const auto& [value, type, sequence] = sequence_of(inputs);
  return {{sequence[position(s, 1, std::ssize(sequence), std::ssize(sequence))], type}};
}

Knowns sequence_length(const Site& /*s*/, const Knowns& inputs, const ReadGraph& /*read*/) {
  return {{scalar(static_cast<double>(sequence_of(inputs).sequence.size())), Type::int64}};
}

Knowns split_to_sequence(const Site& s, const Knowns& inputs, const ReadGraph& /*read*/) {
  const Index axis = s.axis(s.integer("axis", 0));
  const Index extent = s.x()->shape[axis];
  Shape sizes = s.integers("", 1, {1});
  Budget::spend(extent, Budget::index_cost);
  if (!s.optional(1) || s.x(1)->rank() == 0)
    sizes.assign(ceil_div(extent, std::max<Index>(sizes[0], 1)), Index{sizes[0]});
  const bool keeps = s.optional(1) || s.integer("keepdims", 1) != 0;
  Known result{nullptr, inputs[0].type};
  for (Index first = 0; const Index size : sizes) {
    result.sequence.push_back(keeps ? slice(s.x(), axis, first, std::min(size, extent - first))
                                    : entry(s.x(), axis, first));
    first += size;
  }
  return {result};
}

Knowns join_sequence(const Site& s, const Knowns& inputs, const ReadGraph& /*read*/) {
  const auto& [value, type, sequence] = sequence_of(inputs);
  const Index axis = s.integer("axis", 0);
  if (sequence.empty() || s.integer("new_axis", 0) != 0) return {{stack(sequence, axis), type}};
  return {{concatenate(sequence, s.axis(axis, sequence[0]->rank())), type}};
}

}  // namespace

ControlRule find_control_rule(const std::string& op) {
  static const std::map<std::string, ControlRule> rules{{"If", branch},
                                                        {"Loop", loop},
                                                        {"Scan", scan},
                                                        {"SequenceEmpty", construct_sequence},
                                                        {"SequenceConstruct", construct_sequence},
                                                        {"SequenceInsert", insert_into_sequence},
                                                        {"SequenceAt", sequence_at},
                                                        {"SequenceLength", sequence_length},
                                                        {"SplitToSequence", split_to_sequence},
                                                        {"ConcatFromSequence", join_sequence}};
  const auto found = rules.find(op);
  return found == rules.end() ? nullptr : found->second;
}

}  // namespace geodesica::onnx
