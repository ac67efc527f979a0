#pragma once

#include <functional>
#include <string>
#include <vector>

#include "geodesica/io/data_file.h"
#include "geodesica/io/dataset.h"

namespace geodesica {

/// The data that a recipe draws on where it names no file.
struct Examples {
  Shape shape;  ///< Of one point in data space.
  Index latent_dim = 0;
  io::Dataset data;                 ///< If it is empty, the decoded codes stand in.
  std::vector<std::string> labels;  ///< None, or one for each point.
  Index codes = 0;
  std::function<Matrix(const std::vector<Index>& codes)> decode;
  io::Schema schema;  ///< To which the columns of a recipe's tables are matched.
  RowVector units;    ///< If there are any, terms and principal components see each value divided by its own.
  /// If it is set, it brings a recipe's own data to the form of these, and gives notes on how.
  std::function<Diagnostics(io::Data& data)> adapt;
  /// If it is set, it gives the decoder's standard deviation at a few codes, a row for each; or no rows.
  std::function<FloatMatrix()> noise;
  bool are_pictures = false;
};

}  // namespace geodesica
