#pragma once

#include "geodesica/latent/gaussian_process.h"
#include "geodesica/net/graph/graph.h"

namespace geodesica {

/// k(z, inducing)
[[nodiscard]] net::Value process_kernels(const GaussianProcess& process, const net::Value& z);

}  // namespace geodesica
