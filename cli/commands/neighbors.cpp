#include "cli/commands.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/solver.h"
#include "geodesica/core/error.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/sparse.h"

namespace geodesica::cli {

Results run_neighbors(Arguments& arguments) {
  Geometry geometry(arguments);
  Solver solver(arguments, geometry, "pairs");
  std::string file;
  std::string output;
  std::string distances;
  std::string sparse;
  Index count = 10;
  arguments.optional("points", file, "Points, (n, d); by default the codes");
  arguments.optional("-k,--count", count, "Neighbours for each point, without itself");
  arguments.output("-o,--output", output, "Where to write their indices, (n, k)");
  arguments.output("--distances", distances, "Where to write their distances, (n, k)");
  arguments.output("--graph", sparse, "A sparse matrix of distances to write, for scipy.io.mmread: NAME.mtx");
  arguments.parse("space -k 15 --graph neighbors.mtx");
  require_outputs({output, distances});
  if (!sparse.empty()) io::require_sparse_output(sparse);

  const NeighborGraph graph = geometry.manifold().neighbors(geometry.points_or_codes(file), count, solver.options());
  const Index n = graph.indices.rows();
  if (!output.empty()) io::write_array<Index>(output, {n, count}, std::span(graph.indices.data(), n * count));
  if (!distances.empty()) io::write_array(distances, graph.distances);
  if (!sparse.empty()) io::write_sparse(sparse, graph.indices, graph.distances);
  Results results({"point", "neighbor", "distance", "error", "status"});
  for (Index i = 0; i < n; ++i) {
    for (Index k = 0; k < count; ++k)
      results.add({i, graph.indices(i, k), graph.distances(i, k), graph.errors(i, k), graph.status[i * count + k]});
  }
  return results;
}

}  // namespace geodesica::cli
