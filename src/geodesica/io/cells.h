#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "geodesica/core/array.h"

namespace geodesica::io {

struct Record {
  Index line;  ///< From 1.
  std::vector<std::string> cells;
  bool quoted = false;       ///< Whether the first cell was.
  bool stray_quote = false;  ///< Whether a quote stands within a cell, as under a wrong separator.
};

/// Reads delimited text one record at a time. Quotes follow RFC 4180, other cells are trimmed, and empty rows are
/// skipped.
class RecordReader {
 public:
  /// A space as `separator` stands for any run of blanks.
  RecordReader(std::string_view text, char separator) : text_(text), separator_(separator) {}

  /// False at the end. Throws InputError for a quote that is never closed.
  bool next(Record& record);
  /// Where the next record may start.
  [[nodiscard]] Index line() const { return line_; }

 private:
  void read_cell(Record& record, std::string& cell);
  void skip_blanks();
  [[nodiscard]] bool at_line_end() const { return text_.empty() || text_[0] == '\n' || text_[0] == '\r'; }

  std::string_view text_;
  char separator_;
  Index line_ = 1;
};

/// The number that the whole cell spells, as a program writes it.
[[nodiscard]] std::optional<double> parse_number(std::string_view cell);
/// The same with '.' or ',' as the decimal mark. The other one may stand between the thousands.
[[nodiscard]] std::optional<double> parse_number(std::string_view cell, char decimal_mark);
/// With either mark.
[[nodiscard]] bool is_number(std::string_view cell);

/// Whether the cell is empty, or holds a usual mark of a missing value, such as NA.
[[nodiscard]] bool is_missing(std::string_view cell);
/// What "true" or "false" says, in any letter case.
[[nodiscard]] std::optional<bool> parse_truth(std::string_view cell);

/// The start of a user's text, fit for a message of one line.
[[nodiscard]] std::string excerpt(std::string_view text);

/// Text as one CSV cell that a spreadsheet shows as text and never runs as a formula.
[[nodiscard]] std::string csv_text(std::string_view text);

/// The text without its byte-order mark. Throws InputError if it is binary or UTF-16.
[[nodiscard]] std::string_view plain_text(std::string_view text);

/// A CSV file in which each text is quoted and follows its row number, so that any text comes back as it was.
[[nodiscard]] std::string stored_texts(const std::vector<std::string>& labels);
[[nodiscard]] std::vector<std::string> parse_stored_texts(const std::string& text);

}  // namespace geodesica::io
