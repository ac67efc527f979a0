#pragma once

#include "cli/data.h"
#include "geodesica/latent/space.h"

namespace geodesica::cli {

/// The options of a command that shows trends: which features, and the data that they are taken from.
class FeatureArguments {
 public:
  explicit FeatureArguments(Arguments& arguments);

  /// None if the command is to choose.
  [[nodiscard]] std::vector<std::string> names() const { return split_lists(names_); }
  /// A row for each of the space's codes; or none, if no file is named.
  [[nodiscard]] io::Data read(const Space& space);

 private:
  std::vector<std::string> names_;
  std::string file_;
  DataArguments data_;
};

/// Throws InputError unless the name is empty, or one for a table that can be written.
void require_trend_table(const std::string& file);

}  // namespace geodesica::cli
