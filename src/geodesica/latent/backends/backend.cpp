#include "geodesica/latent/backends/backend.h"

#include <algorithm>
#include <ranges>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/context/jumps.h"
#include "geodesica/net/graph/differentiate.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica {
namespace {

/// Where a line is cut depends on nothing but the line, so neither do its sums.
void add_stretches(Polyline& line, Index block_rows, std::vector<Stretch>& stretches) {
  const Index segments = line.segments();
  line.energies.resize(segments);
  line.gradient.setZero(line.weights.size() > 0 ? line.nodes.rows() : 0, line.nodes.cols());
  const Index parts = ceil_div(segments, block_rows - 1);
  for (Index part = 0; part < parts; ++part) {
    stretches.push_back({&line, part * segments / parts, (part + 1) * segments / parts,
                         part == 0 && !line.free_ends && !line.memo[0].empty(),
                         part == parts - 1 && !line.free_ends && !line.memo[1].empty()});
  }
}

Index total_rows(std::span<const Stretch> stretches) {
  Index total = 0;
  for (const Stretch& stretch : stretches) total += stretch.rows();
  return total;
}

/// Packs stretches into blocks of about equal size, as many for each thread.
void add_blocks(std::span<Stretch> stretches, Index block_rows, Index threads,
                std::vector<std::span<Stretch>>& blocks) {
  const Index total = total_rows(stretches);
  const Index target = ceil_div(total, std::max<Index>(1, ceil_div(total, block_rows * threads)) * threads);
  while (!stretches.empty()) {
    size_t count = 0;
    for (Index rows = 0, chords = 0; count < stretches.size() && (count == 0 || rows < target); ++count) {
      rows += stretches[count].rows();
      chords += stretches[count].last - stretches[count].first;
      if (rows > block_rows || chords > 2 * block_rows) break;
    }
    blocks.push_back(stretches.first(count));
    stretches = stretches.subspan(count);
  }
}

}  // namespace

void measure_lines(const ChordEngine& engine, std::span<Polyline* const> lines) {
  const Index block_rows = engine.block_rows();
  const Index lanes = engine.runs_side_by_side() ? thread_count() : 1;
  // A block holds stretches of one kind. The costliest come first, so that the threads end together.
  std::array<std::vector<Stretch>, 4> kinds;
  for (Polyline* line : lines)
    add_stretches(*line, block_rows, kinds.at((line->weights.size() > 0 ? 0 : 2) + (line->draft ? 1 : 0)));
  std::vector<std::span<Stretch>> blocks;
  for (std::vector<Stretch>& stretches : kinds) add_blocks(stretches, block_rows, lanes, blocks);
  if (lanes > 1) {
    const Index threads_each = lanes / std::max<Index>(std::ssize(blocks), 1);
    parallel_for(std::ssize(blocks), [&](Index i) { engine.measure(blocks[i], threads_each); });
  }
  for (size_t i = 0; lanes == 1 && i < blocks.size(); ++i) {
    Watchdog::check();
    engine.measure(blocks[i], thread_count());
  }
  for (const Stretch& stretch : kinds | std::views::join) {
    if (stretch.spill.size() > 0) stretch.line->gradient.row(stretch.first) += stretch.spill;
  }
}

StagedGraph map_stages(const Embedding& embedding) {
  const net::Graph& graph = embedding.map;
  net::Values inputs = net::inputs_like(graph.outputs);
  const net::Values adjoint = net::vjp(graph, inputs);
  if (adjoint[0]->constant && !graph.outputs[0]->constant) refuse_jumps();
  inputs.insert(inputs.begin(), graph.inputs[0]);
  return {inputs, {graph.outputs, adjoint}};
}

std::optional<StagedGraph> chord_stages(const Embedding& embedding) {
  if (!embedding.form) return std::nullopt;
  const net::Graph form = embedding.chord.value_or(*embedding.form);
  const size_t count = form.inputs.size() / 2;
  net::Values ends = net::inputs_like(form.inputs);
  net::Values arguments(2 * count);
  for (size_t k = 0; k < count; ++k) {
    arguments[k] = (ends[k] + ends[count + k]) * net::scalar(0.5);
    arguments[count + k] = ends[count + k] - ends[k];
  }
  const net::Graph energy{ends, net::call(form, arguments)};
  const net::Values weight = net::inputs_like(energy.outputs);
  ends.push_back(weight[0]);
  return StagedGraph{ends, {energy.outputs, net::vjp(energy, weight)}};
}

}  // namespace geodesica
