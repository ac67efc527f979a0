#include "cli/commands.h"
#include "cli/concept_arguments.h"
#include "cli/outputs.h"
#include "cli/solver.h"
#include "geodesica/core/error.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_concept_move(Arguments& arguments) {
  Geometry geometry(arguments);
  const ConceptArguments examples(arguments);
  Solver solver(arguments, geometry, "points");
  std::string name;
  std::string file;
  std::string output;
  double amount = 1;
  Index frames = 1;
  bool straight = false;
  arguments.required("concept", name, "The label to move towards");
  arguments.required("points", file, "Latent points, (n, d)");
  arguments.required_output("-o,--output", output, "Where to write the moved points, (n · frames, d)");
  arguments.optional("--amount", amount, "1 is the way from the others' mean to the concept's; less than 0 moves away");
  arguments.optional("--frames", frames, "Equal steps to that amount");
  arguments.optional("--straight", straight, "Add the direction, and do not carry it parallel or follow a geodesic");
  arguments.parse("space smiling points.npy --amount 0.5 -o moved.npy");

  io::require_array_output(output);
  if (frames < 1 || frames > 1000) throw InputError("--frames is {}; choose from 1 to 1000", frames);
  const Matrix points = geometry.points(file);
  const Vector amounts = Vector::LinSpaced(frames + 1, 0, amount).tail(frames);
  const Vector unknown = Vector::Constant(points.rows() * frames, std::nan(""));
  Rows moved{unknown.replicate(1, points.cols()), unknown, std::vector(unknown.size(), Status::time_limit)};
  in_time([&] {
    moved = move_along(geometry.manifold(), examples.fit(geometry), name, points, amounts, straight, solver.options());
  });
  return write_rows(output, moved, "point");
}

}  // namespace geodesica::cli
