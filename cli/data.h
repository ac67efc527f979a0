#pragma once

#include "cli/arguments.h"
#include "geodesica/io/data_file.h"

namespace geodesica::cli {

/// The options that say how to read a data file.
class DataArguments {
 public:
  explicit DataArguments(Arguments& arguments);

  /// Prints the reader's notes.
  [[nodiscard]] io::Data read(const std::string& path, bool exact = false) const;
  [[nodiscard]] const std::string& labels() const { return labels_; }

 private:
  std::string labels_;
  std::vector<std::string> classes_;
  io::DataOptions options_;
};

/// Warns of names in that file which may be meant as one.
void warn_of_look_alikes(const std::string& file, const std::vector<std::string>& names);

/// `io::read_labels`, with that warning.
[[nodiscard]] std::vector<std::string> read_label_file(const std::string& file, Index count);

}  // namespace geodesica::cli
