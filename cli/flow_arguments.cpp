#include "cli/flow_arguments.h"

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/io/schema_files.h"

namespace geodesica::cli {

FlowArguments::FlowArguments(Arguments& arguments) {
  arguments.required("flow", folder_, "A folder from 'geodesica flow fit'");
  arguments.optional("--given", given_, "The observation, or one for each point");
}

const Flow& FlowArguments::flow() { return flow_ ? *flow_ : flow_.emplace(Flow::load(folder_)); }

Matrix FlowArguments::given() { return read_observations(flow(), given_); }

Matrix FlowArguments::read_observations(const Flow& flow, const std::string& file) {
  if (file.empty()) return {};
  const Matrix observations = read_predictions(flow, file);
  const std::string doubt = with_place(file, [&] { return flow.doubt(observations); });
  if (!doubt.empty()) fmt::print(stderr, "{}: {}\n", file, doubt);
  return observations;
}

Matrix FlowArguments::read_predictions(const Flow& flow, const std::string& file) {
  const io::Dataset rows = read_simulations(file, {.expected = flow.given_schema()}).rows;
  Shape shape = rows.row_shape();
  shape.insert(shape.begin(), rows.rows());
  return with_place(file, [&] { return flow.observations(to_array(rows.read_exactly(), shape)); });
}

void FlowArguments::write(const std::string& file, const Matrix& rows) {
  Shape shape = flow().shape();
  shape.insert(shape.begin(), rows.rows());
  io::write_cells(file, to_array(rows, shape), flow().schema());
}

Matrix FlowArguments::read_flat_rows(const std::string& file, Index size, const io::Schema& expected) {
  const io::Data data = io::read_data(file, {.columns = {.expected = expected, .as_cells = true}, .exact = true});
  print_notes(file, data.notes);
  Matrix rows = data.rows.read_exactly();
  if (rows.size() == size) rows.resize(1, size);
  require_points(rows, size, file);
  return rows;
}

io::Data read_simulations(const std::string& file, io::TableColumns columns) {
  columns.allows_missing = columns.as_cells = true;
  io::Data data = io::read_data(file, {.columns = std::move(columns), .exact = true});
  print_notes(file, data.notes);
  return data;
}

}  // namespace geodesica::cli
