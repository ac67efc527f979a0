#pragma once

#include <optional>

#include "cli/geometry.h"
#include "cli/progress_bar.h"
#include "geodesica/core/watchdog.h"

namespace geodesica::cli {

/// The options of the solvers, with a progress bar. The time limit runs from when the arguments are parsed.
class Solver {
 public:
  Solver(Arguments& arguments, Geometry& geometry, std::string title);
  [[nodiscard]] SolverOptions options();

 private:
  SolverOptions options_;
  std::string start_ = "auto";
  ProgressBar bar_;
  std::optional<Watchdog> watchdog_;
};

}  // namespace geodesica::cli
