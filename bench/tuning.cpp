// Usage: tuning_bench SPACE PAIRS.npy. Halves and doubles each of the solver's main constants, and prints what that
// does to the decoder passes and to the lengths, as CSV.

#include <fmt/core.h>

#include "geodesica/geodesic/batch.h"
#include "geodesica/geodesica.h"

namespace {

using namespace geodesica;

/// Over all pairs.
struct Outcome {
  Eigen::ArrayXd lengths;
  double passes = 0;
  Index unconverged = 0;
};

Outcome solve(const Space& space, const Matrix& pairs, const Tuning& tuning) {
  const std::shared_ptr<const MetricManifold> manifold = space.manifold();
  const SolverContext context({manifold, &manifold->metric()}, space.codes(), manifold->tether(), manifold->hints(),
                              tuning);
  const SolverOptions options;
  Outcome outcome{Eigen::ArrayXd(pairs.rows())};
  for (Index i = 0; const Geodesic& path : shortest_paths({context, options, pairs.rows()}, pairs.leftCols(space.dim()),
                                                          pairs.rightCols(space.dim()))) {
    outcome.lengths[i++] = path.length();
    outcome.passes += static_cast<double>(path.details.passes);
    outcome.unconverged += path.status == Status::converged ? 0 : 1;
  }
  return outcome;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const Space space = Space::load(argv[1]);
  const Matrix pairs = io::read_data(argv[2]).rows.read_exactly();
  const Outcome usual = solve(space, pairs, {});
  fmt::print("constant,factor,passes,unconverged,longer_by_1%,shorter_by_1%\n");
  for (const auto& [name, constant] : {std::pair("first_scale", &Tuning::first_scale),
                                       {"spacing", &Tuning::spacing},
                                       {"shortfall_stiffness", &Tuning::shortfall_stiffness},
                                       {"trust", &Tuning::trust},
                                       {"slope_factor", &Tuning::slope_factor},
                                       {"relaxation_share", &Tuning::relaxation_share},
                                       {"coarse_gaps", &Tuning::coarse_gaps},
                                       {"room_risk", &Tuning::room_risk},
                                       {"merged_share", &Tuning::merged_share},
                                       {"route_slack", &Tuning::route_slack},
                                       {"direct_share", &Tuning::direct_share}}) {
    for (const double factor : {0.5, 2.0}) {
      Tuning tuning;
      tuning.*constant *= factor;
      const Outcome other = solve(space, pairs, tuning);
      fmt::print("{},{},{:.2f},{},{},{}\n", name, factor, other.passes / usual.passes, other.unconverged,
                 (other.lengths > 1.01 * usual.lengths).count(), (1.01 * other.lengths < usual.lengths).count());
    }
  }
}
