#include "geodesica/net/cpu/program.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "geodesica/core/indices.h"
#include "geodesica/net/cpu/executor.h"
#include "geodesica/net/cpu/fused_loop.h"

namespace geodesica::net {
namespace {

/// A row with this many multiply-adds takes a millisecond, which pays for a barrier after each step.
constexpr double heavy_row = 1 << 25;
/// The floats of a block of rows. If fewer than `least_block` rows fit, they go one at a time.
constexpr Index block_floats = Index{1} << 24;
constexpr Index least_block = 8;

class CpuProgram final : public Program {
 public:
  explicit CpuProgram(Schedule schedule)
      : schedule_(std::move(schedule)), kernels_(schedule_.steps.size()), versions_(kernels_.size()) {
    std::unordered_map<Value, Index> firsts;  // A step that is run again shares its weights.
    for (Index i = 0; const Step& step : schedule_.steps) {
      firsts.emplace(step.value, i++);
      multiply_adds_ += multiply_adds_of(step.value);
    }
    parallel_for(std::ssize(kernels_), [&](Index i) {
      const Step& step = schedule_.steps[i];
      if (firsts.at(step.value) == i)
        kernels_[i] = step.fused.empty() ? make_kernel(step.value) : make_fused_loop(step);
      versions_[i] = version(i);
    });
    for (Index i = 0; const Step& step : schedule_.steps) {
      if (const Index first = firsts.at(step.value); first != i) kernels_[i] = {kernels_[first].run};
      ++i;
    }
  }

  void refresh() override {
    std::vector<Index> stale;
    for (Index i = 0; i < std::ssize(kernels_); ++i) {
      if (std::exchange(versions_[i], version(i)) != version(i) && kernels_[i].repack) stale.push_back(i);
    }
    std::ranges::sort(stale, std::greater(), [&](Index i) { return multiply_adds_of(schedule_.steps[i].value); });
    parallel_for(std::ssize(stale), [&](Index i) { kernels_[stale[i]].repack(); });
  }

  [[nodiscard]] std::unique_ptr<Executor> executor(Index max_rows) const override {
    return make_executor(schedule_, kernels_, max_rows, is_heavy());
  }

  [[nodiscard]] Shape input_sizes() const override { return sizes(schedule_.input_storages); }
  [[nodiscard]] Shape output_sizes() const override { return sizes(schedule_.output_storages); }

  /// As many rows as fit the second-level cache, but enough to share each read of the weights unless rows are huge.
  [[nodiscard]] Index block_rows() const override {
    Index floats = 1;
    for (const Schedule::Slot& slot : schedule_.slots) floats += slot.chunk_rows > 0 ? 0 : slot.row_size;
    if (least_block * std::max(floats, schedule_.arena_size) > block_floats) return 1;
    const Index cached = std::clamp<Index>((Index{1} << 18) / floats / 6 * 6, 18, 96);
    return std::min(block_floats / floats, cached);
  }

  [[nodiscard]] double multiply_adds() const override { return multiply_adds_; }
  [[nodiscard]] bool is_heavy() const override { return multiply_adds_ >= heavy_row || block_rows() == 1; }

  [[nodiscard]] std::unique_ptr<Program> draft() const override {
    auto copy = std::make_unique<CpuProgram>(*this);
    std::vector<double> faster(kernels_.size());
    parallel_for(std::ssize(kernels_), [&](Index i) {
      const Value& value = schedule_.steps[i].value;
      if (std::optional<Kernel> kernel = make_draft_kernel(value)) {
        faster[i] = multiply_adds_of(value);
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

  [[nodiscard]] Shape sizes(Shape storages) const {
    for (Index& storage : storages) storage = schedule_.storages[storage].row_size;
    return storages;
  }

  Schedule schedule_;
  std::vector<Kernel> kernels_;
  std::vector<Index> versions_;
  double multiply_adds_ = 0;
};

}  // namespace

std::unique_ptr<Program> compile(const Values& inputs, const std::vector<Values>& stages, Index kept_floats) {
  return std::make_unique<CpuProgram>(make_schedule(inputs, stages, kept_floats));
}

Runner::Runner(const Program& program, Index most_rows)
    : program_(program),
      block_(std::clamp<Index>(program.is_heavy() ? most_rows : ceil_div(most_rows, thread_count()), 1,
                               program.block_rows())),
      executors_([this] { return program_.executor(block_); }) {}

void Runner::run(const std::vector<const float*>& inputs, const std::vector<float*>& outputs, Index rows) const {
  const Shape ins = program_.input_sizes();
  const Shape outs = program_.output_sizes();
  const Index threads = program_.is_heavy() ? thread_count() : 1;
  const Index block = threads > 1 ? block_ : std::clamp<Index>(ceil_div(rows, thread_count()), 1, block_);
  const auto run_block = [&](Index b) {
    executors_.use([&](Executor& executor) {
      const Index first = b * block;
      const Index count = std::min(block, rows - first);
      for (size_t i = 0; i < ins.size(); ++i)
        std::copy_n(inputs[i] + first * ins[i], count * ins[i], executor.input(i));
      executor.run_shared(0, count, threads);
      for (size_t i = 0; i < outs.size(); ++i)
        std::copy_n(executor.output(i), count * outs[i], outputs[i] + first * outs[i]);
    });
  };
  if (threads == 1) return parallel_for(ceil_div(rows, block), run_block);
  for (Index b = 0; b * block < rows; ++b) run_block(b);
}

void evaluate(const Program& program, const std::vector<const float*>& inputs, const std::vector<float*>& outputs,
              Index rows) {
  Runner(program, rows).run(inputs, outputs, rows);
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
