#include "geodesica/io/centering.h"

#include "geodesica/core/indices.h"
#include "geodesica/io/data_kind.h"

namespace geodesica::io {

double origin_of(const Vector& column) {
  const auto known = column.array().isFinite();
  const auto count = static_cast<double>(known.count());
  const double mean = known.select(column, 0).sum() / count;
  const double spread = std::sqrt(known.select(column.array() - mean, 0).square().sum() / count);
  // At 1,000 spreads, float32 rounds by 0.006% of one. A constant keeps all its whole digits up to 2^24.
  const bool varies = known.select(column, HUGE_VAL).minCoeff() < known.select(column, -HUGE_VAL).maxCoeff();
  return std::abs(mean) > (varies ? 1000 * spread : 0x1p24) ? mean : 0;
}

Dataset centered(const Dataset& rows, const Schema& schema) {
  if (schema.origin.size() == 0 || schema.origin.size() != rows.row_size()) return rows;
  FloatArray array{rows.row_shape(), std::vector<float>(rows.rows() * rows.row_size())};
  array.shape.insert(array.shape.begin(), rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    Eigen::RowVectorXf::Map(&array.values[i * rows.row_size()], rows.row_size()) =
        (rows.read_exactly(std::span(&i, 1)) - schema.origin).cast<float>();
  }
  return Dataset(std::move(array));
}

Data centered(Data data) {
  const Dataset& rows = data.rows;
  data.schema.origin = {};
  if (rows.rows() == 0 || rows.pattern() != nullptr || rows.type().bytes < 4 ||
      are_pictures(rows.row_shape(), [&] { return rows; })) {
    return data;
  }
  const Matrix some = rows.read_exactly(
      thin_out(index_range(0, rows.rows()), std::clamp<Index>((Index{1} << 22) / rows.row_size(), 16, 4096)));
  RowVector origin(some.cols());
  for (Index j = 0; j < origin.size(); ++j) origin[j] = origin_of(some.col(j));
  if (origin.isZero(0)) return data;
  if (data.schema.columns.empty()) data.schema.columns.resize(origin.size());
  data.schema.origin = origin;
  data.rows = centered(rows, data.schema);
  return data;
}

}  // namespace geodesica::io
