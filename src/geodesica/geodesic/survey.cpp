#include "geodesica/geodesic/survey.h"

#include <cmath>

#include "geodesica/manifold/curve.h"

namespace geodesica {
namespace {

constexpr size_t max_pieces = 4096;

/// A part of a segment whose chord and halves have been measured.
struct Piece {
  Index segment;
  double from;  ///< Along the segment, from 0 to 1.
  double span;
  double chord;
  std::array<double, 2> halves;

  [[nodiscard]] double gain() const { return halves[0] + halves[1] - chord; }
  /// All later halvings together gain a third as much again on a smooth curve, and as much again on one with
  /// many creases.
  [[nodiscard]] double length() const { return halves[0] + halves[1] + gain() * 0.4; }
  [[nodiscard]] double error() const { return std::abs(gain()) * 0.6; }
};

/// Half `half` of `whole`, from two of the energies of its finer line.
Piece part(const Piece& whole, int half, const Vector& energies) {
  return {whole.segment,
          whole.from + half * whole.span / 2,
          whole.span / 2,
          whole.halves[half],
          {std::sqrt(energies[Index{2} * half]), std::sqrt(energies[Index{2} * half + 1])}};
}

}  // namespace

Task<Survey> survey(Probe& probe, const Polyline& line, double tolerance, int max_rounds) {
  Polyline halved{.nodes = fill_up(line.nodes, 2 * line.segments() + 1), .memo = line.memo};
  co_await probe.measure(halved);
  std::vector<Piece> pieces;
  for (Index i = 0; i < line.segments(); ++i) {
    const Vector& e = halved.energies;
    pieces.push_back({i, 0, 1, std::sqrt(line.energies[i]), {std::sqrt(e[2 * i]), std::sqrt(e[2 * i + 1])}});
  }
  for (int round = 1;; ++round) {
    Survey result{Vector::Zero(line.segments()), 0};
    for (const Piece& piece : pieces) {
      result.lengths[piece.segment] += piece.length();
      result.error += piece.error();
    }
    const bool unsure = result.error > tolerance * result.lengths.sum();
    if (!unsure || round >= max_rounds || pieces.size() > max_pieces) co_return result;

    const double threshold = result.error / static_cast<double>(pieces.size());
    std::vector<size_t> chosen;
    std::vector<Polyline> quartered;
    for (size_t i = 0; i < pieces.size(); ++i) {
      const Piece& piece = pieces[i];
      if (piece.error() < 0.9 * threshold) continue;
      const RowVector step = line.nodes.row(piece.segment + 1) - line.nodes.row(piece.segment);
      const RowVector start = line.nodes.row(piece.segment) + piece.from * step;
      chosen.push_back(i);
      quartered.push_back({.nodes = straight_line(start, start + piece.span * step, 4)});
    }
    co_await probe.measure(quartered);
    for (size_t i = 0; i < chosen.size(); ++i) {
      const Piece whole = pieces[chosen[i]];
      pieces[chosen[i]] = part(whole, 0, quartered[i].energies);
      pieces.push_back(part(whole, 1, quartered[i].energies));
    }
  }
}

}  // namespace geodesica
