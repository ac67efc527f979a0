#include "geodesica/latent/space_metric.h"

#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/random.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/latent/embed.h"
#include "geodesica/latent/pull_back.h"
#include "geodesica/latent/rescaled_metric.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/operators.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica::latent {
namespace {

using ambient::Units;
using net::Arithmetic;
using net::Value;

/// Subtracts a constant from the constant that was last added to a value, so that a large offset cancels before it can
/// round the value.
Value cancel_offset(const Value& /*old*/, const Value& value) {
  if (net::arithmetic_of(value) != Arithmetic::subtract || !value->inputs[1]->constant) return value;
  const Value source = net::viewed(value->inputs[0]);
  if (source->size != value->size || value->inputs[1]->size != value->size) return value;
  const Value offset = net::reshape(value->inputs[1], source->shape);
  net::Values inputs = source->inputs;
  if (net::is_layer(source) && inputs[2]->size == source->size) {
    inputs[2] = inputs[2] - net::reshape(offset, inputs[2]->shape);
    return net::reshape(net::make_node(source->op, inputs, source->shape), value->shape);
  }
  if (net::arithmetic_of(source) != Arithmetic::add || !(inputs[0]->constant || inputs[1]->constant)) return value;
  if (inputs[0]->constant) std::swap(inputs[0], inputs[1]);
  return net::reshape(inputs[0] + (inputs[1] - offset), value->shape);
}

Units output_units(const net::Graph& decoder, const Matrix& codes) {
  const FloatMatrix probes =
      (codes.rows() > 1 ? spread_rows(codes, 3) : Random(0).normals(3, decoder.inputs[0]->size)).cast<float>();
  Units units;
  in_time([&] {
    const FloatArray means = net::evaluate({decoder.inputs, {decoder.outputs[0]}}, {probes.data()}, probes.rows())[0];
    units = Units::of(as_rows(means).cast<double>());
  });
  return units;
}

/// The same decoder between other units.
net::Graph converted(const net::Graph& decoder, const Value& input, double latent_unit, const Units& data) {
  net::Values outputs = net::call(decoder, {input * net::scalar(latent_unit)});
  if (data.origin.size() > 0) {
    outputs[0] = outputs[0] - net::as_constant(data.origin, outputs[0]->shape);
    outputs = net::rewrite(outputs, cancel_offset);
  }
  for (Value& output : outputs) output = output * net::scalar(1 / data.unit);
  return {{input}, outputs};
}

}  // namespace

bool is_identity(const std::vector<net::Graph>& decoders) {
  return decoders.size() == 1 && decoders[0].outputs.size() == 1 &&
         net::viewed(decoders[0].outputs[0]) == decoders[0].inputs[0];
}

std::shared_ptr<const Metric> space_metric(std::vector<net::Graph> decoders, const SpaceParts& parts,
                                           const AmbientMetric& metric, const std::shared_ptr<const Backend>& backend) {
  const Value input = decoders[0].inputs[0];
  // Other likelihoods fix the units of the outputs, and curved latents those of the codes.
  const bool free_outputs = parts.likelihood == Likelihood::gaussian;
  const bool free_codes = free_outputs && parts.latent == Latent::flat && !parts.process;
  Units latent = free_codes ? Units::of(spread_rows(parts.codes, 64)) : Units();
  Units data = latent;
  if (!is_identity(decoders)) {
    latent.origin = {};  // The decoder itself takes float32.
    data = free_outputs && !parts.schema.has_categories() ? output_units(decoders[0], parts.codes) : Units();
    if (parts.units.size() > 0) data.unit = 1;  // Those bring each value to a scale of 1.
    for (net::Graph& decoder : decoders) decoder = converted(decoder, input, latent.unit, data);
  }
  // Terms are fitted to the values themselves, which the decoder gives less their origin.
  if (const RowVector& origin = parts.schema.origin; origin.size() > 0)
    data.origin = data.origin.size() > 0 ? RowVector(data.origin + origin) : origin;
  ambient::AmbientForm form(metric, decoders[0].outputs[0]->size, parts.units);
  const double length = form.convert(data);
  Embedding embedding = embed(decoders, parts, form, data);
  if (parts.latent == Latent::sphere && parts.codes.rows() > 0) {
    const Watchdog::Scope unwatched;
    const Matrix tensors = PullBack(embedding, backend).tensors(spread_rows(parts.codes, 16));
    add_radius(embedding,
               3 * std::sqrt(median(tensors * Vector(Matrix::Identity(input->size, input->size).reshaped()))));
  }
  return rescaled(std::make_shared<PullBack>(std::move(embedding), backend), latent, length);
}

}  // namespace geodesica::latent
