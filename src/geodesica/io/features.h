#pragma once

#include "geodesica/io/table_columns.h"

namespace geodesica::io {

/// Which features of a matrix of counts become columns.
struct FeatureChoice {
  Schema schema;
  std::vector<Index> places;  ///< For each feature, its column, or −1 if it is left out.
  std::vector<std::string> remarks;
};

/// From the lines of a features.tsv: an id, a name and perhaps a kind, or else only a name.
[[nodiscard]] std::vector<std::string> feature_names(const std::vector<std::string>& lines);

/// A name that repeats gets -1, -2, …, as in scanpy. Of `wanted`, the ignored and the expected columns count.
[[nodiscard]] FeatureChoice choose_features(std::vector<std::string> names, const TableColumns& wanted);

}  // namespace geodesica::io
