#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "geodesica/core/array.h"
#include "geodesica/core/diagnostic.h"

namespace geodesica::io {

/// One column of a table: texts, or the numbers of a data frame, in which NaN stands for an empty cell.
class Cells {
 public:
  Cells(std::string column_name, Index from_one, std::vector<double> numbers = {})
      : name(std::move(column_name)), position(from_one), numbers_(std::move(numbers)) {}

  /// Without the blanks around it.
  void add(std::string_view text);
  /// Adds the texts of these.
  void append(const std::vector<Cells>& pieces);

  [[nodiscard]] Index size() const { return std::ssize(ends_) + std::ssize(numbers_); }
  [[nodiscard]] bool holds_numbers() const { return !numbers_.empty(); }
  [[nodiscard]] bool is_blank() const { return name.empty() && texts_.empty() && numbers_.empty(); }
  [[nodiscard]] std::string text(Index row) const;
  /// The same without a copy, unless the column `holds_numbers`.
  [[nodiscard]] std::string_view view(Index row) const;
  [[nodiscard]] std::optional<double> number(Index row, char decimal_mark) const;
  /// Whether the cell has a '.' or a ','. A data frame's fraction has a '.', as in its CSV file.
  [[nodiscard]] bool has_mark(Index row) const;

  std::string name;
  bool marks_missing = false;  ///< Whether only an empty cell is missing, as among a data frame's categories.
  Index position;              ///< From 1.

 private:
  std::vector<double> numbers_;
  std::vector<char> texts_;
  std::vector<std::uint32_t> ends_;
};

/// What was left out of a table, and what was read in a special way.
struct Remarks {
  /// One line that starts with `result`, or none if there is nothing to tell.
  [[nodiscard]] Diagnostics notes(const std::string& result) const;

  std::vector<std::string> left_out;
  std::vector<std::string> others;
  std::vector<std::string> facts;  ///< Those that involve no choice.
};

/// Cells in columns, from a text file or a data frame. Data, points, labels and links are all read from one.
struct Table {
  [[nodiscard]] Index rows() const { return columns.empty() ? 0 : columns[0].size(); }
  /// "line 3, column 2 ('age')"
  [[nodiscard]] std::string place(Index row, const Cells& column) const;
  /// The cell's text, normalized. Throws InputError unless it is UTF-8.
  [[nodiscard]] std::string name(Index row, const Cells& column) const;
  /// The cell as the name of a class or a node, so that 2.0 and 2.000e+00 are "2". Other numbers keep their spelling.
  [[nodiscard]] std::string label(Index row, const Cells& column) const;

  std::vector<Cells> columns;
  bool named = false;
  std::vector<Index> lines;  ///< Of each row; none for a data frame.
  char separator = ',';
  Remarks remarks;
};

/// A column's name as it is compared: in lower case, and without the '#' or the apostrophe in front.
[[nodiscard]] std::string name_key(const std::string& name);

/// Whether a column of this name holds free text.
[[nodiscard]] bool names_remarks(const std::string& name);

/// Whether a column of this name holds the ids of the rows.
[[nodiscard]] bool names_row_ids(const std::string& name);

}  // namespace geodesica::io
