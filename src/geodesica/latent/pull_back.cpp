#include "geodesica/latent/pull_back.h"

#include <algorithm>
#include <ranges>

#include "geodesica/core/indices.h"

namespace geodesica {
namespace {

/// A thread is worth waking for this many multiply-adds.
constexpr double least_shared_work = 1e6;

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
void add_blocks(std::span<Stretch> stretches, Index block_rows, std::vector<std::span<Stretch>>& blocks) {
  const Index total = total_rows(stretches);
  const Index threads = thread_count();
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

PullBack::PullBack(Embedding embedding)
    : embedding_(std::move(embedding)),
      tangents_(embedding_),
      passes_([this] { return std::make_unique<LinePass>(programs(), *programs().map); }),
      draft_passes_([this] { return std::make_unique<LinePass>(programs(), *draft()); }) {}

const LinePrograms& PullBack::programs() const {
  return programs_.get([&] { return std::make_unique<LinePrograms>(embedding_); });
}

const net::Program* PullBack::draft() const {
  return draft_.get([&] { return std::make_unique<std::unique_ptr<net::Program>>(programs().map->draft()); }).get();
}

void PullBack::measure(std::span<Polyline* const> lines) const {
  const Index block_rows = programs().block_rows;
  // A block holds stretches of one kind. The costliest come first, so that the threads end together.
  std::array<std::vector<Stretch>, 4> kinds;
  for (Polyline* line : lines)
    add_stretches(*line, block_rows, kinds.at((line->weights.size() > 0 ? 0 : 2) + (line->draft ? 1 : 0)));
  std::vector<std::span<Stretch>> blocks;
  for (std::vector<Stretch>& stretches : kinds) add_blocks(stretches, block_rows, blocks);
  const Index threads_each = thread_count() / std::max<Index>(std::ssize(blocks), 1);
  parallel_for(std::ssize(blocks), [&](Index i) {
    const double work = programs().map->multiply_adds() * static_cast<double>(total_rows(blocks[i]));
    const Index threads = std::min(threads_each, static_cast<Index>(work / least_shared_work));
    (blocks[i][0].line->draft ? draft_passes_ : passes_).use([&](LinePass& pass) { pass.measure(blocks[i], threads); });
  });
  for (const Stretch& stretch : kinds | std::views::join) {
    if (stretch.spill.size() > 0) stretch.line->gradient.row(stretch.first) += stretch.spill;
  }
}

Matrix PullBack::tensors(ConstMatrixView points) const { return tangents_.tensors(points); }

Matrix PullBack::apply(ConstMatrixView points, ConstMatrixView vectors) const {
  return tangents_.apply(points, vectors);
}

Vector PullBack::link_energies(ConstMatrixView points, std::span<const Link> links) const {
  const Index count = std::ssize(links);
  const Index parts = std::min<Index>(thread_count(), ceil_div(count, programs().block_rows));
  Vector energies(count);
  parallel_for(parts, [&](Index part) {
    const Index first = part * count / parts;
    passes_.use([&](LinePass& pass) {
      pass.measure(points, links.subspan(first, (part + 1) * count / parts - first), &energies[first]);
    });
  });
  return energies;
}

}  // namespace geodesica
