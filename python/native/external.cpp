#include "geodesica/latent/external.h"

#include "geodesica/core/error.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/io/data_file.h"
#include "python/native/bindings.h"

namespace geodesica::python {
namespace {

using Forward = std::function<std::tuple<Vector, FloatMatrix>(Matrix, IndexMatrix, bool)>;
using Backward = std::function<Matrix(Vector, FloatMatrix)>;
using Connect = std::function<std::tuple<Forward, Backward>(bool, Index, Matrix, bool)>;

std::shared_ptr<const Manifold> external_manifold(const Matrix& codes, const Shape& output, bool has_std,
                                                  const RowVector& scale, Index batch, const AmbientMetric& metric,
                                                  const Connect& connect, double tether) {
  const auto decoder = [&](const ExternalPlan& plan) -> ExternalDecoder {
    const auto [forward, backward] =
        connect(plan.measures_steps, plan.projected_outputs, plan.projection, plan.uses_std);
    const auto pass = [forward](const Matrix& points, const IndexMatrix& links, bool keeps) {
      auto [steps, features] = forward(points, links, keeps);
      return ExternalDecoder::Pass{std::move(steps), std::move(features)};
    };
    return {pass, backward, batch};
  };
  return std::make_shared<MetricManifold>(external_metric({scale.size(), output, has_std, scale}, metric, decoder),
                                          codes, tether);
}

AmbientMetric fit_metric(const io::Settings& recipe, const Matrix& codes, const Shape& output, const io::Data& data,
                         const std::function<FloatMatrix(Matrix)>& decode, std::uint64_t seed) {
  return AmbientMetric::fit(recipe,
                            {output, codes.cols(), data.rows, data.labels, codes.rows(),
                             [&](const std::vector<Index>& rows) { return decode(codes(rows, Eigen::all)); }},
                            seed);
}

}  // namespace

void bind_external(nb::module_& module) {
  module.def("external_manifold", external_manifold, Unlocked());
  module.def("fit_external_metric", fit_metric, Interruptible());
}

}  // namespace geodesica::python
