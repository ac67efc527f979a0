#include "geodesica/stats/score.h"

#include "cli/commands.h"
#include "geodesica/io/dataset.h"

namespace geodesica::cli {

Results run_score(Arguments& arguments) {
  std::string real;
  std::string samples;
  Index rank = 10;
  arguments.required("real", real, "The real data");
  arguments.required("samples", samples, "Generated data, as 'geodesica decode' writes it");
  arguments.optional("-k,--neighbors", rank, "Each point's ball reaches to this neighbour");
  arguments.parse("data.npy generated.npy");
  const auto read = [](const std::string& file) -> Matrix {
    const io::Dataset data = io::Dataset::open(file);
    return data.read(0, data.rows()).cast<double>();
  };
  const Score score = precision_recall(read(real), read(samples), rank);
  Results results({"precision", "recall"});
  results.add({score.precision, score.recall});
  return results;
}

}  // namespace geodesica::cli
