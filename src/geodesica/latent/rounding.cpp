#include "geodesica/latent/rounding.h"

#include <ranges>

#include "geodesica/net/graph/operators.h"

namespace geodesica::latent {

bool is_rounding(const net::Value& value) {
  const auto function = net::function_of(value);
  return function == net::Function::floor || function == net::Function::round || function == net::Function::to_integer;
}

// The end of a decoder is all that only rearranges, rounds, scales, shifts or clips its values.
net::Value without_final_rounding(const net::Value& output) {
  const auto varying = [](const net::Value& x) { return x->inputs[0]->constant ? 1 : 0; };
  net::Values end;
  net::Value value = output;
  while (is_rounding(value) ||
         net::is<net::op::Reshape, net::op::Transpose, net::op::Broadcast, net::op::Resample>(value) ||
         (net::is<net::op::Binary>(value) && value->inputs[1 - varying(value)]->constant)) {
    end.push_back(value);
    value = value->inputs[varying(value)];
  }
  for (const net::Value& step : end | std::views::reverse) {
    if (is_rounding(step)) continue;
    net::Values inputs = step->inputs;
    inputs[varying(step)] = value;
    value = inputs == step->inputs ? step : net::make_node(step->op, inputs, step->shape);
  }
  return value;
}

}  // namespace geodesica::latent
