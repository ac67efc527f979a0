#pragma once

#include "geodesica/io/data_file.h"
#include "geodesica/latent/space.h"

namespace geodesica {

/// What the decoder's outputs, the features, do along some paths. A position is a share of a path's length.
struct Trends {
  std::vector<std::string> names;  ///< Of the features: the data's columns, or else their numbers from 0.
  Vector positions;                ///< Of the frames, from 0 to 1.
  Matrix mean;                     ///< (frames, features), over the paths.
  Matrix low;                      ///< A tenth of the paths lie below this,
  Matrix high;                     ///< and a tenth above this.

  /// For each feature, how far `mean` goes from its start to its end, and how far it rises above both. The unit is that
  /// of lengths: for counts, one standard deviation of a single count.
  Vector change;
  Vector peak;

  std::vector<Index> rows;  ///< The codes beside the paths,
  Vector row_positions;     ///< the position to which each is nearest,
  io::Dataset observed;     ///< and their data;
  bool is_decoded = false;  ///< or, if there is none, their decoded values.

  /// The feature with that name. Throws InputError if there is none.
  [[nodiscard]] Index find(const std::string& name) const;
  /// The `count` features that change most, from the most on.
  [[nodiscard]] std::vector<Index> changing(Index count) const;
  /// Up to `count` features that rise most above both their ends.
  [[nodiscard]] std::vector<Index> peaking(Index count) const;
  /// The features with the `wanted` names; or without any, the `top` that change most and those that peak most.
  [[nodiscard]] std::vector<Index> chosen(const std::vector<std::string>& wanted, Index top = 4) const;
};

/// The data's row and depth for each code: by their names if both have some. Throws InputError if one is missing.
[[nodiscard]] io::Data in_order_of_codes(const Space& space, io::Data data);

/// Of the decoder's outputs: the data's columns, or else their numbers from 0.
[[nodiscard]] std::vector<std::string> feature_names(const Space& space);
/// Throws InputError if there is no such name.
[[nodiscard]] Index find_feature(const std::string& name, const std::vector<std::string>& names);

/// `data`, if it has rows, stands in for what the space stores: one row for each code, with the decoder's columns.
/// Paths without a length are left out. Throws InputError if none is left.
[[nodiscard]] Trends find_trends(const Space& space, std::span<const Path> paths, Index frames = 50,
                                 const io::Dataset& data = {});

}  // namespace geodesica
