#include "cli/commands.h"
#include "cli/geometry.h"
#include "cli/outputs.h"
#include "cli/solver.h"
#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/fitting/gmm.h"
#include "geodesica/io/array_file.h"
#include "geodesica/stats/gaussians.h"
#include "geodesica/stats/mixture.h"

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

using stats::Mixture;

Mixture gaussians(const Manifold& manifold, const Matrix& points, Index count, std::uint64_t seed) {
  const Watchdog::Scope unwatched;  // The fit decodes nothing.
  return {manifold, fit_gaussians(manifold, points, count, seed), true};
}

Mixture lands(const Manifold& manifold, const Matrix& points, Index count, ClusterOptions options) {
  // The rest of the time is for the points' likelihoods.
  options.solver.time_limit = std::max(0.75 * Watchdog::remaining(), 0.0);
  return {manifold, fit_lands(manifold, points, count, options), false};
}

/// Among the points of a cluster, and those that could not be placed.
Status worst_path(const std::vector<Status>& paths, const std::vector<Index>& members, Index cluster) {
  Status worst = Status::converged;
  for (size_t i = 0; i < members.size(); ++i) {
    if (members[i] == cluster || members[i] < 0) worst = std::max(worst, paths[i]);
  }
  return worst;
}

Results report(const Mixture& mixture, const Matrix& points, const Outputs& outputs, Geometry& geometry,
               const ClusterOptions& options) {
  const Index count = std::ssize(mixture.components);
  const Index dim = geometry.manifold().dim();
  const Rows joint = mixture.log_joint(points, options.solver);
  const Matrix& logs = joint.values;
  std::vector<Index> members(points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    const double best = nan_to(-HUGE_VAL, logs.row(i)).maxCoeff(&members[i]);
    if (best == -HUGE_VAL || joint.status[i] == Status::time_limit) members[i] = -1;
  }
  const Rows held_out = outputs.held_out.empty() ? Rows{Matrix::Constant(1, 1, std::nan("")), {}, {Status::converged}}
                                                 : mixture.log_joint(geometry.points(outputs.held_out), options.solver);

  Matrix centers(count, points.cols());
  Matrix covariances(0, dim);
  Matrix samples(0, points.cols());
  Results results({"cluster", "points", "weight", "log_likelihood", "held_out", "status"});
  for (Index k = 0; const Land& part : mixture.components) {
    if (part.weight == 0) fmt::print(stderr, "cluster {} has lost its points; ask for fewer\n", k);
    centers.row(k) = part.center;
    covariances = stack_rows(covariances, part.covariance);
    if (!outputs.samples.empty()) samples = stack_rows(samples, mixture.sample(k, outputs.count, options));
    results.add({k, std::ranges::count(members, k), part.weight, fitting::log_sum_exp(logs).mean(),
                 fitting::log_sum_exp(held_out.values).mean(),
                 std::max({part.status, worst_path(joint.status, members, k), std::ranges::max(held_out.status),
                           Watchdog::expired() ? Status::time_limit : Status::converged})});
    ++k;
  }
  outputs.write(members, centers);
  if (!outputs.covariances.empty()) io::write_array(outputs.covariances, to_array(covariances, {count, dim, dim}));
  if (!outputs.samples.empty())
    io::write_array(outputs.samples, to_array(samples, {count, outputs.count, points.cols()}));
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
  if (!outputs.held_out.empty()) static_cast<void>(geometry.points(outputs.held_out));
  if (method == "land") return report(lands(manifold, points, count, options), points, outputs, geometry, options);
  if (method == "gmm")
    return report(gaussians(manifold, points, count, options.seed), points, outputs, geometry, options);
  if (!(outputs.covariances + outputs.samples + outputs.held_out).empty())
    throw InputError("{} gives no distribution; use --method land or gmm", method);
  return report((method == "kmeans" ? kmeans : kmedoids)(manifold, points, count, options), outputs);
}

}  // namespace geodesica::cli
