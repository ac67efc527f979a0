#include "geodesica/stats/mean.h"

#include "cli/commands.h"
#include "cli/data.h"
#include "cli/geometry.h"
#include "cli/points.h"
#include "cli/solver.h"
#include "geodesica/core/classes.h"
#include "geodesica/core/error.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_mean(Arguments& arguments) {
  Geometry geometry(arguments);
  Solver solver(arguments, geometry, "paths");
  std::string file;
  std::string output;
  std::string weight_file;
  std::string label_file;
  bool per_label = false;
  arguments.optional("points", file, "Points, (n, d); by default the codes");
  arguments.required_output("-o,--output", output, "Where to write the mean, (d), or the means, (labels, d)");
  arguments.optional("--weights", weight_file, "One weight for each point");
  arguments.optional("--labels", label_file, "One label for each point; each label gets its mean");
  arguments.optional("--per-label", per_label, "The same with the space's own codes and labels");
  arguments.parse("space points.npy -o mean.npy");
  io::require_array_output(output);
  const Matrix points = geometry.points_or_codes(file);
  const Vector weights =
      weight_file.empty() ? Vector(Vector::Ones(points.rows())) : read_weights(weight_file, points.rows());
  per_label = per_label || !label_file.empty();
  std::vector<std::string> labels(points.rows());
  if (per_label)
    labels = label_file.empty() ? geometry.space().parts().labels : read_label_file(label_file, points.rows());
  if (per_label && label_file.empty() && (labels.empty() || !file.empty()))
    throw InputError("--per-label: these points have no labels; give --labels");

  const std::vector<std::string> groups = Classes(labels).names;
  Matrix means(groups.size(), points.cols());
  Results results({"label", "points", "variance", "error", "status"});
  for (Index row = 0; const std::string& group : groups) {
    MeanOptions options{solver.options(), weights};
    for (Index i = 0; i < points.rows(); ++i) options.weights[i] *= labels[i] == group ? 1 : 0;
    const Mean mean = with_place(per_label ? "label " + group : "the mean",
                                 [&] { return frechet_mean(geometry.manifold(), points, options); });
    means.row(row++) = mean.point;
    results.add({group, std::ranges::count(labels, group), mean.variance, mean.error, mean.status});
  }
  io::write_array(output, to_array(means, per_label ? Shape() : Shape{points.cols()}));
  return results;
}

}  // namespace geodesica::cli
