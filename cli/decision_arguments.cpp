#include "cli/decision_arguments.h"

#include "geodesica/core/error.h"
#include "geodesica/counterfactual/ask.h"
#include "geodesica/io/archive.h"
#include "geodesica/io/file.h"
#include "geodesica/latent/adapt.h"

namespace geodesica::cli {

DecisionArguments::DecisionArguments(Arguments& arguments) : data_(arguments) {
  arguments.required("rows", file_, "A table, an array, or a folder of pictures");
  arguments.required("--classifier", classifier_, "An ONNX model, or a folder from 'geodesica classifier fit'");
  arguments.required("--target", target_, "The class: its name, or for ONNX also its number from 0");
}

Matrix DecisionArguments::read(const Space& space) {
  const bool is_array = io::extension(file_) == ".npy" || file_.find(".npz") != std::string::npos;
  if (holds_table(space) && !is_array) {
    io::TableColumns wanted = data_.columns();
    wanted.expected = counterfactual::schema_of_table(space);
    table = with_place(file_, [&] { return io::parse_cells(io::read_inflated(file_), wanted); });
    print_notes(file_, table->table.remarks.notes(fmt::format("{} rows", table->cells.rows())));
    return table->cells;
  }
  if (holds_table(space) && space.parts().schema.has_categories())
    throw InputError("{}: an array has no categories; give a table with the data's header", file_);
  io::Data data = data_.read(file_, space.parts().schema, true);
  print_notes(file_, with_place(file_, [&] { return latent::adapt(data, space); }));
  return data.rows.read_exactly();
}

}  // namespace geodesica::cli
