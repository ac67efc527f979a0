#include "geodesica/latent/space.h"

#include "geodesica/core/error.h"
#include "geodesica/latent/pull_back.h"
#include "geodesica/net/onnx/lower.h"
#include "geodesica/net/ops.h"

namespace geodesica {

Space::Space(SpaceParts parts)
    : parts_(std::make_shared<SpaceParts>(std::move(parts))),
      decoder_(onnx::lower(onnx::parse_model(parts_->decoder))) {
  if (codes().size() > 0) require_points(codes(), dim(), "the codes");
  const io::Dataset& data = parts_->data;
  if (data.rows() > 0 && data.row_size() != element_count(output_shape())) {
    throw InputError("the data's rows have shape {}, but the decoder gives {}; give the data that it was trained on",
                     to_string(data.row_shape()), to_string(output_shape()));
  }
  const Index count = codes().rows() > 0 ? codes().rows() : data.rows();
  if (data.rows() > 0 && data.rows() != count) {
    throw InputError("{} rows of data, but {} codes; give one row for each code", data.rows(), count);
  }
  if (!parts_->labels.empty() && std::ssize(parts_->labels) != count) {
    throw InputError("{} labels, but {} points; give one label for each", parts_->labels.size(), count);
  }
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
