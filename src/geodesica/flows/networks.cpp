#include "geodesica/flows/networks.h"

#include "geodesica/core/error.h"
#include "geodesica/net/train/training.h"

namespace geodesica::flows {

FlowOptions settled(FlowOptions options, const Units& units, Index rows) {
  using enum FlowKind;
  const Index dim = units.mean.size();
  const bool couples = options.model <= spline;
  if (options.architecture == FlowLayers::automatic) {
    options.architecture =
        couples && units.pixels && has_pyramid(units.shape) ? FlowLayers::convolutional : FlowLayers::dense;
  }
  const bool image = options.architecture == FlowLayers::convolutional;
  if (image && !couples)
    throw InputError("only coupling and spline flows have convolutions; choose one of them, or dense layers");
  if (options.model == automatic) options.model = dim <= 32 && !image ? spline : coupling;
  if (options.blocks == 0) options.blocks = image ? 6 : options.model != spline ? 8 : rows > 30'000 ? 6 : 4;
  if (options.hidden == 0)
    options.hidden = image                       ? 64
                     : options.model == residual ? std::clamp<Index>(2 * dim, 32, 256)
                                                 : std::clamp<Index>(4 * dim, 64, 256);
  const Index steps = std::clamp<Index>(std::lround(4 * std::pow(rows, 0.7)), 1000, 40'000);
  options.training = image ? net::with_defaults(options.training, rows, 64, 3e-3, 1500)
                           : net::with_defaults(options.training, rows, std::clamp<Index>(rows / 32, 64, 256),
                                                options.model == residual ? 1e-2
                                                : dim > 64                ? 1e-3
                                                                          : 5e-3,
                                                steps);
  return options;
}

void add_blocks(Chain& chain, const FlowOptions& options, const Shape& shape) {
  const Index dim = chain.value->size;
  const Coupling coupling = options.model == FlowKind::spline ? Coupling::spline : Coupling::affine;
  if (options.architecture == FlowLayers::convolutional) {
    add_image_layout(chain, shape);
    add_pyramid(chain, coupling, options.blocks, options.hidden);
    chain.reshape({dim});
  } else if (options.model <= FlowKind::spline) {
    add_normalization(chain);
    add_couplings(chain, coupling, options.blocks, options.hidden, dim);
  }
  for (Index i = 0; i < options.blocks && options.model > FlowKind::spline; ++i) {
    if (options.model == FlowKind::autoregressive) {
      add_autoregression(chain, options.hidden, i % 2 == 1);
    } else {
      add_normalization(chain);
      add_residual(chain, options.hidden);
    }
  }
  add_normalization(chain);
  chain.constrain();
}

std::vector<Parts::Step> inverse_steps(const Chain& chain) {
  std::vector<Parts::Step> steps;
  for (auto next = chain.inverses.rbegin(); next != chain.inverses.rend();) {
    const Index passes = next->passes;
    const Value y = net::input(next->from);
    const Value guess = passes > 1 ? net::input(next->from) : nullptr;
    Value x = (next++)->map(y, guess);
    while (passes == 1 && next != chain.inverses.rend() && next->passes == 1) x = (next++)->map(x, nullptr);
    net::Network network({{y, guess, chain.context}, {x}}, {"x"});
    steps.push_back({std::move(network), passes});
  }
  return steps;
}

}  // namespace geodesica::flows
