#pragma once

#include "cli/arguments.h"
#include "geodesica/io/annotated.h"

namespace geodesica::cli {

/// The options that settle what a table leaves open.
class TableArguments {
 public:
  explicit TableArguments(Arguments& arguments);
  [[nodiscard]] io::TableColumns columns() const;

 private:
  io::TableColumns columns_;
  std::vector<std::string> missing_;
  std::string header_ = "auto";
  std::string decimal_mark_ = "auto";
};

/// The options that say how to read a data file.
class DataArguments {
 public:
  explicit DataArguments(Arguments& arguments);

  /// Declares --categorical.
  void offer_categories(Arguments& arguments);

  /// Declares --layer and, for training, the options that choose a .h5ad file's genes and covariates.
  void offer_cells(Arguments& arguments, bool trains);
  /// What the values of such a file must be.
  void expect(io::CellOptions::Values values) { cells_.values = values; }
  /// The same with their layer and covariates, for a space that is to encode them.
  void expect(const io::CellOptions& reading) {
    std::tie(cells_.values, cells_.expected) = std::tie(reading.values, reading.expected);
  }

  /// Prints the reader's notes. A table's columns are matched to the `expected` ones.
  [[nodiscard]] io::Data read(const std::string& path, const io::Schema& expected = {}, bool exact = false) const;
  [[nodiscard]] io::TableColumns columns() const;
  [[nodiscard]] const std::string& labels() const { return labels_; }

 private:
  std::string labels_;
  std::vector<std::string> classes_;
  std::string label_column_;
  std::string obsm_;
  std::vector<std::string> categorical_;
  Index image_size_ = 0;
  TableArguments table_;
  io::CellOptions cells_{.values = io::CellOptions::Values::any};
};

/// The entries of options such as 0,1,7.
[[nodiscard]] std::vector<std::string> split_lists(const std::vector<std::string>& lists);

void print_notes(const std::string& file, const Diagnostics& notes);

/// `io::read_point_file`, which prints the reader's notes.
[[nodiscard]] Array read_numbers(const std::string& file, const io::Schema& expected = {});

/// Warns of names in that file which may be meant as one.
void warn_of_look_alikes(const std::string& file, const std::vector<std::string>& names);

/// Declares --keep-data.
void declare_keep_data(Arguments& arguments, bool& keeps);

/// Declares --encoding.
void declare_encoding(Arguments& arguments, std::string& encoding);

/// `io::read_labels`, with that warning.
[[nodiscard]] std::vector<std::string> read_label_file(const std::string& file, Index count);

}  // namespace geodesica::cli
