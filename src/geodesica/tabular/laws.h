#pragma once

#include <functional>

#include "geodesica/io/settings.h"
#include "geodesica/tabular/columns.h"

// Laws are found as rows of numbers, which docs/formats/space.md describes.

namespace geodesica::tabular {

/// Something that the rows of a table obey: the other columns confine the first to an interval.
struct Law {
  static constexpr Index all_columns = -1;

  /// How far a row's first column lies above the interval or, if negative, below it. 0 within it; NaN may stand for 0.
  [[nodiscard]] double miss(const double* row) const { return miss_given(row, terms ? terms(row, all_columns) : 0); }

  std::vector<Index> columns;
  /// The same, from the sum of the row's terms.
  std::function<double(const double* row, double sum)> miss_given;
  /// The sum of the terms that read one column, or any. Only those change when that column does. Most laws have
  /// none, and leave this empty.
  std::function<double(const double* row, Index column)> terms;
};

[[nodiscard]] inline double beyond(double value, double low, double high) {
  return value > high ? value - high : value < low ? value - low : 0;
}

/// Rows of numbers that grow into an array of a summary.
class Records {
 public:
  explicit Records(Index width) : width_(width) {}

  void add(std::initializer_list<double> row) { values_.insert(values_.end(), row); }
  void add(const Records& other) { values_.insert(values_.end(), other.values_.begin(), other.values_.end()); }
  /// Without rows, the key is left out.
  void store(io::Settings& summary, const std::string& key) const {
    if (!values_.empty()) summary.set(key, Array{{std::ssize(values_) / width_, width_}, values_});
  }

 private:
  Index width_;
  std::vector<double> values_;
};

[[nodiscard]] inline Matrix stored_records(const io::Settings& summary, std::string_view key, Index width) {
  return summary.has(key) ? summary.rows(key, width) : Matrix(0, width);
}

inline void require_fitting(bool fits) {
  if (!fits) throw InputError("the summary of the table does not fit its columns; copy or fit the space again");
}

/// Throws InputError unless a stored number is an index below `count`.
[[nodiscard]] inline Index stored_index(double value, Index count) {
  require_fitting(value >= 0 && value < static_cast<double>(count));
  return static_cast<Index>(value);
}

/// For each column of numbers that the others predict well, that it stays near the prediction.
void find_equations(const Sample& sample, io::Settings& summary);
[[nodiscard]] std::vector<Law> stored_equations(const Sample& sample, const io::Settings& summary);

/// For each pair of columns, that it keeps out of the regions which are too empty for chance.
void find_bounds(const Sample& sample, io::Settings& summary);
[[nodiscard]] std::vector<Law> stored_bounds(const Sample& sample, const io::Settings& summary);

}  // namespace geodesica::tabular
