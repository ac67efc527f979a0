#include "geodesica/io/covariates.h"

#include <algorithm>

#include "geodesica/core/classes.h"
#include "geodesica/core/error.h"
#include "geodesica/io/cells.h"

namespace geodesica::io {
namespace {

/// Each batch is a dense column, and gets weights of its own for every gene.
constexpr Index max_batches = 512;

auto append_columns(FloatMatrix& matrix, Index rows, Index count) {
  matrix.conservativeResizeLike(FloatMatrix::Zero(rows, matrix.cols() + count));
  return matrix.rightCols(count);
}

std::string add_batches(const Cells& column, const std::vector<std::string>& texts, FloatMatrix& covariates) {
  const Classes batches(texts);
  if (batches.count() > max_batches || 2 * batches.count() > std::ssize(texts)) {
    throw InputError("'{}' has {} categories in {} cells; give a column of up to {} batches with several cells each",
                     excerpt(column.name), batches.count(), texts.size(), max_batches);
  }
  const Index largest = std::ranges::max_element(batches.members, {}, std::ranges::size) - batches.members.begin();
  auto marks = append_columns(covariates, std::ssize(texts), batches.count() - 1);
  for (Index row = 0; const Index batch : batches.of_rows) {
    if (batch != largest) marks(row, batch - (batch > largest ? 1 : 0)) = 1;
    ++row;
  }
  return fmt::format("of {} batches in '{}', the geometry is that of '{}'", batches.count(), excerpt(column.name),
                     excerpt(batches.names[largest]));
}

}  // namespace

std::string add_covariate(const Cells& column, const std::vector<Index>& rows, FloatMatrix& covariates) {
  std::vector<std::string> texts;
  Vector numbers(rows.size());
  for (Index i = 0; const Index row : rows) {
    texts.push_back(column.text(row));
    numbers[i] = column.holds_numbers() ? *column.number(row, '.') : 0;
    if (texts.back().empty() || !std::isfinite(numbers[i++])) {
      throw InputError("cell {} (from 0) has no value in '{}'; fill it in, or remove the cell", row,
                       excerpt(column.name));
    }
  }
  // Batches are often numbered. Whole numbers that are measurements, such as counts of reads, seldom repeat.
  const bool numbered = numbers == numbers.array().round().matrix() &&
                        Classes(texts).count() <= std::min<Index>(std::ssize(rows) / 20, 100);
  if (!column.holds_numbers() || numbered) return add_batches(column, texts, covariates);
  const double mean = numbers.mean();
  const double deviation = std::sqrt((numbers.array() - mean).square().mean());
  append_columns(covariates, numbers.size(), 1) = ((numbers.array() - mean) / std::max(deviation, 1e-30)).cast<float>();
  return fmt::format("'{}' is a number, and the geometry is that at its mean, {:.4g}", excerpt(column.name), mean);
}

}  // namespace geodesica::io
