#include "geodesica/models/architecture.h"

#include "geodesica/core/error.h"
#include "geodesica/io/picture.h"
#include "geodesica/net/train/layers.h"

namespace geodesica::models {
namespace {

constexpr double hidden_gain = 1.2;

}  // namespace

Architecture::Architecture(const Task& task, const std::vector<Index>& usual)
    : size_(task.size), widths_(task.options.hidden.empty() ? usual : task.options.hidden) {
  if (!task.options.convolutional) return;
  const std::optional<io::FrameLayout> layout = io::frame_layout(task.shape);
  if (!layout || std::min(layout->height, layout->width) < 4) {
    throw InputError("rows of shape {} are no images of 4 × 4 or more; leave the convolutions out",
                     to_string(task.shape));
  }
  channels_first_ = layout->channels_first;
  images_ = {{1, layout->height, layout->width, layout->channels}};
  const std::vector<Index>& given = task.options.hidden;
  const auto side = [&] { return std::min(images_.back()[1], images_.back()[2]); };
  for (size_t i = 0; given.empty() ? i == 0 || side() > 8 : i < given.size(); ++i) {
    if (side() < 2) throw InputError("{} convolutions halve the images to nothing; give at most {}", given.size(), i);
    images_.push_back(
        {1, images_.back()[1] / 2, images_.back()[2] / 2, given.empty() ? std::min<Index>(16 << i, 128) : given[i]});
  }
  widths_ = {128};
}

net::Value Architecture::down(const net::Value& x, const Activation& activation, Random& random) const {
  net::Value h = x;
  if (!images_.empty()) {
    const Shape& image = images_[0];
    h = channels_first_ ? net::transpose(net::reshape(x, {1, image[3], image[1], image[2]}), {0, 2, 3, 1})
                        : net::reshape(x, image);
    for (size_t i = 1; i < images_.size(); ++i)
      h = activation(net::halving_layer(h, images_[i][3], random, hidden_gain));
    h = net::flatten(h);
  }
  for (const Index width : widths_) h = activation(net::linear_layer(h, width, random, hidden_gain));
  return h;
}

net::Value Architecture::up(const net::Value& z, const Activation& activation, Random& random, double last_gain) const {
  net::Value h = z;
  for (size_t i = widths_.size(); i-- > 0;) h = activation(net::linear_layer(h, widths_[i], random, hidden_gain));
  if (images_.empty()) return net::linear_layer(h, size_, random, last_gain);
  h = net::reshape(net::linear_layer(h, element_count(images_.back()), random, hidden_gain), images_.back());
  for (size_t i = images_.size() - 1; i-- > 0;) {
    h = net::doubling_layer(activation(h), {images_[i][1], images_[i][2]}, images_[i][3], random,
                            i == 0 ? last_gain : hidden_gain);
  }
  return net::flatten(channels_first_ ? net::transpose(h, {0, 3, 1, 2}) : h);
}

}  // namespace geodesica::models
