#pragma once

#include "cli/arguments.h"
#include "geodesica/latent/space.h"

namespace geodesica::cli {

/// Two options that choose codes: --NAME by their indices or names, and --NAME-label by their labels.
class CodeChoice {
 public:
  CodeChoice(Arguments& arguments, std::string option, const std::string& help);
  /// Throws InputError if none is chosen.
  [[nodiscard]] std::vector<Index> read(const Space& space) const;
  /// The codes of each label, and then each single one. There may be none.
  [[nodiscard]] std::vector<std::vector<Index>> read_groups(const Space& space) const;

 private:
  std::string option_;
  std::vector<std::string> entries_;
  std::vector<std::string> labels_;
};

}  // namespace geodesica::cli
