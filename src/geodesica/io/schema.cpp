#include "geodesica/io/schema.h"

#include <algorithm>
#include <cmath>

#include "geodesica/core/error.h"

namespace geodesica::io {

Index Schema::width() const {
  Index sum = 0;
  for (const Column& column : columns) sum += column.width();
  return sum;
}

bool Schema::has_categories() const {
  return std::ranges::any_of(columns, [](const Column& column) { return !column.categories.empty(); });
}

RowVector Schema::category_mask() const {
  RowVector mask(width());
  for (Index first = 0; const Column& column : columns) {
    mask.segment(first, column.width()).setConstant(column.categories.empty() ? 0 : 1);
    first += column.width();
  }
  return mask;
}

void Schema::require_numbers(Index count) const {
  if (!columns.empty() && (has_categories() || width() != count))
    throw InputError("the names do not fit the rows; give {} columns of numbers", count);
}

std::vector<std::string> Schema::names() const {
  std::vector<std::string> all(columns.size());
  std::ranges::transform(columns, all.begin(), &Column::name);
  return std::ranges::all_of(all, &std::string::empty) ? std::vector<std::string>() : all;
}

Matrix Schema::values_of(ConstMatrixView cells) const {
  if (cells.cols() != std::ssize(columns))
    throw InputError("{} cells in a row; give one for each of the {} columns", cells.cols(), columns.size());
  static_cast<void>(element_count(Shape{cells.rows(), width()}));
  Matrix values(cells.rows(), width());
  for (Index row = 0; row < cells.rows(); ++row) {
    for (Index i = 0, at = 0; const Column& column : columns) {
      const double cell = cells(row, i++);
      for (Index k = 0; k < column.width(); ++k)
        values(row, at++) = column.categories.empty() || std::isnan(cell) ? cell
                            : cell == static_cast<double>(k)              ? 1
                                                                          : 0;
    }
  }
  return values;
}

Matrix Schema::cells_of(ConstMatrixView values) const {
  if (values.cols() != width()) throw InputError("{} values in a row; give the columns' {}", values.cols(), width());
  Matrix cells(values.rows(), columns.size());
  for (Index row = 0; row < values.rows(); ++row) {
    const double* own = values.row(row).data();
    for (Index i = 0; const Column& column : columns) {
      const double* largest = std::max_element(own, own + column.width());
      cells(row, i++) =
          column.categories.empty() || std::isnan(*largest) ? *largest : static_cast<double>(largest - own);
      own += column.width();
    }
  }
  return cells;
}

Matrix Schema::restored(const FloatMatrix& outputs) const {
  Matrix values = outputs.cast<double>();
  if (origin.size() > 0) values.rowwise() += origin;
  return values;
}

}  // namespace geodesica::io
