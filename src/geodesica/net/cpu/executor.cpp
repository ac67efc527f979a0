#include "geodesica/net/cpu/executor.h"

#include <algorithm>
#include <atomic>

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/kernels/processor.h"

namespace geodesica::net {
namespace {

/// A part of a step should take about ten microseconds or more: this many floats, or 32 times as many multiply-adds.
constexpr double least_part = 1 << 14;
/// Parts for each thread, so that they end together even if one is held up.
constexpr Index parts_a_thread = 8;

class CpuExecutor final : public Executor {
 public:
  CpuExecutor(const Schedule& schedule, const std::vector<Kernel>& kernels, Index max_rows, bool heavy)
      : schedule_(schedule),
        kernels_(kernels),
        max_rows_(max_rows),
        heavy_(heavy),
        arena_(max_rows == 1 ? schedule.arena_size : 0),
        slots_(allocate(false)) {
    add_lanes(1);
    for (size_t i = 0; i < schedule.outputs.size(); ++i) {
      const Value& value = schedule.outputs[i];
      for (Index row = 0; value->constant && row < max_rows; ++row)
        std::ranges::copy(*value->constant, address(lanes_[0], schedule.output_storages[i], row));
    }
  }

  float* input(size_t i) override { return address(lanes_[0], schedule_.input_storages[i], 0); }
  [[nodiscard]] const float* output(size_t i) const override {
    return address(lanes_[0], schedule_.output_storages[i], 0);
  }

  void run_shared(size_t stage, Index rows, Index threads) override {
    if (!heavy_) threads = std::min(threads, rows);
    add_lanes(threads);
    const auto own_rows = [&](Index i) {
      const kernels::FlushSubnormals flush;
      for (const Schedule::Segment& segment : schedule_.segments) {
        if (segment.stage == stage) run_alone(lanes_[i], segment, i * rows / threads, (i + 1) * rows / threads);
      }
    };
    if (heavy_) {
      for (const Schedule::Segment& segment : schedule_.segments) {
        if (segment.stage == stage) run_together(segment, rows, std::max<Index>(threads, 1));
      }
    } else if (threads > 1) {
      parallel_for(threads, own_rows);
    } else {
      threads = 1;
      own_rows(0);
    }
  }

 private:
  /// What one thread needs for itself: scratch, and the slots that hold one chunk at a time.
  struct Lane {
    std::vector<kernels::Buffer> slots;
    kernels::Buffer scratch;
    std::vector<const float*> operands;
    Index next = 0;  ///< In its range of the work that threads share.
  };

  [[nodiscard]] bool in_arena(const Schedule::Storage& storage) const {
    return max_rows_ == 1 && storage.arena_offset != Schedule::none;
  }

  [[nodiscard]] std::vector<kernels::Buffer> allocate(bool chunks) const {
    Shape sizes(schedule_.slots.size());
    for (const Schedule::Storage& storage : schedule_.storages) {
      if (storage.slot == Schedule::none || in_arena(storage)) continue;
      const Index chunk = schedule_.slots[storage.slot].chunk_rows;
      if (chunks == (chunk > 0))
        sizes[storage.slot] = storage.row_size * (chunks ? std::min(chunk, max_rows_) : max_rows_);
    }
    return {sizes.begin(), sizes.end()};
  }

  void add_lanes(Index count) {
    while (std::ssize(lanes_) < count) {
      Index scratch_size = 0;
      size_t operands = 0;
      for (const Kernel& kernel : kernels_) scratch_size = std::max(scratch_size, kernel.scratch_size);
      for (const Step& step : schedule_.steps) operands = std::max(operands, step.inputs.size());
      lanes_.push_back({allocate(true), kernels::Buffer(scratch_size), std::vector<const float*>(operands)});
    }
  }

  [[nodiscard]] float* address(const Lane& lane, Index number, Index row) const {
    const Schedule::Storage& storage = schedule_.storages[number];
    if (in_arena(storage)) return arena_.data() + storage.arena_offset;
    if (schedule_.slots[storage.slot].chunk_rows > 0) return lane.slots[storage.slot].data();
    return slots_[storage.slot].data() + row * storage.row_size;
  }

  [[nodiscard]] Buffers buffers(Lane& lane, size_t step, Index row, Index rows) const {
    const auto& [inputs, output] = schedule_.operands[step];
    for (size_t i = 0; i < inputs.size(); ++i) {
      lane.operands[i] =
          inputs[i] == Schedule::none ? schedule_.steps[step].inputs[i]->fixed() : address(lane, inputs[i], row);
    }
    return {lane.operands, address(lane, output, row), lane.scratch.data(), rows};
  }

  void run_alone(Lane& lane, const Schedule::Segment& segment, Index first, Index end) const {
    const Index chunk = segment.chunk_rows > 0 ? segment.chunk_rows : end - first;
    for (Index row = first; row < end; row += chunk) {
      for (size_t step = segment.first_step; step < segment.end_step; ++step)
        kernels_[step].run(buffers(lane, step, row, std::min(chunk, end - row)));
    }
  }

  /// Calls `work(lane, i)` for each i in [0, count). A thread goes through a range of its own, so that what it has
  /// fetched ahead serves it next, and then helps with the others.
  template <class Work>
  void share(Index count, Index threads, const Work& work) {
    const Index ranges = std::min(count, threads);
    for (Index k = 0; k < ranges; ++k) lanes_[k].next = k * count / ranges;
    parallel_for(ranges, [&](Index lane) {
      const kernels::FlushSubnormals flush;
      for (Index turn = 0; turn < ranges; ++turn) {
        const Index k = (lane + turn) % ranges;
        const std::atomic_ref next(lanes_[k].next);
        for (Index i = next++; i < (k + 1) * count / ranges; i = next++) work(lanes_[lane], i);
      }
    });
  }

  /// Threads take whole chunks while there are enough for all, and share the steps of the others.
  void run_together(const Schedule::Segment& segment, Index rows, Index threads) {
    const Index chunk = segment.chunk_rows > 0 ? segment.chunk_rows : rows;
    const Index apart = threads > 1 && rows > 0 ? rows / chunk / threads * threads : 0;
    share(apart, threads, [&](Lane& lane, Index i) { run_alone(lane, segment, i * chunk, (i + 1) * chunk); });
    for (Index row = apart * chunk; row < rows; row += chunk) {
      for (size_t step = segment.first_step; step < segment.end_step; ++step) {
        const Value& value = schedule_.steps[step].value;
        const Buffers whole = buffers(lanes_[0], step, row, std::min(chunk, rows - row));
        const double work = static_cast<double>(value->size + value->inputs[0]->size) + multiply_adds_of(value) / 32;
        const auto worth = static_cast<Index>(work * static_cast<double>(whole.rows) / least_part);
        const Index parts =
            worth < 2 || threads == 1 ? 1 : std::min(ceil_div(worth, threads), parts_a_thread) * threads;
        share(parts, threads, [&](const Lane& lane, Index part) {
          kernels_[step].run({whole.inputs, whole.out, lane.scratch.data(), whole.rows, part, parts});
        });
      }
    }
  }

  const Schedule& schedule_;
  const std::vector<Kernel>& kernels_;
  Index max_rows_;
  bool heavy_;
  kernels::Buffer arena_;
  std::vector<kernels::Buffer> slots_;
  std::vector<Lane> lanes_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const Schedule& schedule, const std::vector<Kernel>& kernels, Index max_rows,
                                        bool heavy) {
  return std::make_unique<CpuExecutor>(schedule, kernels, max_rows, heavy);
}

}  // namespace geodesica::net
