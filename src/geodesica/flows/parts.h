#pragma once

#include "geodesica/io/schema.h"
#include "geodesica/net/network.h"

namespace geodesica::flows {

/// A trained flow. docs/formats.md gives the inputs and the outputs of each network.
struct Parts {
  struct Step {
    net::Network network;
    Index passes;
  };

  Shape shape;
  net::Network summary;
  net::Network forward;
  bool takes_probe = false;
  std::vector<Step> inverse;
  Matrix bounds;     ///< Empty, or the least and the greatest values as two rows.
  Matrix landmarks;  ///< The statistics of some simulated observations.
  double reach = 1;  ///< Nearly all others lie within this distance of one of them.
  Matrix held_out;
  Matrix held_out_given;
  io::Schema schema;
  io::Schema given_schema;
};

}  // namespace geodesica::flows
