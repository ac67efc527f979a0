#include "geodesica/latent/likelihood.h"

namespace geodesica {

const std::vector<std::string>& likelihood_names() {
  static const std::vector<std::string> names{"gaussian", "bernoulli", "categorical", "poisson", "negative-binomial"};
  return names;
}

}  // namespace geodesica
