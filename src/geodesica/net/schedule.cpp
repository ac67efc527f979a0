#include "geodesica/net/schedule.h"

#include <algorithm>
#include <limits>
#include <map>
#include <stdexcept>
#include <unordered_map>

#include "geodesica/core/indices.h"
#include "geodesica/net/operator.h"

namespace geodesica::net {
namespace {

constexpr size_t forever = std::numeric_limits<size_t>::max();
constexpr Index chunk_floats = 2048;

/// The memory of a value, its views, and the values that overwrite it in place.
struct Storage {
  Index row_size;
  size_t first_step;
  size_t last_step;
  Index slot = Schedule::no_slot;
};

Value viewed(Value value) {
  while (value->op && value->op->access() == Access::view) value = value->inputs[0];
  return value;
}

void add_stage(Schedule& schedule, size_t stage, const Values& outputs, std::unordered_map<Value, size_t>& last_use) {
  for (const Value& value : topological_order(outputs)) {
    const size_t step = schedule.steps.size();
    if (!value->op || value->op->access() == Access::view || !last_use.emplace(value, step).second) continue;
    for (const Value& x : value->inputs) {
      if (size_t& last = last_use[viewed(x)]; last != forever) last = step;
    }
    schedule.steps.push_back({value});
    Index widest = std::max(value->size, value->inputs[0]->size);
    const Index chunk = value->op->access() == Access::batched ? 0 : ceil_div(chunk_floats, widest);
    if (schedule.segments.empty() || schedule.segments.back().stage != stage || chunk == 0 ||
        schedule.segments.back().chunk_rows == 0) {
      schedule.segments.push_back({stage, step, step, chunk});
    }
    schedule.segments.back().end_step = step + 1;
    schedule.segments.back().chunk_rows = std::min(schedule.segments.back().chunk_rows, chunk);
  }
  for (const Value& output : outputs) {
    last_use[viewed(output)] = forever;
    schedule.outputs.push_back(output);
  }
}

/// Storages of the same size share a slot when their lives do not overlap. Row r then stays at the same
/// address, so that a segment may finish one chunk before it starts the next.
void assign_slots(Schedule& schedule, std::vector<Storage>& storages) {
  std::vector<size_t> busy_until;
  std::map<std::pair<Index, Index>, std::vector<Index>> alike;
  for (Storage& storage : storages) {
    const auto segment =
        std::ranges::upper_bound(schedule.segments, storage.first_step, {}, &Schedule::Segment::end_step);
    const bool local = segment != schedule.segments.end() && storage.last_step < segment->end_step;
    const Schedule::Slot slot{storage.row_size, local ? segment->chunk_rows : 0};
    std::vector<Index>& candidates = alike[{slot.row_size, slot.chunk_rows}];
    const auto idle = std::ranges::find_if(candidates, [&](Index i) { return busy_until[i] < storage.first_step; });
    if (idle != candidates.end()) {
      storage.slot = *idle;
    } else {
      storage.slot = candidates.emplace_back(std::ssize(schedule.slots));
      schedule.slots.push_back(slot);
      busy_until.emplace_back();
    }
    busy_until[storage.slot] = storage.last_step;
  }
}

}  // namespace

Schedule make_schedule(const Values& inputs, const std::vector<Values>& stages) {
  Schedule schedule;
  std::unordered_map<Value, size_t> last_use;
  for (size_t stage = 0; stage < stages.size(); ++stage) add_stage(schedule, stage, stages[stage], last_use);

  std::vector<Storage> storages;
  std::unordered_map<Value, size_t> storage_of;
  const auto keep = [&](const Value& value) {
    if (storage_of.emplace(value, storages.size()).second) storages.push_back({value->size, 0, forever});
  };
  std::ranges::for_each(inputs, keep);
  for (const Value& output : schedule.outputs) {
    if (output->constant) keep(output);
  }
  for (size_t step = 0; step < schedule.steps.size(); ++step) {
    const Value& value = schedule.steps[step].value;
    size_t storage = storages.size();
    for (const Value& x : value->inputs) {
      if (x->fixed() != nullptr) continue;
      if (!storage_of.contains(viewed(x))) throw std::logic_error("the graph reads an input that was not listed");
      const size_t theirs = storage_of[viewed(x)];
      if (value->op->access() == Access::elementwise && storages[theirs].last_step == step) storage = theirs;
    }
    if (storage == storages.size()) storages.push_back({value->size, step});
    storages[storage].last_step = last_use[value];
    storage_of[value] = storage;
  }
  assign_slots(schedule, storages);

  const auto slot_of = [&](const Value& value) { return storages[storage_of.at(viewed(value))].slot; };
  for (Schedule::Step& step : schedule.steps) {
    step.slot = slot_of(step.value);
    for (const Value& x : step.value->inputs)
      step.input_slots.push_back(x->fixed() != nullptr ? Schedule::no_slot : slot_of(x));
  }
  for (const Value& value : inputs) schedule.input_slots.push_back(slot_of(value));
  for (const Value& value : schedule.outputs) schedule.output_slots.push_back(slot_of(value));
  return schedule;
}

}  // namespace geodesica::net
