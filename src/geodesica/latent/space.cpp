#include "geodesica/latent/space.h"

#include "geodesica/core/error.h"
#include "geodesica/latent/pull_back.h"
#include "geodesica/net/onnx/lower.h"
#include "geodesica/net/ops.h"

namespace geodesica {

Space::Space(SpaceParts parts)
    : parts_(std::make_shared<SpaceParts>(std::move(parts))), decoder_(onnx::lower(onnx::parse_model(parts_->decoder))) {
  if (codes().size() > 0) require_points(codes(), dim(), "the codes");
}

FloatArray Space::decode(ConstMatrixView points) const {
  require_points(points, dim(), "the points");
  const FloatMatrix inputs = points.cast<float>();
  return net::evaluate({decoder_.inputs, {decoder_.outputs[0]}}, {inputs.data()}, points.rows())[0];
}

std::shared_ptr<const Metric> Space::metric() const {
  net::Graph map = decoder_;
  for (net::Value& output : map.outputs) output = net::beneath_transpose(output);
  return std::make_shared<PullBack>(Embedding{map});
}

}  // namespace geodesica
