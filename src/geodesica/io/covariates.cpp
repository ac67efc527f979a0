#include "geodesica/io/covariates.h"

#include <algorithm>

#include "geodesica/core/classes.h"
#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"

namespace geodesica::io {
namespace {

/// Each batch is a dense column, and gets weights of its own for every gene.
constexpr Index max_batches = 512;

auto append_columns(FloatMatrix& matrix, Index rows, Index count) {
  matrix.conservativeResizeLike(FloatMatrix::Zero(rows, matrix.cols() + count));
  return matrix.rightCols(count);
}

/// The largest comes first.
std::vector<std::string> batches_of(const Cells& column, const std::vector<std::string>& texts) {
  Classes batches(texts);
  if (batches.count() > max_batches || 2 * batches.count() > std::ssize(texts)) {
    throw InputError("'{}' has {} categories in {} cells; give a column of up to {} batches with several cells each",
                     excerpt(column.name), batches.count(), texts.size(), max_batches);
  }
  const auto largest = batches.names.begin() +
                       (std::ranges::max_element(batches.members, {}, std::ranges::size) - batches.members.begin());
  std::rotate(batches.names.begin(), largest, largest + 1);
  return batches.names;
}

std::vector<std::string> known_texts(const Cells& column, const std::vector<Index>& rows) {
  std::vector<std::string> texts;
  for (const Index row : rows) {
    if (texts.emplace_back(column.text(row)).empty() ||
        (column.holds_numbers() && std::isinf(column.number(row, '.').value_or(0))))
      throw InputError("cell {} (from 0) has no value in '{}'; fill it in, or remove the cell", row,
                       excerpt(column.name));
  }
  return texts;
}

}  // namespace

Covariate covariate_of(const Cells& column, const std::vector<Index>& rows) {
  const std::vector<std::string> texts = known_texts(column, rows);
  Vector numbers(rows.size());
  for (Index i = 0; const Index row : rows)
    numbers[i++] = column.holds_numbers() ? column.number(row, '.').value_or(0) : 0;
  // Batches are often numbered. Whole numbers that are measurements, such as counts of reads, seldom repeat.
  const bool numbered = numbers == numbers.array().round().matrix() &&
                        Classes(texts).count() <= std::min<Index>(std::ssize(rows) / 20, 100);
  if (!column.holds_numbers() || numbered) return {column.name, batches_of(column, texts)};
  const double mean = numbers.mean();
  return {column.name, {}, mean, std::max(std::sqrt((numbers.array() - mean).square().mean()), 1e-30)};
}

std::string describe(const Covariate& covariate) {
  if (covariate.batches.empty())
    return fmt::format("'{}' is a number, and the geometry is that at its mean, {:.4g}", excerpt(covariate.name),
                       covariate.mean);
  return fmt::format("of {} batches in '{}', the geometry is that of '{}'", covariate.batches.size(),
                     excerpt(covariate.name), excerpt(covariate.batches[0]));
}

void add_covariate(const Covariate& covariate, const Cells& column, const std::vector<Index>& rows,
                   FloatMatrix& covariates) {
  auto values = append_columns(covariates, std::ssize(rows), covariate.width());
  for (Index i = -1; const std::string& text : known_texts(column, rows)) {
    ++i;
    if (covariate.batches.empty()) {
      const std::optional<double> number = column.number(rows[i], '.');
      if (!number)
        throw InputError("'{}' is '{}' in cell {}; give a number", excerpt(column.name), excerpt(text), rows[i]);
      values(i, 0) = static_cast<float>((*number - covariate.mean) / covariate.deviation);
    } else if (const size_t batch =
                   with_place(column.name, [&] { return find_name(text, covariate.batches, "batch"); });
               batch > 0) {
      values(i, static_cast<Index>(batch) - 1) = 1;
    }
  }
}

void store_source(Settings& manifest, const CellSource& source) {
  if (!source.layer.empty()) manifest.set("layer", Settings::File{".csv", stored_texts({source.layer})});
  for (const Covariate& covariate : source.covariates) {
    std::vector<std::string> names = covariate.batches;
    names.insert(names.begin(), covariate.name);
    manifest.append("covariate", {{"names", Settings::File{".csv", stored_texts(names)}},
                                  {"mean", covariate.mean},
                                  {"deviation", covariate.deviation}});
  }
}

CellSource stored_source(const Settings& manifest) {
  const auto texts = [](const Settings& table, const char* key) {
    std::vector<std::string> all = parse_stored_texts(table.bytes(key));
    if (all.empty()) throw InputError("{}: the file is empty; copy or fit the space again", table.place(key));
    return all;
  };
  CellSource source{manifest.has("layer") ? texts(manifest, "layer")[0] : ""};
  for (const Settings& table : manifest.tables("covariate")) {
    const std::vector<std::string> names = texts(table, "names");
    source.covariates.push_back(
        {names[0], {names.begin() + 1, names.end()}, table.number("mean"), table.positive("deviation")});
  }
  return source;
}

}  // namespace geodesica::io
