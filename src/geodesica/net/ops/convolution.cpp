#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/kernels/gradients.h"
#include "geodesica/net/onnx/writer.h"
#include "geodesica/net/operator.h"
#include "geodesica/net/ops.h"

namespace geodesica::net {
namespace {

class Convolve final : public Layer {
 public:
  Convolve(kernels::Window window, bool transposed) : window_(std::move(window)), transposed_(transposed) {}

  [[nodiscard]] Kernel compile(const Node& node) const override { return kernel(node, false); }

  [[nodiscard]] std::optional<Kernel> compile_draft(const Node& node) const override {
    const Index ins = node.inputs[0]->shape.back();
    const Index taps = ceil_div(element_count(window_.taps), transposed_ ? element_count(window_.strides) : 1);
    const auto& weights = node.inputs[1]->constant;
    if (window_.groups > 1 || ins % 2 != 0 || !weights ||
        !kernels::RoundedMatrix::suits(*weights, ins * taps, node.shape.back()))
      return std::nullopt;
    return kernel(node, true);
  }

  [[nodiscard]] WeightGradient weight_gradient(const Node& node) const override {
    const auto plan = std::make_shared<kernels::ConvolutionGradient>(window_);
    return [plan, transposed = transposed_, images = node.shape[0]](const float* x, const float* cotangent, Index rows,
                                                                    float* gradient) {
      plan->sum(transposed ? cotangent : x, transposed ? x : cotangent, rows * images, gradient);
    };
  }

  std::string write(const Node& node, onnx::Writer& writer) const override {
    const size_t rank = window_.taps.size();
    Shape pads = window_.pads;
    Shape extra(rank, 0);
    for (size_t i = 0; i < rank; ++i) {
      const Index reach =
          (window_.coarse[i] - 1) * window_.strides[i] + (window_.taps[i] - 1) * window_.dilations[i] + 1;
      const Index after = reach - window_.pads[i] - window_.fine[i];
      pads.push_back(std::max<Index>(after, 0));
      extra[i] = pads.back() - after;
    }
    std::vector attributes{onnx::attribute("pads", pads), onnx::attribute("strides", window_.strides),
                           onnx::attribute("dilations", window_.dilations), onnx::attribute("group", window_.groups)};
    if (transposed_) attributes.push_back(onnx::attribute("output_padding", extra));
    Axes channels_first = index_range(0, node.rank());
    std::rotate(channels_first.begin() + 1, channels_first.end() - 1, channels_first.end());
    const Shape& in = node.inputs[0]->shape;
    std::string x = writer.reshape(writer.name(node.inputs[0]), Shape(in.begin() + 1, in.end()));
    x = writer.node("Transpose", {x}, {onnx::attribute("perm", channels_first)});
    x = writer.node(transposed_ ? "ConvTranspose" : "Conv",
                    {x, writer.name(node.inputs[1]), writer.name(node.inputs[2])}, attributes);
    return writer.reshape(writer.node("Transpose", {x}, {onnx::attribute("perm", inverse_order(channels_first))}),
                          node.shape);
  }

  [[nodiscard]] Value vjp(const Value& self, size_t /*i*/, const Value& cotangent) const override {
    return convolve(cotangent, window_, !transposed_, self->inputs[1]);
  }

  [[nodiscard]] Value scaled_weights(const Value& weights, const Value& scale) const override {
    const Index groups = window_.groups;
    const Index coarse = window_.coarse_channels / groups;
    const Index fine = window_.fine_channels / groups;
    const Value factor = reshape(scale, {groups, transposed_ ? 1 : coarse, transposed_ ? fine : 1, 1});
    return reshape(reshape(weights, {groups, coarse, fine, element_count(window_.taps)}) * factor, weights->shape);
  }

 private:
  [[nodiscard]] Kernel kernel(const Node& node, bool rounded) const {
    const auto plan = std::make_shared<kernels::Convolution>(window_, transposed_, node.inputs[1]->fixed(),
                                                             node.inputs[2]->fixed(), rounded);
    const Index images = node.shape[0];
    return {[plan, images, in_size = node.inputs[0]->size / images, out_size = node.size / images](const Buffers& b) {
              for (Index i = 0; i < b.rows * images; ++i) {
                plan->apply(b.inputs[0] + i * in_size, b.out + i * out_size, b.scratch);
              }
            },
            plan->scratch_size(), static_cast<double>(images * element_count(window_.coarse) * node.inputs[1]->size),
            [plan, weights = node.inputs[1], bias = node.inputs[2]] {
              plan->set_weights(weights->fixed(), bias->fixed());
            }};
  }

  kernels::Window window_;
  bool transposed_;
};

}  // namespace

Value convolve(const Value& x, const kernels::Window& window, bool transposed, const Value& weights,
               const Value& bias) {
  const auto images = [&](bool fine) {
    Shape shape = fine ? window.fine : window.coarse;
    shape.insert(shape.begin(), x->shape.at(0));
    shape.push_back(fine ? window.fine_channels : window.coarse_channels);
    return shape;
  };
  Shape weight_shape = window.taps;
  weight_shape.insert(weight_shape.begin(), {window.coarse_channels, window.fine_channels / window.groups});
  if (x->shape != images(!transposed) || weights->shape != weight_shape ||
      window.coarse_channels % window.groups != 0 || window.fine_channels % window.groups != 0) {
    throw InputError("weights {} in {} group(s) do not fit an input with {} channels", to_string(weights->shape),
                     window.groups, x->shape.back());
  }
  const Shape shape = images(transposed);
  // A transposed convolution of a single pixel, the usual first layer of a DCGAN, is a dense layer.
  if (transposed && weights->constant && window.groups == 1 && element_count(window.coarse) == 1 &&
      window.fine == window.taps && window.pads == Shape(window.pads.size(), 0) &&
      element_count(window.dilations) == 1) {
    const Index taps = element_count(window.taps);
    const Value by_tap = transpose(reshape(weights, {window.coarse_channels, window.fine_channels, taps}), {0, 2, 1});
    return reshape(dense(x, reshape(by_tap, {window.coarse_channels, taps * window.fine_channels}), false,
                         bias ? broadcast(bias, {taps, window.fine_channels}) : nullptr),
                   shape);
  }
  return make_node(std::make_shared<Convolve>(window, transposed),
                   {x, weights, bias ? reshape(bias, {shape.back()}) : filled({shape.back()}, 0)}, shape);
}

}  // namespace geodesica::net
