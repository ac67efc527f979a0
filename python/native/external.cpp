#include "geodesica/latent/external.h"

#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/core/spelling.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/io/data_file.h"
#include "geodesica/latent/adapt.h"
#include "geodesica/latent/forbidden_region.h"
#include "geodesica/latent/space_access.h"
#include "geodesica/latent/steered_manifold.h"
#include "geodesica/latent/steering_effect.h"
#include "python/native/results.h"

namespace geodesica::python {
namespace {

using Forward = std::function<std::tuple<Vector, FloatMatrix>(Matrix, IndexMatrix, bool)>;
using Backward = std::function<Matrix(Vector, FloatMatrix)>;
using Connect = std::function<std::tuple<Forward, Backward>(bool, bool, Index, Matrix, bool)>;

/// The first argument of `connect` says whether the user's cost is left out.
std::shared_ptr<const Manifold> external_manifold(const Matrix& codes, const Shape& output, bool has_std,
                                                  const RowVector& scale, Index batch, const AmbientMetric& metric,
                                                  const Connect& connect, bool has_cost, double tether,
                                                  const std::string& likelihood, const RowVector& dispersion) {
  const auto kind = static_cast<Likelihood>(find_name(likelihood, likelihood_names(), "likelihood"));
  const auto pull_back = [=](const AmbientMetric& ambient, bool mean_only) {
    const auto decoder = [&](const ExternalPlan& plan) -> ExternalDecoder {
      const auto [forward, backward] =
          connect(mean_only, plan.measures_steps, plan.projected_outputs, plan.projection, plan.uses_std);
      const auto pass = [forward](const Matrix& points, const IndexMatrix& links, bool keeps) {
        auto [steps, features] = forward(points, links, keeps);
        return ExternalDecoder::Pass{std::move(steps), std::move(features)};
      };
      return {pass, backward, batch};
    };
    return external_metric({scale.size(), output, has_std && !mean_only, scale, kind, dispersion}, ambient, decoder);
  };
  return latent::steered_manifold({output, has_std, pull_back, has_cost}, metric, codes, tether);
}

/// `is_infinite` is None, or marks the points that no path may enter.
std::shared_ptr<const Manifold> scaled_manifold(const std::shared_ptr<const Manifold>& manifold, const Matrix& codes,
                                                const std::function<std::pair<Vector, Matrix>(Matrix, bool)>& factors,
                                                const std::function<Vector(Matrix)>& is_infinite,
                                                const RowVector& scale) {
  const auto& own = dynamic_cast<const MetricManifold&>(*manifold);
  std::shared_ptr<const Metric> unscaled(manifold, &own.metric());
  std::shared_ptr<const Metric> metric = scaled_metric(unscaled, mean_of_ends(factors));
  MetricHints hints = own.hints();
  if (!hints.outputs) hints.outputs = [unscaled] { return unscaled; };
  hints.is_steered = true;
  hints.wishes = nullptr;
  if (is_infinite) {
    const latent::ForbiddenRegion region{is_infinite, scale};
    metric = scaled_metric(metric, region.barrier());
    hints.has_narrow_costs = true;
    hints.keep_outs = [region, others = hints.keep_outs ? hints.keep_outs : hints.outputs] {
      return scaled_metric(others(), region.test());
    };
  }
  return std::make_shared<MetricManifold>(metric, codes, own.tether(), hints);
}

/// Whether it is negligible, and a sentence; that is empty if there is nothing to say. `points` has a path a row.
std::pair<bool, std::string> describe_steering(const Manifold& plain, const Manifold& steered, const Matrix& points,
                                               const Matrix& steps) {
  const std::optional<SteeringEffect> effect = steering_effect(plain, steered, packed_paths(points, steps));
  return {effect && effect->is_negligible(), effect ? effect->text() : ""};
}

AmbientMetric fit_metric(const io::Settings& recipe, const Matrix& codes, const Shape& output, const io::Data& data,
                         const std::function<FloatMatrix(Matrix)>& decode, const std::function<FloatMatrix()>& noise,
                         std::uint64_t seed) {
  Examples examples{output,       codes.cols(),
                    data.rows,    data.labels,
                    codes.rows(), [&](const std::vector<Index>& rows) { return decode(codes(rows, Eigen::all)); }};
  const Lazy<latent::OutputRange> range;
  const auto measure_range = [&] {
    const Index count = std::clamp<Index>((Index{1} << 20) / element_count(output), 16, 2048);
    const Matrix points = codes.rows() > 0 ? spread_rows(codes, count) : Random(0).normals(count, codes.cols());
    return std::make_unique<latent::OutputRange>(
        latent::range_of(nan_to(0, decode(points).cast<double>().eval()).cast<float>()));
  };
  examples.adapt = [&](io::Data& own) { return latent::adapt(own, output, range.get(measure_range)); };
  examples.noise = noise;
  return AmbientMetric::fit(recipe, examples, seed);
}

}  // namespace

void bind_external(nb::module_& module) {
  module.def("external_manifold", external_manifold, Unlocked());
  module.def("scaled_manifold", scaled_manifold, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("describe_steering", describe_steering, Interruptible());
  module.def("pull", SpaceAccess::pull, Interruptible());
  module.attr("likelihoods") = likelihood_names();
  module.def("fit_external_metric", fit_metric, Interruptible());
}

}  // namespace geodesica::python
