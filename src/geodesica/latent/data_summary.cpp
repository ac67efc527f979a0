#include "geodesica/latent/data_summary.h"

#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/tabular/summary.h"

namespace geodesica::latent {

Matrix extent_of(const io::Dataset& rows) {
  Matrix extent = Eigen::Vector2d(HUGE_VAL, -HUGE_VAL).replicate(1, rows.row_size());
  for (Index i = 0; i < rows.rows(); ++i) {
    const RowVector row = rows.read_exactly(std::span(&i, 1));
    extent.row(0) = (row.array() < extent.row(0).array()).select(row, extent.row(0));
    extent.row(1) = (row.array() > extent.row(1).array()).select(row, extent.row(1));
  }
  return extent.array().isFinite().select(extent, 0);
}

bool has_few_columns(const Space& space) {
  const SpaceParts& parts = space.parts();
  if (!parts.schema.names().empty() || parts.schema.has_categories())
    return std::ssize(parts.schema.columns) <= tabular::max_columns;
  const Shape& shape = space.output_shape();
  return parts.kind != DataKind::picture && shape.size() == 1 && shape[0] <= tabular::max_columns;
}

io::Schema schema_of_table(const Space& space) {
  const io::Schema& schema = space.parts().schema;
  return schema.columns.empty() ? io::Schema{std::vector<io::Column>(space.output_shape()[0])} : schema;
}

io::Settings summary_of(const Space& space, const io::Dataset& rows) {
  const SpaceParts& parts = space.parts();
  const bool is_table =
      has_few_columns(space) && parts.depth == 0 && parts.white <= 1 && parts.source.covariates.empty();
  io::Settings summary;
  if (!is_table && (parts.encoder.empty() || parts.likelihood != Likelihood::gaussian)) return summary;
  const Matrix extent = extent_of(rows);
  summary.set("extent", extent);
  if (!is_table) return summary;
  const std::vector<Index> chosen = Random(0).choose(tabular::max_examples, rows.rows());
  const Matrix values = rows.read_exactly(chosen);
  const Matrix codes =
      parts.codes.rows() > 0 ? Matrix(parts.codes(chosen, Eigen::all)) : space.encode(rows.select(chosen)).values;
  const Matrix squares = (values - space.decode_exactly(nan_to(0, codes))).cwiseAbs2();
  summary.set("errors", Matrix(squares.array().isFinite().select(squares, 0).colwise().mean()));
  tabular::Sample sample{schema_of_table(space)};
  sample.examples = sample.schema.cells_of(values);
  sample.profile_columns(extent, Matrix(sample.examples));
  tabular::summarize(sample, summary);
  return summary;
}

}  // namespace geodesica::latent
