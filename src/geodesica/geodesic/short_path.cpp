#include "geodesica/geodesic/short_path.h"

#include "geodesica/geodesic/shorten.h"

namespace geodesica {
namespace {

/// What halving two segments for ever adds, as a share of what the first halving added: a third on a smooth curve,
/// and more at creases.
constexpr double later_growth = 0.4;

/// A path this many times as long as its chord may have a shorter one elsewhere.
constexpr double max_detour = 1.5;

Task<Estimate> estimate(Probe& probe, const Job& job, Matrix ends) {
  // The ends need no gradient, and are remembered from here on.
  Polyline line{.nodes = ends, .rounding = 0};
  co_await probe.measure(line);
  const double chord = std::sqrt(line.energies[0]);
  if (ends.row(0) == ends.row(1)) co_return {chord, 0};
  if (line.rounding > 5e-4) co_return {chord, HUGE_VAL};
  line.rounding.reset();
  line.nodes = straight_line(ends.row(0), ends.row(1), 2);
  line.weights = Vector::Ones(2);
  co_await probe.measure(line);
  const double tolerance = job.options.tolerance;
  const auto growth = [&] { return line.energies.cwiseSqrt().sum() - chord; };
  double remaining = growth() * (1 + later_growth);
  const std::shared_ptr<const MeanMetric> mean = co_await job.atlas.mean_metric(probe, line.nodes);
  if (remaining > tolerance * chord) {
    const Relaxation relaxed = co_await relax(probe, line, *mean, Motion::free, 0.4 * tolerance, job.deadline);
    if (relaxed.status != Status::converged) co_return {chord, HUGE_VAL};
    remaining = relaxed.remaining * chord / 2;
  }
  const Estimate rough{chord + (1 + later_growth) * growth() - remaining / 4,
                       remaining * 0.75 + 0.25 * std::abs(growth())};
  if (rough.error <= tolerance * rough.length) co_return rough;
  line.nodes = split_segments(line.nodes, {true, true});
  line.weights = Vector::Ones(4);
  // The same step once more: what the second halving adds, once the nodes have settled, is about a quarter of the
  // first.
  const double halved = line.energies.cwiseSqrt().sum();
  co_await probe.measure(line);
  const Relaxation relaxed = co_await relax(probe, line, *mean, Motion::free, 0.4 * tolerance, job.deadline);
  const double length = line.energies.cwiseSqrt().sum();
  const double gain = length - halved;
  const Estimate finer{length + later_growth * gain - relaxed.remaining * length / 8,
                       0.375 * relaxed.remaining * length + 0.25 * std::max(std::abs(gain), (halved - chord) / 4)};
  if (relaxed.status == Status::converged && finer.error <= tolerance * finer.length && length < max_detour * chord)
    co_return finer;
  const Path path =
      co_await shorten(probe, std::move(line), *mean, Motion::free, tolerance, job.deadline, Origin::near);
  co_return {path.length, path.status == Status::converged && path.length < max_detour * chord ? path.error : HUGE_VAL};
}

}  // namespace

std::vector<Estimate> short_distances(const Job& job, ConstMatrixView points, std::span<const Link> links) {
  return Lockstep(job.atlas.metric(), job.options.progress).solve(std::ssize(links), [&](Probe& probe, Index i) {
    return estimate(probe, job, points({links[i].from, links[i].to}, Eigen::all));
  });
}

}  // namespace geodesica
