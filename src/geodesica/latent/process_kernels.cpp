#include "geodesica/latent/process_kernels.h"

#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica {

net::Value process_kernels(const GaussianProcess& process, const net::Value& z) {
  // By differences: the weights on these kernels are large and of both signs, so every digit counts.
  const net::Value steps = net::reshape(z, {z->size, 1}) - net::as_constant(process.inducing.transpose());
  return net::map(net::Function::exp,
                  net::flatten(net::sum(steps * steps, {0})) * net::scalar(-0.5 / (process.length * process.length)));
}

}  // namespace geodesica
