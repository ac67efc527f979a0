#include "cli/solver.h"

namespace geodesica::cli {

Solver::Solver(Arguments& arguments, Geometry& geometry, std::string title) : bar_(std::move(title)) {
  arguments.optional("--tolerance", options_.tolerance, "The error allowed, as a share of the length");
  arguments.optional("--time-limit", options_.time_limit, "Seconds after which the best results so far are returned");
  arguments.choice("--start", start_, {"auto", "roadmap", "straight"}, "Where the search for a path starts");
  geometry.offer_tether(arguments);
  arguments.after_parse([this] {
    validate(options_);
    watchdog_.emplace(options_.time_limit);
  });
}

SolverOptions Solver::options() {
  options_.progress = bar_.callback();
  options_.start = start_ == "auto" ? Start::automatic : start_ == "roadmap" ? Start::roadmap : Start::straight;
  return options_;
}

}  // namespace geodesica::cli
