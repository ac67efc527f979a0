#include "geodesica/counterfactual/row_faults.h"

#include <fmt/format.h>

#include "geodesica/core/indices.h"
#include "geodesica/counterfactual/ask.h"

namespace geodesica::counterfactual {

RowFaults::RowFaults(const Space& space, const Decision& decision, const Matrix& rows)
    : decision_(decision),
      rows_(rows),
      schema_(schema_of_table(space)),
      dispensable_(decltype(dispensable_)::Zero(rows.cols())),
      sound_(rows.array().isFinite().rowwise().all()) {}

bool RowFaults::is_answered(Index row) {
  if (ask(decision_, rows_.row(row), {row}, true).hasNaN()) return false;
  sound_[row] = true;
  dispensable_ = dispensable_ || rows_.row(row).array().isNaN();
  std::vector<Index> alike = index_range(0, rows_.rows());
  std::erase_if(alike, [&](Index i) {
    return sound_[i] || !(rows_.row(i).array().isFinite() || (rows_.row(i).array().isNaN() && dispensable_)).all();
  });
  sound_(alike) = ask(decision_, rows_(alike, Eigen::all), alike, true).array().isFinite();
  return true;
}

std::string RowFaults::of(Index row) {
  if (sound_[row]) return "";
  const bool may_lack = schema_.takes_missing && !rows_.row(row).array().isInf().any();
  if (may_lack && is_answered(row)) return "";
  Index j = 0;
  while (may_lack || !schema_.takes_missing ? std::isfinite(rows_(row, j)) : !std::isinf(rows_(row, j))) ++j;
  const std::string& name = schema_.columns[j].name;
  return fmt::format("row {}: column {} {}", row, name.empty() ? std::to_string(j + 1) : "'" + name + "'",
                     std::isinf(rows_(row, j)) ? "holds no value that the space can take"
                     : may_lack                ? "is empty, and the classifier needs it"
                                               : "is empty, and the space needs it");
}

}  // namespace geodesica::counterfactual
