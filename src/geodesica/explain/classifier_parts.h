#pragma once

#include "geodesica/explain/classifier.h"
#include "geodesica/net/network.h"

namespace geodesica {

struct Classifier::Parts {
  /// From a flat, centred row to the log posteriors, plus a number that is the same for all classes.
  [[nodiscard]] net::Value logits(const net::Value& row) const;

  Shape shape;
  Shape positions;
  std::vector<std::string> classes;
  net::Network forward;  ///< From a flat row to its latents, position after position, and to log|det J|.
  Matrix means;          ///< (classes, latents)
  RowVector log_priors;
  double typical = 0;  ///< The median log-likelihood of the training data.
  double spread = 1;
  io::Schema schema;
  Matrix references;  ///< For a table, some centred rows like the data's, against which its columns are weighed.
};

}  // namespace geodesica
