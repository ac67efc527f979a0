#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/latent/backends/line_pass.h"

namespace geodesica {
namespace {

/// A thread is worth waking for this many multiply-adds.
constexpr double least_shared_work = 1e6;
/// Of a stretch whose nodes are decoded one after the other. It only bounds what a cut costs.
constexpr Index streamed_rows = 256;

class CpuChords final : public ChordEngine {
 public:
  explicit CpuChords(const Embedding& embedding)
      : programs_(embedding),
        passes_([this] { return std::make_unique<LinePass>(programs_, *programs_.map); }),
        draft_passes_([this] { return std::make_unique<LinePass>(programs_, *draft()); }) {}

  [[nodiscard]] Index block_rows() const override { return programs_.streams() ? streamed_rows : programs_.block_rows; }
  [[nodiscard]] bool runs_side_by_side() const override { return !programs_.streams(); }
  [[nodiscard]] bool has_draft() const override {
    // A draft needs rows of its own, and large ones wait for memory more than for products.
    return !programs_.streams() && draft() != nullptr;
  }

  void measure(std::span<Stretch> block, Index threads) const override {
    double work = 0;
    for (const Stretch& stretch : block) work += programs_.map->multiply_adds() * static_cast<double>(stretch.rows());
    if (!programs_.streams()) threads = std::min(threads, static_cast<Index>(work / least_shared_work));
    (block[0].line->draft ? draft_passes_ : passes_).use([&](LinePass& pass) { pass.measure(block, threads); });
  }

  [[nodiscard]] Vector link_energies(ConstMatrixView points, std::span<const Link> links) const override {
    const Index count = std::ssize(links);
    const Index parts = std::min<Index>(programs_.streams() ? 1 : thread_count(), ceil_div(count, block_rows()));
    Vector energies(count);
    parallel_for(parts, [&](Index part) {
      const Index first = part * count / parts;
      passes_.use([&](LinePass& pass) {
        pass.measure(points, links.subspan(first, (part + 1) * count / parts - first), &energies[first]);
      });
    });
    return energies;
  }

 private:
  [[nodiscard]] const net::Program* draft() const {
    return draft_.get([&] { return std::make_unique<std::unique_ptr<net::Program>>(programs_.map->draft()); }).get();
  }

  LinePrograms programs_;
  Lazy<std::unique_ptr<net::Program>> draft_;
  WorkspacePool<LinePass> passes_;
  WorkspacePool<LinePass> draft_passes_;
};

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] Function compile(const net::Graph& graph) const override {
    const std::shared_ptr<const net::Program> program = net::compile(graph.inputs, {graph.outputs});
    return [program, runner = std::make_shared<const net::Runner>(*program)](const std::vector<const float*>& inputs,
                                                                             float* output, Index rows) {
      runner->run(inputs, {output}, rows);
    };
  }

  [[nodiscard]] std::unique_ptr<ChordEngine> chords(const Embedding& embedding) const override {
    return std::make_unique<CpuChords>(embedding);
  }
};

}  // namespace

const std::shared_ptr<const Backend>& cpu_backend() {
  static const std::shared_ptr<const Backend> backend = std::make_shared<CpuBackend>();
  return backend;
}

}  // namespace geodesica
