#pragma once

#include "cli/arguments.h"
#include "cli/progress_bar.h"
#include "geodesica/manifold/manifold.h"

namespace geodesica::cli {

/// The options of the solvers, with a progress bar.
class Solver {
 public:
  Solver(Arguments& arguments, std::string title);
  [[nodiscard]] SolverOptions options();

 private:
  SolverOptions options_;
  std::string start_ = "auto";
  ProgressBar bar_;
};

}  // namespace geodesica::cli
