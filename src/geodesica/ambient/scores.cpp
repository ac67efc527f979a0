#include "geodesica/ambient/scores.h"

#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/core/random.h"

namespace geodesica::ambient {

FloatMatrix score_probes(Index size) {
  // Each size comes with both signs. A picture's classifier is slow, but has many classes to tell by.
  Matrix probes = Random(0).normals(size > 4096 ? 4 : 32, size);
  for (Index i = 0; i < probes.rows(); ++i) probes.row(i) *= std::pow(30.0, i % 4);
  FloatMatrix both(2 * probes.rows(), size);
  both << probes.cast<float>(), -probes.cast<float>();
  return both;
}

bool are_probabilities(const FloatMatrix& outputs) {
  const Eigen::ArrayXXf values = outputs.array().isFinite().select(outputs.array(), 0);
  if (values.minCoeff() >= -1e-6F && values.maxCoeff() <= 1 + 1e-6F) return true;
  if (values.cols() == 1 && (values == values.round()).all())
    throw InputError("the classifier gives labels; let it give probabilities or logits");
  return false;
}

Diagnostic note_on_scores(bool probabilities, Index count) {
  const char* one = probabilities ? "the probability of the second class" : "the logit of the second class";
  const std::string many = fmt::format("{} of {} classes", probabilities ? "probabilities" : "logits", count);
  return {"the classifier gives " + (count == 1 ? one : many), Severity::info};
}

}  // namespace geodesica::ambient
