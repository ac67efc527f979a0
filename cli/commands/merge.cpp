#include "cli/commands.h"
#include "cli/distance_output.h"
#include "geodesica/io/array_file.h"

namespace geodesica::cli {

Results run_merge(Arguments& arguments) {
  std::vector<std::string> shards;
  std::string output;
  arguments.optional("shards", shards, "The folders from 'geodesica distances --shard'");
  arguments.required_output("-o,--output", output, "Where to write the matrix");
  arguments.parse("part1 part2 part3 -o distances.npy");
  io::require_array_output(output);
  const Distances whole = merge_shards(std::vector<io::Path>(shards.begin(), shards.end()));
  io::write_array(output, whole.values);
  return describe(whole);
}

}  // namespace geodesica::cli
