#include "geodesica/net/program.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/kernels/buffer.h"
#include "geodesica/kernels/processor.h"
#include "geodesica/net/operator.h"
#include "geodesica/net/schedule.h"

namespace geodesica::net {
namespace {

constexpr size_t max_operands = 3;

class CpuExecutor final : public Executor {
 public:
  CpuExecutor(const Schedule& schedule, const std::vector<Kernel>& kernels, Index max_rows)
      : schedule_(schedule), kernels_(kernels), max_rows_(max_rows) {
    for (const Schedule::Slot& slot : schedule.slots)
      slots_.emplace_back(slot.chunk_rows > 0 ? 0 : slot.row_size * max_rows);
    add_lane();
    for (size_t i = 0; i < schedule.outputs.size(); ++i) {
      const Value& value = schedule.outputs[i];
      for (Index row = 0; value->constant && row < max_rows; ++row) {
        std::ranges::copy(*value->constant, address(schedule.output_slots[i], row));
      }
    }
  }

  float* input(size_t i) override { return address(schedule_.input_slots[i], 0); }
  [[nodiscard]] const float* output(size_t i) const override { return address(schedule_.output_slots[i], 0); }

  void run_shared(size_t stage, Index rows, Index threads) override {
    const Index parts = std::min(threads, rows);
    if (parts <= 1) {
      run_rows(lanes_[0], stage, 0, rows);
      return;
    }
    while (std::ssize(lanes_) < parts) add_lane();
    parallel_for(parts, [&](Index i) { run_rows(lanes_[i], stage, i * rows / parts, (i + 1) * rows / parts); });
  }

 private:
  /// What one thread needs for itself: scratch, and the slots that hold one chunk at a time.
  struct Lane {
    std::vector<kernels::Buffer> slots;
    kernels::Buffer scratch;
  };

  void add_lane() {
    Lane& lane = lanes_.emplace_back();
    for (const Schedule::Slot& slot : schedule_.slots)
      lane.slots.emplace_back(slot.row_size * std::min(slot.chunk_rows, max_rows_));
    Index scratch_size = 0;
    for (const Kernel& kernel : kernels_) scratch_size = std::max(scratch_size, kernel.scratch_size);
    lane.scratch = kernels::Buffer(scratch_size);
  }

  [[nodiscard]] float* address(Index slot, Index row) const {
    return slots_[slot].data() + row * schedule_.slots[slot].row_size;
  }

  void run_rows(const Lane& lane, size_t stage, Index first, Index end) const {
    const kernels::FlushSubnormals flush;
    for (const Schedule::Segment& segment : schedule_.segments) {
      if (segment.stage != stage) continue;
      const Index chunk = segment.chunk_rows > 0 ? segment.chunk_rows : end - first;
      for (Index row = first; row < end; row += chunk) {
        for (size_t step = segment.first_step; step < segment.end_step; ++step) {
          run_step(lane, step, row, std::min(chunk, end - row));
        }
      }
    }
  }

  void run_step(const Lane& lane, size_t index, Index row, Index rows) const {
    const Schedule::Step& step = schedule_.steps[index];
    const auto place = [&](Index slot) {
      return schedule_.slots[slot].chunk_rows > 0 ? lane.slots[slot].data() : address(slot, row);
    };
    std::array<const float*, max_operands> operands{};
    for (size_t i = 0; i < step.input_slots.size(); ++i) {
      const Index slot = step.input_slots[i];
      operands.at(i) = slot == Schedule::no_slot ? step.value->inputs[i]->fixed() : place(slot);
    }
    kernels_[index].run({operands, place(step.slot), lane.scratch.data(), rows});
  }

  const Schedule& schedule_;
  const std::vector<Kernel>& kernels_;
  Index max_rows_;
  std::vector<kernels::Buffer> slots_;
  std::vector<Lane> lanes_;
};

class CpuProgram final : public Program {
 public:
  explicit CpuProgram(Schedule schedule)
      : schedule_(std::move(schedule)), kernels_(schedule_.steps.size()), versions_(kernels_.size()) {
    parallel_for(std::ssize(kernels_), [&](Index i) {
      const Value& value = schedule_.steps[i].value;
      kernels_[i] = value->op->compile(*value);
      versions_[i] = version(i);
    });
  }

  void refresh() override {
    std::vector<Index> stale;
    for (Index i = 0; i < std::ssize(kernels_); ++i) {
      if (std::exchange(versions_[i], version(i)) != version(i)) stale.push_back(i);
    }
    std::ranges::sort(stale, std::greater(), [&](Index i) { return kernels_[i].multiply_adds; });
    parallel_for(std::ssize(stale), [&](Index i) { kernels_[stale[i]].repack(); });
  }

  [[nodiscard]] std::unique_ptr<Executor> executor(Index max_rows) const override {
    return std::make_unique<CpuExecutor>(schedule_, kernels_, max_rows);
  }

  [[nodiscard]] Shape input_sizes() const override { return sizes(schedule_.input_slots); }
  [[nodiscard]] Shape output_sizes() const override { return sizes(schedule_.output_slots); }

  /// As many rows as fit the second-level cache, but enough to share each read of the weights unless rows are huge.
  [[nodiscard]] Index block_rows() const override {
    Index floats = 1;
    for (const Schedule::Slot& slot : schedule_.slots) floats += slot.chunk_rows > 0 ? 0 : slot.row_size;
    const Index cached = std::clamp<Index>((Index{1} << 18) / floats / 6 * 6, 18, 96);
    return std::clamp<Index>((Index{1} << 24) / floats, 2, cached);
  }

  [[nodiscard]] double multiply_adds() const override {
    double total = 0;
    for (const Kernel& kernel : kernels_) total += kernel.multiply_adds;
    return total;
  }

  [[nodiscard]] std::unique_ptr<Program> draft() const override {
    auto copy = std::make_unique<CpuProgram>(*this);
    std::vector<double> faster(kernels_.size());
    parallel_for(std::ssize(kernels_), [&](Index i) {
      const Value& value = schedule_.steps[i].value;
      if (std::optional<Kernel> kernel = value->op->compile_draft(*value)) {
        faster[i] = kernel->multiply_adds;
        copy->kernels_[i] = std::move(*kernel);
      }
    });
    if (2 * std::reduce(faster.begin(), faster.end()) <= multiply_adds()) return nullptr;
    return copy;
  }

 private:
  [[nodiscard]] Index version(Index step) const {
    Index sum = 0;
    for (const Value& x : schedule_.steps[step].value->inputs) sum += x->parameter ? x->parameter->version : 0;
    return sum;
  }

  [[nodiscard]] Shape sizes(Shape slots) const {
    for (Index& slot : slots) slot = schedule_.slots[slot].row_size;
    return slots;
  }

  Schedule schedule_;
  std::vector<Kernel> kernels_;
  std::vector<Index> versions_;
};

}  // namespace

std::unique_ptr<Program> compile(const Values& inputs, const std::vector<Values>& stages) {
  return std::make_unique<CpuProgram>(make_schedule(inputs, stages));
}

void evaluate(const Program& program, const std::vector<const float*>& inputs, const std::vector<float*>& outputs,
              Index rows) {
  const Shape ins = program.input_sizes();
  const Shape outs = program.output_sizes();
  const Index block = std::clamp<Index>(ceil_div(rows, thread_count()), 1, program.block_rows());
  const WorkspacePool<Executor> executors([&] { return program.executor(block); });
  parallel_for(ceil_div(rows, block), [&](Index b) {
    executors.use([&](Executor& executor) {
      const Index first = b * block;
      const Index count = std::min(block, rows - first);
      for (size_t i = 0; i < ins.size(); ++i)
        std::copy_n(inputs[i] + first * ins[i], count * ins[i], executor.input(i));
      executor.run(0, count);
      for (size_t i = 0; i < outs.size(); ++i)
        std::copy_n(executor.output(i), count * outs[i], outputs[i] + first * outs[i]);
    });
  });
}

std::vector<FloatArray> evaluate(const Graph& graph, const std::vector<const float*>& inputs, Index rows) {
  std::vector<FloatArray> outputs;
  std::vector<float*> targets;
  outputs.reserve(graph.outputs.size());
  for (const Value& value : graph.outputs) {
    Shape shape = value->shape;
    shape.insert(shape.begin(), rows);
    targets.push_back(outputs.emplace_back(FloatArray{shape, std::vector<float>(element_count(shape))}).values.data());
  }
  evaluate(*compile(graph.inputs, {graph.outputs}), inputs, targets, rows);
  return outputs;
}

}  // namespace geodesica::net
