#pragma once

#include "cli/arguments.h"
#include "geodesica/io/data_file.h"

namespace geodesica::cli {

/// The options that say how to read a data file.
class DataArguments {
 public:
  explicit DataArguments(Arguments& arguments);

  /// Prints the reader's notes.
  [[nodiscard]] io::Data read(const std::string& path) const;
  [[nodiscard]] const std::string& labels() const { return labels_; }

 private:
  std::string labels_;
  std::vector<std::string> classes_;
  io::DataOptions options_;
};

}  // namespace geodesica::cli
