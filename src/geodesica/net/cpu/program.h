#pragma once

#include "geodesica/core/parallel.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica::net {

/// The memory for one run of a program at a time. Buffers are packed row after row. `run` never allocates.
class Executor {
 public:
  virtual ~Executor() = default;
  [[nodiscard]] virtual float* input(size_t i) = 0;
  /// Outputs are numbered through all stages.
  [[nodiscard]] virtual const float* output(size_t i) const = 0;
  /// Each stage after the first must directly follow the one before it, on the same rows.
  void run(size_t stage, Index rows) { run_shared(stage, rows, 1); }
  /// The same bytes, from up to `threads` threads. Each thread's memory is allocated at its first use.
  virtual void run_shared(size_t stage, Index rows, Index threads) = 0;
};

/// A graph with its weights packed and its memory planned. A row's results do not depend on the other rows.
class Program {
 public:
  virtual ~Program() = default;
  [[nodiscard]] virtual std::unique_ptr<Executor> executor(Index max_rows) const = 0;
  /// Takes in the parameters that have changed. No executor may be running.
  virtual void refresh() = 0;
  /// The floats in one row of each input, and of each output.
  [[nodiscard]] virtual Shape input_sizes() const = 0;
  [[nodiscard]] virtual Shape output_sizes() const = 0;
  /// The number of rows at which a run is most efficient. It is 1 if a row takes much memory.
  [[nodiscard]] virtual Index block_rows() const = 0;
  /// In the matrix products of all stages, for one row.
  [[nodiscard]] virtual double multiply_adds() const = 0;
  /// Whether a single row is work enough for all threads.
  [[nodiscard]] virtual bool is_heavy() const = 0;
  /// The same program with faster products, which are good to about three digits where the values of a layer are
  /// alike in size. Null if that would gain little. Parameters must not change any more.
  [[nodiscard]] virtual std::unique_ptr<Program> draft() const = 0;
};

/// Each stage lists outputs. Between stages the caller may fill inputs that no stage has read yet: that is how
/// cotangents that depend on several rows get from a forward pass to its adjoint. If more than `kept_floats` of a
/// row would wait for a later stage, some are computed again there.
[[nodiscard]] std::unique_ptr<Program> compile(const Values& inputs, const std::vector<Values>& stages,
                                               Index kept_floats = Index{3} << 26);

/// Runs a program of one stage on all cores, and keeps its memory for the next time.
class Runner {
 public:
  /// It takes memory for no more than `most_rows` at a time.
  explicit Runner(const Program& program, Index most_rows = max_elements);

  /// Each input and each output holds `rows` rows.
  void run(const std::vector<const float*>& inputs, const std::vector<float*>& outputs, Index rows) const;

 private:
  const Program& program_;
  Index block_;
  WorkspacePool<Executor> executors_;
};

/// The same, once.
void evaluate(const Program& program, const std::vector<const float*>& inputs, const std::vector<float*>& outputs,
              Index rows);

/// Runs a graph on all cores. Each input holds `rows` rows; each output gets the shape (rows, …).
[[nodiscard]] std::vector<FloatArray> evaluate(const Graph& graph, const std::vector<const float*>& inputs, Index rows);

}  // namespace geodesica::net
