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
  if (flow.given_size() == 0) throw InputError("{}: the flow was fitted without observations; leave out --given", file);
  Matrix observations = read_flat_rows(file, flow.given_size(), flow.given_schema());
  if (const Index far = (flow.novelty(observations).array() > 1).count(); far > 0) {
    fmt::print(stderr,
               "{}: {} of {} observation(s) lie far from all simulations, where the flow cannot be trusted; simulate "
               "more widely\n",
               file, far, observations.rows());
  }
  return observations;
}

void FlowArguments::write(const std::string& file, const Matrix& rows) {
  Shape shape = flow().shape();
  shape.insert(shape.begin(), rows.rows());
  io::write_rows(file, to_array(rows, shape), flow().schema());
}

Matrix FlowArguments::read_flat_rows(const std::string& file, Index size, const io::Schema& expected) {
  const io::Data data = io::read_data(file, {.columns = {.expected = expected}});
  print_notes(file, data.notes);
  Matrix rows = data.rows.read(0, data.rows.rows()).cast<double>();
  if (rows.size() == size) rows.resize(1, size);
  require_points(rows, size, file);
  return rows;
}

io::Data read_simulations(const std::string& file, io::TableColumns columns) {
  columns.allows_missing = true;
  io::Data data = io::read_data(file, {.columns = std::move(columns)});
  print_notes(file, data.notes);
  return data;
}

}  // namespace geodesica::cli
