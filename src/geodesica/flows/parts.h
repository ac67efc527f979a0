#pragma once

#include "geodesica/flows/levels.h"
#include "geodesica/flows/observed.h"

namespace geodesica::flows {

/// A trained flow. docs/formats.md gives the inputs and the outputs of each network.
struct Parts {
  struct Step {
    net::Network network;
    Index passes;
  };

  Shape shape;
  Observed observed;
  net::Network summary;
  Levels levels;
  /// These and the bounds are for the columns that have no levels. The networks are empty if there is none.
  Warp warp;
  RowVector whole;  ///< Empty, or 1 for each column whose samples are rounded.
  net::Network forward;
  bool takes_probe = false;
  /// Whether samples come from stratified codes. One seed serves all observations, so their errors would not cancel.
  bool stratifies = false;
  std::vector<Step> inverse;
  Matrix bounds;     ///< Empty, or the least and the greatest values as two rows.
  Matrix landmarks;  ///< The mean statistics of small groups of simulated observations.
  double reach = 1;  ///< Nearly all others lie within this distance of one of them.
  Matrix held_out;
  Matrix held_out_given;
  /// In place of those rows: the ranks of each parameter and the joint one, in no order within each small group of
  /// similar observations; for each such case, its group's mean of the summary's outputs; and one group's observation.
  Matrix ranks;
  Matrix rank_places;
  Matrix rank_centers;  ///< Each group's mean of `Calibration::centers`.
  Status rank_status = Status::converged;
  Matrix example;
  Matrix observation;       ///< Empty, or the only one that the flow is for.
  bool kept_start = false;  ///< Whether training could not improve on the linear Gaussian fit. It is not stored.
  io::Schema schema;
  io::Schema given_schema;
};

/// The factor, of at least 1, by which the codes of unseen simulations spread more than standard normal ones.
[[nodiscard]] double needed_widening(const Matrix& codes);

/// Replaces the held-out rows by their ranks, in about a tenth of the work of a training that saw so many rows.
void keep_only_ranks(Parts& parts, Index trained_rows);

struct Access {
  [[nodiscard]] static const Parts& parts(const Flow& flow) { return *flow.parts_; }
};

}  // namespace geodesica::flows
