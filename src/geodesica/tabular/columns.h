#pragma once

#include "geodesica/io/schema.h"

namespace geodesica::tabular {

/// Of a table that is summarized, and whose cells are changed one by one. The search for laws grows with its square.
inline constexpr Index max_columns = 256;
/// The rows that a summary is made from.
inline constexpr Index max_examples = 4096;

/// Whether two cells differ. A missing one equals itself.
[[nodiscard]] inline bool differs(double a, double b) { return a != b && !(std::isnan(a) && std::isnan(b)); }

/// What the data shows of one column.
struct ColumnProfile {
  /// The nearest value that the column can hold; with a `side` of 1 or −1, the nearest at or above, or at or below.
  [[nodiscard]] double snap(double value, int side = 0) const;
  /// The length of a change: 1 for a category, and else in standard deviations.
  [[nodiscard]] double distance(double from, double to) const {
    return !differs(from, to) ? 0 : is_category || std::isnan(from - to) ? 1 : std::abs(to - from) / spread;
  }

  bool is_category = false;
  double low = 0;
  double high = 0;
  double spread = 1;
  double step = 1;             ///< The power of ten of which all values are multiples.
  std::vector<double> levels;  ///< All its values in their order, if it has only a few.
  std::vector<double> trials;  ///< Values that cover it: the categories from the most frequent, or numbers in order.
};

/// A table's columns, and some of its rows in a random order.
struct Sample {
  [[nodiscard]] Index size() const { return std::ssize(schema.columns); }

  /// Sets `columns` from the examples, and from the least and the greatest of all cells, which may be empty. The rows
  /// `written` show the digits.
  void profile_columns(const Matrix& extent, const Matrix& written);

  io::Schema schema;
  Matrix examples;  ///< Cells.
  std::vector<ColumnProfile> columns;
};

}  // namespace geodesica::tabular
