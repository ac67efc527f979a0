#pragma once

#include "geodesica/io/table.h"

namespace geodesica::io {

/// What the cells of a column hold.
struct Survey {
  /// How many cells are of a kind, and the first of them.
  struct Tally {
    void add(Index row) { first = count++ == 0 ? row : first; }

    Index count = 0;
    Index first = 0;
  };

  explicit Survey(const Cells& column);

  Tally numbers;
  Tally truths;
  Tally words;
  Tally fractions;           ///< The numbers that are not whole.
  bool counts_rows = false;  ///< Whether each cell is 1 more than that above it, in too many rows for chance.

  Tally with_point;  ///< Numbers that have a meaning only with this decimal mark.
  Tally with_comma;
  Tally with_either;  ///< Those with two meanings, such as 1,002.
};

/// A column that is read as numbers.
struct NumberColumn {
  const Cells* cells;
  Survey survey;
};

/// The table's one decimal mark. Throws InputError if the cells leave it open, unless it is `given`.
[[nodiscard]] char find_decimal_mark(const Table& table, const std::vector<NumberColumn>& columns, char given,
                                     Remarks& remarks);

}  // namespace geodesica::io
