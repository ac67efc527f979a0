#pragma once

#include "geodesica/hierarchy/model.h"
#include "geodesica/io/data_file.h"

namespace geodesica {

struct DiskOptions {
  bool distances = false;    ///< Whether the data is a square matrix of distances, and not rows of values.
  bool standardize = false;  ///< Whether each column is measured in its standard deviation.
  /// How many of a row's nearest rows are to stay near it.
  Index neighbors = 15;
  /// The name of the row to put at the origin. By default the middle of all rows lies there.
  std::string root;
  std::uint64_t seed = 0;
  Progress progress;
};

struct DiskFit {
  /// Each row is linked to a near one that lies nearer to the origin. Rows without names are called 0, 1, ….
  HierarchyModel model;
  /// These two are measured on up to 1,000 rows.
  double neighbors_kept;        ///< The share of a row's nearest rows that are among as many nearest in the disk.
  double distance_correlation;  ///< Spearman's, between the distances in the data and in the disk.
};

/// Places the rows in the Poincaré disk so that both their nearest neighbours and their large distances are kept.
/// Counts of cells are first scaled to one depth and logged, and rows of over 50 values are reduced to 50 principal
/// components.
[[nodiscard]] DiskFit embed_in_disk(const io::Data& data, const DiskOptions& options = {});

}  // namespace geodesica
