#include "geodesica/latent/external_form.h"

#include "geodesica/ambient/ambient_form.h"
#include "geodesica/latent/embed.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::latent {
namespace {

using ambient::AmbientForm;
using net::Value;

/// From features that are some outputs, one after the other.
net::Graph unpacking(const Shape& shape, Index outputs) {
  const Index size = element_count(shape);
  net::Graph unpack{{net::input({outputs * size})}};
  for (Index i = 0; i < outputs; ++i)
    unpack.outputs.push_back(net::reshape(net::slice(unpack.inputs[0], 0, i * size, size), shape));
  return unpack;
}

/// From the mean and the code, to the mean and σ.
net::Graph unpacking(const ExternalShape& shape, const net::Graph& std) {
  const Index size = element_count(shape.output);
  const Value both = net::input({size + shape.dim});
  const Value mean = net::reshape(net::slice(both, 0, 0, size), shape.output);
  return {{both}, {mean, net::call(std, {net::slice(both, 0, size, shape.dim), mean})[0]}};
}

/// The whole energy of a link, from outputs that all follow from the features.
net::Graph whole_energy(const net::Graph& unpack, const AmbientForm& form, const SpaceParts& parts = {}) {
  const Embedding embedding = embed({unpack}, parts, form);
  const net::Values ends{net::input(unpack.inputs[0]->shape), net::input(unpack.inputs[0]->shape)};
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

ExternalForm split_metric(const ExternalShape& shape, const AmbientMetric& metric,
                          const std::optional<net::Graph>& std) {
  using ambient::Noise;
  AmbientForm form(metric, element_count(shape.output));
  if (std && form.noise != Noise::none)
    return {{false, 1, {}, false}, whole_energy(unpacking(shape, *std), form), true};
  const bool uses_std = shape.has_std && form.noise != Noise::none;
  const Index outputs = uses_std ? 2 : 1;
  const bool sees_outputs =
      form.sees_points() || (shape.likelihood != Likelihood::gaussian && form.noise != Noise::none);
  if (!sees_outputs && (!uses_std || form.noise == Noise::relaxed)) {
    if (const Matrix projection = form.projection(); form.projects()) {
      return {{false, outputs, projection, uses_std},
              whole_energy(unpacking({projection.rows()}, outputs), std::move(form).after_projection())};
    }
    if (!form.has_terms()) return {{true, 0, {}, uses_std}};
    if (const Matrix views = form.views(); views.size() > 0) return scaled_steps(form, views, uses_std);
  }
  const SpaceParts parts{.likelihood = shape.likelihood, .dispersion = shape.dispersion};
  return {{false, outputs, {}, uses_std}, whole_energy(unpacking(shape.output, outputs), form, parts)};
}

}  // namespace geodesica::latent
