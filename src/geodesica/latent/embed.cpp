#include "geodesica/latent/embed.h"

#include <algorithm>

#include "geodesica/ambient/ambient_form.h"
#include "geodesica/core/random.h"
#include "geodesica/latent/fisher_rao.h"
#include "geodesica/latent/process_kernels.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/operators.h"

namespace geodesica {
namespace {

using ambient::AmbientForm;
using ambient::Noise;
using net::Value;

/// Collects the values that are computed at nodes, and the form's inputs that stand for them.
class Builder {
 public:
  Builder(const AmbientForm& form, const ambient::Units& data) : form_(form), data_(data) {}

  Value middle(const Value& value) { return middles_[enlist(value)]; }
  Value step(const Value& value) { return steps_[enlist(value)]; }

  ambient::LocalTensor tensor_at(const Value& converted, const Value& projected) {
    // A classifier takes the data's own units.
    Value point = converted * net::scalar(data_.unit);
    if (data_.origin.size() > 0) point = point + net::as_constant(data_.origin, point->shape);
    const auto span = [&](const Value& value) {
      return spans_.emplace_back(net::input(value->shape), step(value)).first;
    };
    return form_.along({point, projected, net::flatten(converted)},
                       {[&](const Value& value) { return middle(value); }, span});
  }

  void add_maps(const ambient::LocalTensor& tensor, double share = 1) {
    for (const auto& [values, weight] : tensor.maps) add(net::squared_norm(step(values)) * weight * net::scalar(share));
  }
  void add(const ambient::LocalTensor& tensor, const Value& value, double weight = 1) {
    add(AmbientForm::squared_length(tensor, step(value)) * net::scalar(weight));
  }
  void add(const Value& energy) { net::accumulate(energy_, energy); }

  /// Adds Var[f(z′) − f(z)], summed over the outputs under the tensor.
  void add(const ambient::LocalTensor& tensor, const GaussianProcess& process, const Value& z) {
    const Value weight =
        form_.diagonal_length(tensor, net::as_constant(process.scales / data_.unit, {process.scales.size()}));
    const Value square = net::squared_norm(step(z * net::scalar(1 / process.length)));
    const Value known =
        net::squared_norm(step(net::dense(process_kernels(process, z), net::as_constant(process.factor))));
    const auto variance = [&](const Value& prior) { return weight * net::map(net::Function::relu, prior - known); };
    chord_ = energy_ + variance(net::map(net::Function::expm1, square * net::scalar(-0.5)) * net::scalar(-2));
    add(variance(square));
  }

  /// The energies are averaged over `members` decoders.
  Embedding finish(const net::Values& inputs, Index members, bool euclidean) const {
    const double weight = 1 / static_cast<double>(members);
    net::Graph map{inputs, outputs_};
    if (euclidean) {
      for (Value& output : map.outputs) output = net::beneath_views(output) * net::scalar(std::sqrt(weight));
      return {map};
    }
    net::Values both = middles_;
    both.insert(both.end(), steps_.begin(), steps_.end());
    const auto with_spans = [&](const Value& energy, bool whole) -> net::Graph {
      net::Graph open{both, {energy * net::scalar(weight)}};
      net::Values arguments = both;
      for (const auto& [span, step] : spans_) {
        open.inputs.push_back(span);
        arguments.push_back(whole ? step : net::filled(step->shape, 0));
      }
      return {both, net::call(open, arguments)};
    };
    if (!chord_ && spans_.empty()) return {map, with_spans(energy_, false)};
    return {map, with_spans(energy_, false), with_spans(chord_ ? chord_ : energy_, true)};
  }

 private:
  size_t enlist(const Value& value) {
    const size_t index = std::ranges::find(outputs_, value) - outputs_.begin();
    if (index == outputs_.size()) {
      outputs_.push_back(value);
      middles_.push_back(net::input(value->shape));
      steps_.push_back(net::input(value->shape));
    }
    return index;
  }

  const AmbientForm& form_;
  const ambient::Units& data_;
  net::Values outputs_;
  net::Values middles_;
  net::Values steps_;
  std::vector<std::pair<Value, Value>> spans_;  ///< Inputs that stand for a step in a chord, and for 0 in the form.
  Value energy_;
  Value chord_;
};

/// A value that is one number times a constant, as the fitted σ is: that number, and the constant. Else null.
std::pair<Value, RowVector> as_multiple(const Value& value) {
  if (value->size == 1) return {value, RowVector::Ones(1)};
  const Value source = net::viewed(value);
  if (net::arithmetic_of(source) != net::Arithmetic::multiply) return {};
  const size_t fixed = source->inputs[0]->constant ? 0 : 1;
  if (!source->inputs[fixed]->constant) return {};
  const Value& other = source->inputs[1 - fixed];
  const auto [number, direction] = as_multiple(other);
  if (!number) return {};
  return {number, net::values_of(net::as_constant(direction, other->shape) * source->inputs[fixed])};
}

/// Draws come in opposite pairs, so that the terms odd in ε cancel.
void add_draws(Builder& builder, const AmbientForm& form, const net::Graph& decoder) {
  const Index draws = form.draws;
  Random random(form.seed);
  const Value& mean = decoder.outputs[0];
  Matrix noise;
  for (Index draw = 0; draw < draws; ++draw) {
    noise = draw % 2 == 0 ? random.normals(1, mean->size) : Matrix(-noise);
    const Value point = mean + decoder.outputs[1] * net::as_constant(noise, mean->shape);
    const Value projected = form.project(point);
    const ambient::LocalTensor tensor = builder.tensor_at(point, projected);
    builder.add_maps(tensor, 1 / static_cast<double>(draws));
    if (!tensor.has_only_maps()) builder.add(tensor, projected, 1 / static_cast<double>(draws));
  }
}

}  // namespace

void add_radius(Embedding& embedding, double scale) {
  embedding.map.outputs.push_back(net::map(net::Function::log, net::squared_norm(embedding.map.inputs[0])) *
                                  net::scalar(scale / 2));
  if (!embedding.form) return;
  const auto extend = [](net::Graph& form) {
    form.inputs.insert(form.inputs.begin() + std::ssize(form.inputs) / 2, net::input({1}));
    form.outputs[0] = form.outputs[0] + net::squared_norm(form.inputs.emplace_back(net::input({1})));
  };
  extend(*embedding.form);
  if (embedding.chord) extend(*embedding.chord);
}

Embedding embed(const std::vector<net::Graph>& decoders, const SpaceParts& parts, const AmbientForm& form,
                const ambient::Units& data) {
  const Noise noise = form.noise;
  const bool fisher_rao = parts.likelihood != Likelihood::gaussian && noise != Noise::none;
  const bool uncertain = parts.process && noise != Noise::none;
  Builder builder(form, data);
  for (net::Graph decoder : decoders) {
    const Value mean = decoder.outputs[0];
    const bool has_std = decoder.outputs.size() > 1 && noise != Noise::none;
    // One σ for all values counts once for each.
    if (has_std && decoder.outputs[1]->size != mean->size)
      decoder.outputs[1] = net::broadcast(decoder.outputs[1], mean->shape);
    if (has_std) decoder.outputs[1] = net::reshape(decoder.outputs[1], mean->shape);
    if (has_std && noise == Noise::sampled && !fisher_rao) {
      add_draws(builder, form, decoder);
      continue;
    }
    const Value projected = form.project(mean);
    const ambient::LocalTensor tensor = builder.tensor_at(mean, projected);
    builder.add_maps(tensor);
    if (tensor.has_only_maps()) continue;
    if (fisher_rao && (form.projects() || tensor.diagonal)) {
      throw InputError(
          "a Fisher-Rao metric can only be scaled; use cost and support terms without a projection, or give {}",
          option("noise", "none"));
    }
    const bool mixed = parts.schema.has_categories() && noise != Noise::none;
    builder.add(tensor, fisher_rao ? fisher_rao_coordinates(parts.likelihood, mean, parts.dispersion)
                        : mixed    ? form.project(with_root_probabilities(parts.schema, mean))
                                   : projected);
    if (uncertain) builder.add(tensor, *parts.process, decoder.inputs[0]);
    if (has_std && noise == Noise::exact)
      builder.add(form.diagonal_length(tensor, builder.step(net::flatten(decoder.outputs[1]))));
    if (!has_std || noise == Noise::exact) continue;
    // Under a multiple of the identity, one number can stand for all the values of such a σ.
    const auto [level, direction] = as_multiple(decoder.outputs[1]);
    if (level && direction.size() == mean->size && !tensor.diagonal && tensor.blends.empty()) {
      builder.add(tensor, net::flatten(level) * net::scalar(form.plain_length(direction)));
    } else {
      builder.add(tensor, form.project(decoder.outputs[1]));
    }
  }
  const bool euclidean = !form.has_terms() && !uncertain && (noise == Noise::relaxed || noise == Noise::none);
  return builder.finish(decoders[0].inputs, std::ssize(decoders), euclidean);
}

}  // namespace geodesica
