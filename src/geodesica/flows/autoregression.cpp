#include "geodesica/flows/chain.h"
#include "geodesica/net/train/layers.h"

namespace geodesica::flows {

using namespace net;

namespace {

/// A layer whose output j reads input i only if that has no higher degree (Germain et al., 2015).
Value masked_layer(Chain& chain, const Value& x, const std::vector<Index>& from, const std::vector<Index>& to,
                   double gain) {
  Value layer = linear_layer(x, std::ssize(to), chain.random, gain);
  chain.constraints.emplace_back([weights = layer->inputs[1]->parameter, from, to] {
    for (float* weight = weights->values.data(); const Index low : from) {
      for (const Index high : to) *weight++ *= low <= high ? 1.0F : 0.0F;
    }
    ++weights->version;
  });
  return layer;
}

}  // namespace

void add_autoregression(Chain& chain, Index hidden, bool reversed) {
  const Index dim = chain.value->size;
  // A unit of degree k sees the first k values.
  std::vector<Index> inputs(dim);
  std::vector<Index> outputs(dim);
  for (Index i = 0; i < dim; ++i) inputs[i] = 1 + (outputs[i] = reversed ? dim - 1 - i : i);
  std::vector<Index> units(hidden);
  const Index lowest = chain.context || dim == 1 ? 0 : 1;
  for (Index i = 0; i < hidden; ++i) units[i] = lowest + i * (dim - lowest) / hidden;

  const Value seen = input({dim});
  Value h = masked_layer(chain, seen, inputs, units, 1.4);
  if (chain.context) h = h + linear_layer(chain.context, hidden, chain.random);
  h = silu(masked_layer(chain, silu(h), units, units, 1.4));
  const Value log_scale = soft_clamp(masked_layer(chain, h, units, outputs, 0), 3);
  const Graph network{{seen}, {log_scale, masked_layer(chain, h, units, outputs, 0)}};

  const Values st = call(network, {chain.value});
  chain.value = (chain.value + st[1]) * map(Function::exp, st[0]);
  chain.log_det = chain.log_det + total(st[0]);
  // Each pass fixes one more value, and a last one shows that nothing moves.
  const auto inverse = [network](const Value& y, const Value& guess) {
    const Values same = call(network, {guess});
    return y * map(Function::exp, -same[0]) - same[1];
  };
  chain.inverses.push_back({{dim}, inverse, dim + 1});
}

}  // namespace geodesica::flows
