#include "geodesica/latent/line_pass.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_map>

#include "geodesica/core/watchdog.h"
#include "geodesica/kernels/rows.h"
#include "geodesica/net/differentiate.h"

namespace geodesica {
LinePrograms::LinePrograms(const Embedding& embedding) : dim(embedding.map.inputs[0]->size) {
  const net::Graph& graph = embedding.map;
  for (const net::Value& output : graph.outputs) sizes.push_back(output->size);
  net::Values inputs = net::inputs_like(graph.outputs);
  const net::Values adjoint = net::vjp(graph, inputs);
  inputs.insert(inputs.begin(), graph.inputs[0]);
  map = net::compile(inputs, {graph.outputs, adjoint});
  if (embedding.form) form = Chords::compile(embedding.chord.value_or(*embedding.form));
  block_rows = map->block_rows();
}

LinePass::LinePass(const LinePrograms& programs, const net::Program& map)
    : programs_(programs),
      map_(map.executor(programs.block_rows)),
      chords_(programs.sizes, programs.form.get(), 2 * programs.block_rows),
      nodes_(2 * programs.sizes.size()) {}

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

void LinePass::add_chords(const Stretch& stretch, Index& row) {
  Polyline& line = *stretch.line;
  const bool checks_rounding = stretch.first == 0 && line.rounding;
  double squared_steps = 0;
  NodeOutputs previous;
  for (Index node = stretch.first; node <= stretch.last; ++node) {
    std::vector<float>& memo = line.memo[node == 0 ? 0 : 1];
    const bool decoded = node >= stretch.first_decoded() && node <= stretch.last_decoded();
    const NodeOutputs outputs = decoded ? locate(node % 2, nullptr, row++) : locate(node % 2, memo.data(), 0);
    if ((node == 0 || node == line.segments()) && !line.free_ends && memo.empty()) remember(memo, outputs);
    if (node > stretch.first) chords_.add(previous, outputs);
    for (size_t k = 0; checks_rounding && k < previous.size(); ++k) {
      squared_steps += kernels::squared_distance(previous[k], outputs[k], programs_.sizes[k]);
    }
    previous = outputs;
  }
  if (!checks_rounding) return;
  // Rounding moves a node by a share of its size, in the latent space and again in the outputs.
  double squared_size = 0;
  for (size_t k = 0; k < previous.size(); ++k)
    squared_size += kernels::dot(previous[k], previous[k], programs_.sizes[k]);
  const double outputs =
      squared_size > 0 ? std::sqrt(squared_size * static_cast<double>(stretch.last) / squared_steps) : 0;
  const double latents = line.nodes.row(0).norm() / (line.nodes.row(1) - line.nodes.row(0)).norm();
  line.rounding = (outputs + latents) * std::numeric_limits<float>::epsilon();
}

void LinePass::measure(std::span<Stretch> stretches, Index threads) {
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
  const bool wants_gradient = stretches[0].line->weights.size() > 0;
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
    Index node = stretch.first_decoded();
    if (stretch.first > 0) stretch.spill = gradients.row(row++).cast<double>();
    for (node += stretch.first > 0 ? 1 : 0; node <= stretch.last_decoded(); ++node) {
      stretch.line->gradient.row(node) = gradients.row(row++).cast<double>();
    }
  }
}

void LinePass::measure(ConstMatrixView points, std::span<const Link> links, double* energies) {
  std::unordered_map<Index, size_t> last_use;
  for (size_t i = 0; i < links.size(); ++i) last_use[links[i].from] = last_use[links[i].to] = i;
  std::unordered_map<Index, std::vector<float>> decoded;
  std::vector<Index> fresh;
  for (size_t first = 0, end = 0; first < links.size(); first = end) {
    Watchdog::check();
    fresh.clear();
    for (; end < links.size(); ++end) {
      const auto [from, to] = links[end];
      const Index wanted = (decoded.contains(from) ? 0 : 1) + (decoded.contains(to) ? 0 : 1);
      if (std::ssize(fresh) + wanted > programs_.block_rows) break;
      for (const Index point : {from, to}) {
        if (!decoded.try_emplace(point).second) continue;
        set_input(std::ssize(fresh), points.row(point));
        fresh.push_back(point);
      }
    }
    map_->run(0, std::ssize(fresh));
    for (Index row = 0; row < std::ssize(fresh); ++row) remember(decoded[fresh[row]], locate(0, nullptr, row));
    for (size_t start = first; start < end; start += 2 * programs_.block_rows) {
      const auto batch = links.subspan(start, std::min<size_t>(2 * programs_.block_rows, end - start));
      chords_.clear();
      for (const Link& link : batch) {
        chords_.add(locate(0, decoded[link.from].data(), 0), locate(1, decoded[link.to].data(), 0));
      }
      chords_.run();
      for (Index i = 0; i < std::ssize(batch); ++i) energies[start + i] = chords_.energy(i);
    }
    std::erase_if(decoded, [&](const auto& entry) { return last_use[entry.first] < end; });
  }
}

}  // namespace geodesica
