#include "geodesica/core/points.h"
#include "geodesica/latent/own_cost.h"
#include "geodesica/latent/space_access.h"
#include "python/native/results.h"

namespace geodesica::python {
namespace {

using Forward = std::function<std::tuple<Vector, FloatMatrix>(Matrix, IndexMatrix, bool)>;
using Backward = std::function<Matrix(Vector, FloatMatrix)>;
/// From the plan, and each axis that is pooled with its weights, to the two passes and the rows of a batch.
using Linker = std::function<std::tuple<Forward, Backward, Index>(bool, Index, Matrix, bool,
                                                                  std::vector<std::pair<Index, Matrix>>)>;

latent::Connect connect_by(const Linker& link) {
  return [link](const ExternalPlan& plan, const std::optional<latent::Pooling>& pooling) -> ExternalDecoder {
    std::vector<std::pair<Index, Matrix>> weights;
    for (size_t k = 0; pooling && k < 2; ++k)
      weights.emplace_back(pooling->axes().at(k), pooling->weights(pooling->axes().at(k)));
    const auto [forward, backward, batch] =
        link(plan.measures_steps, plan.projected_outputs, plan.projection, plan.uses_std, weights);
    const auto pass = [forward](const Matrix& points, const IndexMatrix& links, bool keeps) {
      auto [steps, features] = forward(points, links, keeps);
      return ExternalDecoder::Pass{std::move(steps), std::move(features)};
    };
    return {pass, backward, batch};
  };
}

Space called_space(const SpaceParts& parts, Index dim, const Shape& output, bool has_std, const Linker& link) {
  return SpaceAccess::of(parts, std::make_shared<latent::CallbackDecoder>(dim, output, has_std, connect_by(link)));
}

AmbientMetric with_own_cost(const AmbientMetric& metric,
                            const std::function<std::pair<Vector, FloatMatrix>(FloatMatrix, bool)>& at,
                            bool has_gradients, bool is_guarded, const Linker& beside) {
  return metric.with_own_cost(
      std::make_shared<OwnCost>(OwnCost{at, has_gradients, is_guarded, beside ? connect_by(beside) : nullptr}));
}

}  // namespace

void bind_external(nb::module_& module) {
  module.def("called_space", called_space);
  module.def("save_called", SpaceAccess::save_called);
  module.def("load_called", [](const io::Path& folder, const Space& called) {
    return SpaceAccess::load_called(folder, SpaceAccess::callback(called));
  });
  module.def(
      "with_callback_of",
      [](const Space& exported, const Space& called) {
        return SpaceAccess::of(exported.parts(), SpaceAccess::callback(called));
      },
      Unlocked());
  module.def("with_own_cost", with_own_cost, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("latent_scale", latent_scale);
  module.attr("likelihoods") = likelihood_names();
}

}  // namespace geodesica::python
