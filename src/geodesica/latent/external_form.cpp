#include "geodesica/latent/external_form.h"

#include "geodesica/ambient/ambient_form.h"
#include "geodesica/core/points.h"
#include "geodesica/latent/embed.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::latent {
namespace {

using io::Settings;
using net::Value;

/// The whole energy of a link, from outputs that are all among the features.
net::Graph whole_energy(const Shape& shape, Index outputs, const AmbientMetric& metric, const SpaceParts& parts = {}) {
  const Index size = element_count(shape);
  net::Graph unpack{{net::input({outputs * size})}};
  for (Index i = 0; i < outputs; ++i)
    unpack.outputs.push_back(net::reshape(net::slice(unpack.inputs[0], 0, i * size, size), shape));
  const Embedding embedding = embed({unpack}, parts, metric);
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
  return {ends, embedding.form ? net::call(*embedding.form, arguments) : net::Values{squares}};
}

/// For terms that only scale the Euclidean metric, and look at a few axes to do so.
ExternalForm scaled_steps(const Settings::List& terms, Index size, bool uses_std) {
  Matrix views(0, size);
  for (const Settings& term : terms) views = term.has("view") ? stack_rows(views, term.rows("view", size)) : views;
  const Index count = views.rows();
  Settings reduced{{"size", static_cast<double>(count)}};
  for (Index first = 0; Settings term : terms) {
    if (term.has("view")) {
      const Index rows = term.rows("view", size).rows();
      term.set("view", Matrix(Matrix::Identity(count, count).middleRows(std::exchange(first, first + rows), rows)));
    }
    reduced.append("term", term);
  }
  const ambient::AmbientForm form(AmbientMetric::of_fitted(reduced), count);
  const net::Values ends{net::input({count}), net::input({count})};
  return {
      {true, 1, views, uses_std},
      net::Graph{ends, {(form.at({ends[0], ends[0]}).scale + form.at({ends[1], ends[1]}).scale) * net::scalar(0.5)}}};
}

}  // namespace

ExternalForm split_metric(const ExternalShape& shape, const AmbientMetric& metric) {
  const Settings& fitted = metric.fitted();
  const Index size = element_count(shape.output);
  static_cast<void>(ambient::AmbientForm(metric, size));  // Refuses a metric for another size.
  const Settings::List terms = fitted.tables("term");
  const ambient::Noise noise = ambient::noise_rule(fitted);
  const bool uses_std = shape.has_std && noise != ambient::Noise::none;
  const Index outputs = uses_std ? 2 : 1;
  const auto any = [&](const char* key) {
    return std::ranges::any_of(terms, [&](const Settings& term) { return term.has(key); });
  };
  const bool sees_outputs = any("classifier") || any("network") || any("typical") ||
                            (shape.likelihood != Likelihood::gaussian && noise != ambient::Noise::none);
  if (!sees_outputs && (!uses_std || noise == ambient::Noise::relaxed)) {
    if (fitted.has("projection")) {
      const Matrix projection = fitted.rows("projection", size);
      const AmbientMetric reduced = AmbientMetric::of_fitted({{"term", terms}});
      return {{false, outputs, projection, uses_std}, whole_energy({projection.rows()}, outputs, reduced)};
    }
    if (terms.empty()) return {{true, 0, {}, uses_std}};
    if (any("view") && std::ranges::all_of(terms, [](const Settings& term) {
          return term.has("view") || term.text("kind") == "euclidean";
        })) {
      return scaled_steps(terms, size, uses_std);
    }
  }
  const SpaceParts parts{.likelihood = shape.likelihood, .dispersion = shape.dispersion};
  return {{false, outputs, {}, uses_std}, whole_energy(shape.output, outputs, metric, parts)};
}

}  // namespace geodesica::latent
