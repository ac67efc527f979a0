#include "geodesica/net/cpu/schedule.h"

#include <algorithm>
#include <limits>
#include <map>
#include <stdexcept>
#include <unordered_map>

#include "geodesica/core/indices.h"
#include "geodesica/kernels/buffer.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica::net {
namespace {

using Storage = Schedule::Storage;

constexpr size_t forever = std::numeric_limits<size_t>::max();
constexpr Index chunk_floats = 2048;
/// Smaller values keep their slots, so that the search for gaps in the arena stays short.
constexpr Index least_in_arena = Index{1} << 16;

void add_segments(Schedule& schedule) {
  std::vector<Schedule::Segment>& segments = schedule.segments;
  for (size_t i = 0; const Step& step : schedule.steps) {
    // A dense layer reads large weights, so it gets all rows in one call.
    const Index widest = std::max(step.value->size, step.value->inputs[0]->size);
    const Index chunk = is<op::Dense>(step.value) ? 0 : ceil_div(chunk_floats, widest);
    if (segments.empty() || segments.back().stage != step.stage || chunk == 0 || segments.back().chunk_rows == 0)
      segments.push_back({step.stage, i, i, chunk});
    segments.back().end_step = ++i;
    segments.back().chunk_rows = std::min(segments.back().chunk_rows, chunk);
  }
}

/// One storage for each input, each constant output and each step. A value that is computed again gets a new one.
void add_storages(Schedule& schedule, const Values& inputs) {
  std::vector<Storage>& storages = schedule.storages;
  std::unordered_map<Value, Index> latest;
  const auto keep = [&](const Value& value) {
    if (latest.emplace(value, std::ssize(storages)).second) storages.push_back({value->size, 0, forever});
    return latest[value];
  };
  for (const Value& value : inputs) schedule.input_storages.push_back(keep(value));
  for (const Value& output : schedule.outputs) {
    if (output->constant) keep(output);
  }
  for (size_t i = 0; const Step& step : schedule.steps) {
    Schedule::Operands& operands = schedule.operands.emplace_back();
    for (const Value& x : step.inputs) {
      if (x->fixed() == nullptr && !latest.contains(x))
        throw std::logic_error("the graph reads an input that was not listed");
      const Index storage = operands.inputs.emplace_back(x->fixed() != nullptr ? Schedule::none : latest[x]);
      if (storage != Schedule::none) storages[storage].last_step = std::max(storages[storage].last_step, i);
    }
    operands.output = latest[step.value] = std::ssize(storages);
    storages.push_back({step.value->size, i, i});
    ++i;
  }
  for (const Value& output : schedule.outputs)
    storages[schedule.output_storages.emplace_back(latest.at(viewed(output)))].last_step = forever;
}

/// An elementwise step writes over an input that nothing reads later. Its own storage then stays empty.
void work_in_place(Schedule& schedule) {
  std::vector<Storage>& storages = schedule.storages;
  std::vector<Index> homes = index_range(0, std::ssize(storages));
  for (size_t i = 0; i < schedule.steps.size(); ++i) {
    auto& [inputs, output] = schedule.operands[i];
    for (Index& input : inputs) input = input == Schedule::none ? input : homes[input];
    const auto spent = std::ranges::find_if(inputs, [&](Index input) {
      return input != Schedule::none && storages[input].last_step == i &&
             storages[input].row_size == storages[output].row_size;
    });
    if (spent == inputs.end() || !is<op::Unary, op::Binary>(schedule.steps[i].value)) continue;
    storages[*spent].last_step = storages[output].last_step;
    storages[output].row_size = 0;
    output = homes[output] = *spent;
  }
  for (Index& output : schedule.output_storages) output = homes[output];
}

/// Storages of the same size share a slot when their lives do not overlap. Row r then stays at the same
/// address, so that a segment may finish one chunk before it starts the next.
void assign_slots(Schedule& schedule) {
  std::vector<size_t> busy_until;
  std::map<std::pair<Index, Index>, std::vector<Index>> alike;
  for (Storage& storage : schedule.storages) {
    if (storage.row_size == 0) continue;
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

/// The largest first, each in the lowest gap among those that live at the same time.
void fill_arena(Schedule& schedule) {
  std::vector<Storage*> waiting;
  for (Storage& storage : schedule.storages) {
    if (storage.row_size >= least_in_arena) waiting.push_back(&storage);
  }
  std::ranges::stable_sort(waiting, std::greater(), &Storage::row_size);
  const auto end_of = [](const Storage* s) {
    return s->arena_offset + ceil_div(s->row_size, kernels::line_floats) * kernels::line_floats;
  };
  std::vector<const Storage*> placed;  // By their offsets.
  for (Storage* storage : waiting) {
    storage->arena_offset = 0;
    for (const Storage* other : placed) {
      if (other->last_step < storage->first_step || other->first_step > storage->last_step) continue;
      if (end_of(storage) <= other->arena_offset) break;
      storage->arena_offset = std::max(storage->arena_offset, end_of(other));
    }
    placed.insert(std::ranges::upper_bound(placed, storage->arena_offset, {}, &Storage::arena_offset), storage);
    schedule.arena_size = std::max(schedule.arena_size, end_of(storage));
  }
}

}  // namespace

Schedule make_schedule(const Values& inputs, const std::vector<Values>& stages, Index kept_floats) {
  Schedule schedule{with_recomputation(fuse_steps(stages), stages[0], kept_floats)};
  for (const Values& outputs : stages) schedule.outputs.insert(schedule.outputs.end(), outputs.begin(), outputs.end());
  add_segments(schedule);
  add_storages(schedule, inputs);
  work_in_place(schedule);
  assign_slots(schedule);
  fill_arena(schedule);
  return schedule;
}

}  // namespace geodesica::net
