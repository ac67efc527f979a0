#include <nanobind/stl/optional.h>

#include "geodesica/stats/density.h"
#include "geodesica/stats/distances.h"
#include "geodesica/stats/gaussians.h"
#include "geodesica/stats/land.h"
#include "geodesica/stats/mean.h"
#include "geodesica/stats/mixture.h"
#include "geodesica/stats/sampling.h"
#include "geodesica/stats/score.h"
#include "geodesica/workflows/mixtures.h"
#include "python/native/results.h"

namespace geodesica::python {
namespace {

using LandTuple = std::tuple<RowVector, Matrix, double, double, double, int>;

auto unpack(const Mean& mean) {
  return std::tuple(mean.point, mean.variance, mean.error, static_cast<int>(mean.status));
}

auto unpack(const Clustering& found) {
  return std::tuple(found.centers, found.members, python::unpack(found.distances), codes_of(found.status),
                    found.medoids);
}

LandTuple unpack(const Land& land) {
  return {land.center, land.covariance, land.log_normalizer, land.error, land.weight, static_cast<int>(land.status)};
}

Land pack(const LandTuple& parts) {
  const auto& [center, covariance, log_normalizer, error, weight, status] = parts;
  return {center, covariance, log_normalizer, error, weight, static_cast<Status>(status)};
}

std::vector<LandTuple> unpack(const std::vector<Land>& mixture) {
  std::vector<LandTuple> parts;
  for (const Land& land : mixture) parts.push_back(unpack(land));
  return parts;
}

std::vector<Land> pack(const std::vector<LandTuple>& parts) {
  std::vector<Land> mixture;
  for (const LandTuple& land : parts) mixture.push_back(pack(land));
  return mixture;
}

void bind_distances(nb::module_& module) {
  nb::class_<Distances>(module, "Distances")
      .def_rw("values", &Distances::values)
      .def_ro("errors", &Distances::errors)
      .def_ro("sampled_errors", &Distances::sampled_errors)
      .def(
          "status", [](const Distances& all) { return view_of(all.status); }, nb::rv_policy::reference_internal)
      .def("is_cut_short", &Distances::is_cut_short)
      .def("save", &Distances::save)
      .def_static("require_output", &Distances::require_output)
      .def_static("load", &Distances::load);
  module.def(
      "distances",
      [](M m, X a, X b, O options, bool fast, Index shard, Index shards, const std::string& checkpoint) {
        const DistanceOptions chosen{options, fast, shard, shards, checkpoint};
        return b.rows() > 0 ? distances(m, a, b, chosen) : distances(m, a, chosen);
      },
      Unlocked());
  module.def("merge_shards", nb::overload_cast<Index, const std::function<Distances(Index)>&>(merge_shards));
  module.def("merge_folders", nb::overload_cast<const std::vector<io::Path>&>(merge_shards), Unlocked());
}

void bind_mixtures(nb::module_& module) {
  module.def(
      "fit_mixture",
      [](M m, X points, Index count, bool is_flat, O options, std::uint64_t seed) {
        const MixtureFit fit = fit_mixture(m, points, {count, is_flat, false, {}, {options, seed}});
        return std::pair(unpack(fit.components), fit.notes);
      },
      Unlocked());
  module.def(
      "make_land",
      [](M m, const RowVector& center, X covariance, O options, std::uint64_t seed) {
        return unpack(make_land(m, center, covariance, {options, seed}));
      },
      Unlocked());
  module.def(
      "mixture_log_joint",
      [](M m, const std::vector<LandTuple>& parts, bool is_flat, X points, O options) {
        return python::unpack(stats::Mixture{m, pack(parts), is_flat}.log_joint(points, options));
      },
      Unlocked());
  module.def(
      "sample_mixture",
      [](M m, const std::vector<LandTuple>& parts, bool is_flat, Index component, Index count, O options,
         std::uint64_t seed) {
        return stats::Mixture{m, pack(parts), is_flat}.sample(component, count, {options, seed});
      },
      Unlocked());
}

}  // namespace

void bind_statistics(nb::module_& module) {
  bind_distances(module);
  bind_mixtures(module);
  module.def(
      "mean",
      [](M m, X points, const Vector& weights, O options) {
        return unpack(frechet_mean(m, points, {options, weights}));
      },
      Unlocked());
  module.def(
      "pga",
      [](M m, X points, Index count, const Vector& weights, O options) {
        const PrincipalGeodesics found = principal_geodesics(m, points, count, {options, weights});
        return std::tuple(unpack(found.mean), found.directions, found.variances, python::unpack(found.scores));
      },
      Unlocked());
  module.def(
      "kmeans",
      [](M m, X points, Index count, O options, std::uint64_t seed) {
        return unpack(kmeans(m, points, count, {options, seed}));
      },
      Unlocked());
  module.def(
      "kmedoids",
      [](M m, X points, Index count, O options, std::uint64_t seed) {
        return unpack(kmedoids(m, points, count, {options, seed}));
      },
      Unlocked());
  module.def(
      "density",
      [](M m, X queries, X points, std::optional<double> bandwidth, bool log, O options) {
        return python::unpack(estimate_density(m, queries, points, {options, bandwidth, log}).sums);
      },
      "manifold"_a, "queries"_a, "points"_a, "bandwidth"_a.none(), "log"_a, "options"_a, Unlocked());
  module.def("typical_bandwidth", typical_bandwidth, Interruptible());

  module.def(
      "sample_by_metric",
      [](M m, X codes, Index count, double radius, double log_scale, std::uint64_t seed, const Progress& show) {
        const Samples s = sample_by_metric(m, codes, count, {radius, log_scale, seed, watched(show)});
        return std::tuple(s.points, s.radius, s.log_scale, s.acceptance, s.effective_size, static_cast<int>(s.status));
      },
      Unlocked());
  module.def(
      "precision_recall",
      [](X real, X samples, Index rank) {
        const Score score = precision_recall(real, samples, rank);
        return std::tuple(score.precision, score.recall);
      },
      Unlocked());
}

}  // namespace geodesica::python
