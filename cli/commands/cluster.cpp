#include "cli/commands.h"
#include "cli/data.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/solver.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/io/array_file.h"
#include "geodesica/stats/mixture.h"
#include "geodesica/workflows/mixtures.h"

namespace geodesica::cli {
namespace {

struct Outputs {
  std::string members;
  std::string centers;
  std::string covariances;
  std::string samples;
  std::string held_out;
  Index count = 100;

  void write(const std::vector<Index>& clusters, const Matrix& middles) const {
    if (!members.empty()) io::write_array<Index>(members, {std::ssize(clusters)}, clusters);
    if (!centers.empty()) io::write_array(centers, middles);
  }
};

Results report(const MixtureFit& fit, const MixtureOptions& options, const Manifold& manifold, const Outputs& outputs) {
  print_notes("", fit.notes);
  const stats::Mixture mixture{manifold, fit.components, options.is_flat};
  const Index count = std::ssize(fit.components);
  const Index dim = manifold.dim();
  Matrix centers(count, manifold.coordinates());
  Matrix covariances(0, dim);
  Matrix samples(0, centers.cols());
  Results results({"cluster", "points", "weight", "log_likelihood", "held_out", "status"});
  for (Index k = 0; const Land& part : fit.components) {
    centers.row(k) = part.center;
    covariances = stack_rows(covariances, part.covariance);
    if (!outputs.samples.empty()) samples = stack_rows(samples, mixture.sample(k, outputs.count, options.cluster));
    results.add({k, std::ranges::count(fit.members, k), part.weight, fit.log_likelihood, fit.held_out,
                 std::max(part.status, Watchdog::expired() ? Status::time_limit : Status::converged)});
    ++k;
  }
  outputs.write(fit.members, centers);
  if (!outputs.covariances.empty()) io::write_array(outputs.covariances, to_array(covariances, {count, dim, dim}));
  if (!outputs.samples.empty())
    io::write_array(outputs.samples, to_array(samples, {count, outputs.count, centers.cols()}));
  return results;
}

Results report(const Clustering& found, const Outputs& outputs) {
  outputs.write(found.members, found.centers);
  Results results({"cluster", "points", "variance", "medoid", "status"});
  for (Index k = 0; k < found.centers.rows(); ++k) {
    std::vector<Index> own = index_range(0, std::ssize(found.members));
    std::erase_if(own, [&](Index i) { return found.members[i] != k; });
    const Status status = std::max(found.status[k], worst_path(found.distances.status, found.members, k));
    const double variance = own.empty() ? std::nan("") : found.distances.values(own).cwiseAbs2().mean();
    results.add({k, std::ssize(own), variance, found.medoids.empty() ? Results::Cell("") : found.medoids[k], status});
  }
  return results;
}

}  // namespace

Results run_cluster(Arguments& arguments) {
  Geometry geometry(arguments);
  Solver solver(arguments, geometry, "paths");
  std::string file;
  std::string method = "kmeans";
  Index count = 0;
  Outputs outputs;
  arguments.optional("points", file, "Points, (n, d); by default the codes");
  arguments.required("-k,--clusters", count, "How many");
  arguments.choice("--method", method, {"kmeans", "kmedoids", "land", "gmm"},
                   "A gmm ignores the metric, and is there to compare with");
  arguments.output("-o,--output", outputs.members, "Where to write each point's cluster, (n)");
  arguments.output("--centers", outputs.centers, "Where to write the centres, (k, d)");
  arguments.output("--covariances", outputs.covariances, "For a mixture: where to write them, (k, d, d)");
  arguments.output("--samples", outputs.samples,
                   "For a mixture: where to write draws from each component, (k, count, d)");
  arguments.optional("--count", outputs.count, "Draws from each component");
  arguments.optional("--held-out", outputs.held_out,
                     "For a mixture: other points whose mean log likelihood is printed");
  arguments.parse("space -k 3 --method land -o clusters.npy");
  require_outputs({outputs.members, outputs.centers, outputs.covariances, outputs.samples});
  if (outputs.count < 1 || outputs.count > 1'000'000)
    throw InputError("--count is {}; choose from 1 to 1000000", outputs.count);
  const Matrix points = geometry.points_or_codes(file);
  const Manifold& manifold = geometry.manifold();
  const ClusterOptions options{solver.options(), geometry.seed()};
  if (method == "land" || method == "gmm") {
    const Matrix others = outputs.held_out.empty() ? Matrix() : geometry.points(outputs.held_out);
    const MixtureOptions wanted{count, method == "gmm", true, others, options};
    return report(fit_mixture(manifold, points, wanted), wanted, manifold, outputs);
  }
  if (!(outputs.covariances + outputs.samples + outputs.held_out).empty())
    throw InputError("{} gives no distribution; use --method land or gmm", method);
  return report((method == "kmeans" ? kmeans : kmedoids)(manifold, points, count, options), outputs);
}

}  // namespace geodesica::cli
