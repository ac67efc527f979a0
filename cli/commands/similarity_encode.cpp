#include "cli/commands.h"
#include "cli/data.h"
#include "cli/progress_bar.h"
#include "geodesica/core/error.h"
#include "geodesica/explain/similarity.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_similarity_encode(Arguments& arguments) {
  std::string folder;
  std::string file;
  std::string output;
  arguments.required("model", folder, "A folder from 'geodesica similarity fit'");
  arguments.required("data", file, "Rows like those that it was trained on");
  arguments.required_output("-o,--output", output, "Where to write the codes, (n, d)");
  DataArguments data_arguments(arguments);
  arguments.parse("similarity images.npy -o codes.npy");

  io::require_array_output(output);
  const Similarity similarity = Similarity::load(folder);
  const io::Data data = data_arguments.read(file, similarity.schema());
  ProgressBar bar("rows");
  const Matrix codes = with_place(file, [&] { return similarity.encode(data.rows, bar.callback()); });
  io::write_array(output, codes);
  Results results({"rows", "space"});
  results.check_finite(codes);
  results.add({data.rows.rows(), similarity.space()});
  return results;
}

}  // namespace geodesica::cli
