#include "geodesica/latent/gaussian_process.h"

#include "geodesica/net/constants.h"
#include "geodesica/net/ops.h"

namespace geodesica {

net::Value GaussianProcess::kernels(const net::Value& z) const {
  // By differences: the weights on these kernels are large and of both signs, so every digit counts.
  const net::Value steps = net::reshape(z, {z->size, 1}) - net::as_constant(inducing.transpose());
  return net::map(net::Function::exp,
                  net::flatten(net::sum(steps * steps, {0})) * net::scalar(-0.5 / (length * length)));
}

}  // namespace geodesica
