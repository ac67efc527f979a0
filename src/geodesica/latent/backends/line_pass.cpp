#include "geodesica/latent/backends/line_pass.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "geodesica/core/watchdog.h"
#include "geodesica/kernels/rows.h"

namespace geodesica {
namespace {

/// The floats of the decoded points that wait for their later links.
constexpr Index most_waiting = Index{3} << 26;

}  // namespace

LinePrograms::LinePrograms(const Embedding& embedding) : dim(embedding.map.inputs[0]->size) {
  for (const net::Value& output : embedding.map.outputs) sizes.push_back(output->size);
  const net::Values read = embedding.form ? net::topological_order(embedding.form->outputs) : net::Values();
  for (size_t k = 0; k < sizes.size(); ++k) {
    if (!embedding.form || std::ranges::count(read, embedding.form->inputs[sizes.size() + k]) > 0) stepped.push_back(k);
  }
  const StagedGraph staged = map_stages(embedding);
  map = net::compile(staged.inputs, staged.stages);
  if (const std::optional<StagedGraph> chord = chord_stages(embedding))
    form = net::compile(chord->inputs, chord->stages);
  block_rows = map->block_rows();
}

LinePass::LinePass(const LinePrograms& programs, const net::Program& map)
    : programs_(programs),
      program_(map),
      map_(map.executor(programs.block_rows)),
      chords_(programs.sizes, programs.form.get(), 2 * programs.block_rows),
      nodes_(3 * programs.sizes.size()) {}

NodeOutputs LinePass::locate(size_t slot, const float* memo, Index row) {
  const std::span node = std::span(nodes_).subspan(slot * programs_.sizes.size(), programs_.sizes.size());
  Index offset = 0;
  for (size_t k = 0; k < node.size(); ++k) {
    node[k] = memo != nullptr ? memo + offset : map_->output(k) + row * programs_.sizes[k];
    offset += programs_.sizes[k];
  }
  return node;
}

void LinePass::remember(std::vector<float>& memo, NodeOutputs node) const {
  memo.reserve(std::reduce(programs_.sizes.begin(), programs_.sizes.end()));
  for (size_t k = 0; k < node.size(); ++k) memo.insert(memo.end(), node[k], node[k] + programs_.sizes[k]);
}

void LinePass::set_input(Index row, ConstRowView point) {
  Eigen::Map<Eigen::RowVectorXf>(map_->input(0) + row * programs_.dim, programs_.dim) = point.cast<float>();
}

void LinePass::note(const Stretch& stretch, Index node, NodeOutputs previous, NodeOutputs outputs) {
  Polyline& line = *stretch.line;
  std::vector<float>& memo = line.memo[node == 0 ? 0 : 1];
  if ((node == 0 || node == line.segments()) && !line.free_ends && memo.empty()) remember(memo, outputs);
  if (stretch.first > 0 || !line.rounding) return;
  if (node == 0) squared_steps_ = 0;
  for (const size_t k : programs_.stepped)
    squared_steps_ += previous.empty() ? 0 : kernels::squared_distance(previous[k], outputs[k], programs_.sizes[k]);
  if (node < stretch.last) return;
  // Rounding moves a node by a share of its size, in the latent space and again in the outputs.
  double squared_size = 0;
  for (const size_t k : programs_.stepped) squared_size += kernels::dot(outputs[k], outputs[k], programs_.sizes[k]);
  const double in_outputs =
      squared_size > 0 ? std::sqrt(squared_size * static_cast<double>(stretch.last) / squared_steps_) : 0;
  const double in_latents = line.nodes.row(0).norm() / (line.nodes.row(1) - line.nodes.row(0)).norm();
  line.rounding = (in_outputs + in_latents) * std::numeric_limits<float>::epsilon();
}

void LinePass::add_chords(const Stretch& stretch, Index& row) {
  NodeOutputs previous;
  for (Index node = stretch.first; node <= stretch.last; ++node) {
    const bool decoded = node >= stretch.first_decoded() && node <= stretch.last_decoded();
    const NodeOutputs outputs =
        decoded ? locate(node % 2, nullptr, row++) : locate(node % 2, stretch.line->memo[node == 0 ? 0 : 1].data(), 0);
    if (node > stretch.first) chords_.add(previous, outputs);
    note(stretch, node, previous, outputs);
    previous = outputs;
  }
}

void LinePass::stream(Stretch& stretch, Index threads) {
  Polyline& line = *stretch.line;
  const auto decoded = [&](Index node) { return node >= stretch.first_decoded() && node <= stretch.last_decoded(); };
  std::array<NodeOutputs, 3> window;  // Of the nodes before, at and after `node`.
  for (Index node = stretch.first - 1; node <= stretch.last; ++node) {
    const Index next = node + 1;
    window = {window[1], window[2], {}};
    if (stretch.wants_gradient()) {
      if (!previous_map_) previous_map_ = program_.executor(1);
      std::swap(map_, previous_map_);
    }
    if (decoded(next)) {
      set_input(0, line.nodes.row(next));
      map_->run_shared(0, 1, threads);
      recent_.at(next % 3).clear();
      remember(recent_.at(next % 3), locate(next % 3, nullptr, 0));
    }
    if (next <= stretch.last) {
      window[2] = locate(next % 3, (decoded(next) ? recent_.at(next % 3) : line.memo[next == 0 ? 0 : 1]).data(), 0);
      note(stretch, next, window[1], window[2]);
    }
    if (node < stretch.first) continue;

    const bool pulls = stretch.wants_gradient() && decoded(node);
    chords_.clear();
    const Index before = pulls && node > stretch.first ? chords_.add(window[0], window[1]) : Chords::none;
    const Index after = node < stretch.last ? chords_.add(window[1], window[2]) : Chords::none;
    chords_.run();
    if (after != Chords::none) line.record(node, chords_.energy(after));
    if (!pulls) continue;
    if (before != Chords::none) chords_.set_weight(before, line.weights[node - 1]);
    if (after != Chords::none) chords_.set_weight(after, line.weights[node]);
    chords_.run_adjoint();
    for (size_t k = 0; k < programs_.sizes.size(); ++k) chords_.pull(before, after, k, previous_map_->input(1 + k));
    previous_map_->run_shared(1, 1, threads);
    stretch.set_gradient(
        node, Eigen::Map<const Eigen::RowVectorXf>(previous_map_->output(programs_.sizes.size()), programs_.dim)
                  .cast<double>());
  }
}

void LinePass::measure(std::span<Stretch> stretches, Index threads) {
  if (programs_.streams()) {
    for (Stretch& stretch : stretches) stream(stretch, threads);
    return;
  }
  Index rows = 0;
  for (const Stretch& stretch : stretches) {
    for (Index node = stretch.first_decoded(); node <= stretch.last_decoded(); ++node) {
      set_input(rows++, stretch.line->nodes.row(node));
    }
  }
  if (rows > 0) map_->run_shared(0, rows, threads);
  chords_.clear();
  Index row = 0;
  for (const Stretch& stretch : stretches) add_chords(stretch, row);
  const bool wants_gradient = stretches[0].wants_gradient();
  chords_.run();
  Index chord = 0;
  for (const Stretch& stretch : stretches) {
    for (Index i = stretch.first; i < stretch.last; ++i, ++chord) {
      stretch.line->record(i, chords_.energy(chord));
      if (wants_gradient) chords_.set_weight(chord, stretch.line->weights[i]);
    }
  }
  if (wants_gradient && rows > 0) adjoint(stretches, rows, threads);
}

void LinePass::adjoint(std::span<Stretch> stretches, Index rows, Index threads) {
  const std::vector<Index>& sizes = programs_.sizes;
  chords_.run_adjoint();
  Index row = 0;
  Index first_chord = 0;
  for (const Stretch& stretch : stretches) {
    for (Index node = stretch.first_decoded(); node <= stretch.last_decoded(); ++node, ++row) {
      const Index chord = first_chord + node - stretch.first;
      for (size_t k = 0; k < sizes.size(); ++k) {
        chords_.pull(node > stretch.first ? chord - 1 : Chords::none, node < stretch.last ? chord : Chords::none, k,
                     map_->input(1 + k) + row * sizes[k]);
      }
    }
    first_chord += stretch.last - stretch.first;
  }
  map_->run_shared(1, rows, threads);
  const Eigen::Map<const FloatMatrix> gradients(map_->output(sizes.size()), rows, programs_.dim);
  row = 0;
  for (Stretch& stretch : stretches) {
    for (Index node = stretch.first_decoded(); node <= stretch.last_decoded(); ++node)
      stretch.set_gradient(node, gradients.row(row++).cast<double>());
  }
}

void LinePass::measure(ConstMatrixView points, std::span<const Link> links, double* energies) {
  std::vector<size_t> last_use(points.rows());
  for (size_t i = 0; i < links.size(); ++i) last_use[links[i].from] = last_use[links[i].to] = i;
  const Index floats = std::reduce(programs_.sizes.begin(), programs_.sizes.end());
  // A decoded point's outputs wait in a slot, which a later point takes over.
  constexpr Index none = -1;
  std::vector<Index> slot_of(points.rows(), none);
  std::vector<std::vector<float>> slots;
  std::vector<Index> idle;
  const auto decoded = [&](Index point) -> std::vector<float>& { return slots[slot_of[point]]; };
  const auto release = [&](Index point) {
    if (slot_of[point] == none) return;
    decoded(point).clear();
    idle.push_back(std::exchange(slot_of[point], none));
  };
  std::vector<Index> fresh;
  for (size_t first = 0, end = 0; first < links.size(); first = end) {
    Watchdog::check();
    fresh.clear();
    for (; end < links.size(); ++end) {
      const auto [from, to] = links[end];
      const Index wanted = (slot_of[from] == none ? 1 : 0) + (slot_of[to] == none ? 1 : 0);
      if (std::ssize(fresh) + wanted > std::max<Index>(programs_.block_rows, 2)) break;
      for (const Index point : {from, to}) {
        if (slot_of[point] != none) continue;
        if (idle.empty()) {
          idle.push_back(std::ssize(slots));
          slots.emplace_back();
        }
        slot_of[point] = idle.back();
        idle.pop_back();
        fresh.push_back(point);
      }
    }
    for (Index start = 0; start < std::ssize(fresh); start += programs_.block_rows) {
      const Index rows = std::min(programs_.block_rows, std::ssize(fresh) - start);
      for (Index row = 0; row < rows; ++row) set_input(row, points.row(fresh[start + row]));
      map_->run_shared(0, rows, programs_.streams() ? thread_count() : 1);
      for (Index row = 0; row < rows; ++row) remember(decoded(fresh[start + row]), locate(0, nullptr, row));
    }
    for (size_t start = first; start < end; start += 2 * programs_.block_rows) {
      const auto batch = links.subspan(start, std::min<size_t>(2 * programs_.block_rows, end - start));
      chords_.clear();
      for (const Link& link : batch) {
        chords_.add(locate(0, decoded(link.from).data(), 0), locate(1, decoded(link.to).data(), 0));
      }
      chords_.run();
      for (Index i = 0; i < std::ssize(batch); ++i) energies[start + i] = chords_.energy(i);
    }
    for (const Link& link : links.subspan(first, end - first)) {
      for (const Index point : {link.from, link.to}) {
        if (last_use[point] < end) release(point);
      }
    }
    // Past the limit, those that were decoded last make room. They are decoded again at their next link.
    for (; !fresh.empty() && (std::ssize(slots) - std::ssize(idle)) * floats > most_waiting; fresh.pop_back())
      release(fresh.back());
  }
}

}  // namespace geodesica
