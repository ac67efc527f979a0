#pragma once

#include <span>

#include "geodesica/latent/space.h"

namespace geodesica::counterfactual {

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

/// A table's columns, and some of its rows.
struct Profile {
  /// From the space's data. If it has none, the decoded codes stand in, and the `given` rows show the digits.
  Profile(const Space& space, const Matrix& given);

  [[nodiscard]] Index size() const { return std::ssize(columns); }
  /// By its name in any letter case, or by its number from 1.
  [[nodiscard]] Index find(const std::string& name) const;
  [[nodiscard]] double distance(const double* from, const double* to) const;
  [[nodiscard]] FloatMatrix values_of(const Matrix& cells) const { return schema.values_of(cells.cast<float>()); }

  io::Schema schema;
  Matrix examples;  ///< Cells.
  bool has_real_examples;
  std::vector<ColumnProfile> columns;
};

}  // namespace geodesica::counterfactual
