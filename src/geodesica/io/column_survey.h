#pragma once

#include "geodesica/io/dates.h"
#include "geodesica/io/table_columns.h"

namespace geodesica::io {

/// What the cells of a column hold.
struct Survey {
  /// How many cells are of a kind, and the first of them.
  struct Tally {
    void add(Index row) { first = count++ == 0 ? row : first; }

    Index count = 0;
    Index first = 0;
  };

  Survey() = default;
  Survey(const Cells& column, const TableColumns& wanted);

  /// An earlier row with the same word, or −1.
  [[nodiscard]] Index repeated(Index row) const { return repeats.empty() ? -1 : repeats[row]; }

  const Cells* cells = nullptr;
  std::vector<Index> repeats;
  Vector values;  ///< Under the mark that each has, or a point if it is open; NaN for a cell that is no number.
  std::optional<Dates> dates;  ///< They count as numbers.
  Tally numbers;
  Tally truths;
  Tally words;
  Tally fractions;           ///< The numbers that are not whole.
  bool counts_rows = false;  ///< Whether each cell is 1 more than that above it, in too many rows for chance.

  Tally with_point;  ///< Numbers that have a meaning only with this decimal mark.
  Tally with_comma;
  Tally with_either;  ///< Those with two meanings, such as 1,002.
};

/// Whether the text marks a missing cell of that column.
[[nodiscard]] bool is_missing(const std::string& text, const Cells& column, const TableColumns& wanted);

/// The table's one decimal mark. Throws InputError if the cells leave it open, unless it is `given`.
[[nodiscard]] char find_decimal_mark(const Table& table, const std::vector<const Survey*>& columns, char given,
                                     Remarks& remarks);

}  // namespace geodesica::io
