#include "geodesica/latent/external_form.h"

#include "geodesica/ambient/ambient_form.h"
#include "geodesica/latent/embed.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::latent {
namespace {

using ambient::AmbientForm;
using net::Value;

/// The whole energy of a link, from outputs that are all among the features.
net::Graph whole_energy(const Shape& shape, Index outputs, const AmbientForm& form, const SpaceParts& parts = {}) {
  const Index size = element_count(shape);
  net::Graph unpack{{net::input({outputs * size})}};
  for (Index i = 0; i < outputs; ++i)
    unpack.outputs.push_back(net::reshape(net::slice(unpack.inputs[0], 0, i * size, size), shape));
  const Embedding embedding = embed({unpack}, parts, form);
  const net::Values ends{net::input({outputs * size}), net::input({outputs * size})};
  const net::Values from = net::call(embedding.map, {ends[0]});
  const net::Values to = net::call(embedding.map, {ends[1]});
  net::Values arguments(2 * from.size());
  Value squares;
  for (size_t k = 0; k < from.size(); ++k) {
    arguments[k] = (from[k] + to[k]) * net::scalar(0.5);
    arguments[from.size() + k] = to[k] - from[k];
    net::accumulate(squares, net::squared_norm(to[k] - from[k]));
  }
  return {ends,
          embedding.form ? net::call(embedding.chord.value_or(*embedding.form), arguments) : net::Values{squares}};
}

/// For terms that only scale the Euclidean metric, and look along a few axes to do so.
ExternalForm scaled_steps(const AmbientForm& form, const Matrix& views, bool uses_std) {
  const net::Values ends{net::input({views.rows()}), net::input({views.rows()})};
  const Value scale = (form.scale_along_views(ends[0]) + form.scale_along_views(ends[1])) * net::scalar(0.5);
  return {{true, 1, views, uses_std}, net::Graph{ends, {scale}}};
}

}  // namespace

ExternalForm split_metric(const ExternalShape& shape, const AmbientMetric& metric) {
  using ambient::Noise;
  AmbientForm form(metric, element_count(shape.output));
  const bool uses_std = shape.has_std && form.noise != Noise::none;
  const Index outputs = uses_std ? 2 : 1;
  const bool sees_outputs =
      form.sees_points() || (shape.likelihood != Likelihood::gaussian && form.noise != Noise::none);
  if (!sees_outputs && (!uses_std || form.noise == Noise::relaxed)) {
    if (const Matrix projection = form.projection(); form.projects()) {
      return {{false, outputs, projection, uses_std},
              whole_energy({projection.rows()}, outputs, std::move(form).after_projection())};
    }
    if (!form.has_terms()) return {{true, 0, {}, uses_std}};
    if (const Matrix views = form.views(); views.size() > 0) return scaled_steps(form, views, uses_std);
  }
  const SpaceParts parts{.likelihood = shape.likelihood, .dispersion = shape.dispersion};
  return {{false, outputs, {}, uses_std}, whole_energy(shape.output, outputs, form, parts)};
}

}  // namespace geodesica::latent
