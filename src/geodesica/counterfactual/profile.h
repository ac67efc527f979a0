#pragma once

#include "geodesica/latent/space.h"
#include "geodesica/tabular/laws.h"

namespace geodesica::counterfactual {

using tabular::ColumnProfile;
using tabular::differs;
using tabular::Law;

/// A space's table. Its examples are the space's data or, if it keeps none, rows that the model draws at its codes.
struct Profile : tabular::Sample {
  /// If the space has never seen data, the `given` rows show the digits.
  Profile(const Space& space, const Matrix& given);

  /// By its name in any letter case, or by its number from 1.
  [[nodiscard]] Index find(const std::string& name) const;
  [[nodiscard]] double distance(const double* from, const double* to) const;

  io::Settings summary;  ///< Empty if the space has never seen data.
};

}  // namespace geodesica::counterfactual
