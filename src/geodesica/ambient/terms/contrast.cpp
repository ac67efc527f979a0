// A factor on squared lengths of ((1 + u⁴) / 2)^¼, a rounded max(u, 1). Here u = typical² / e(x)², and e is a picture's
// edge contrast: the root mean square difference between neighbouring pixels. Moving an edge by v changes the pixels by
// v·∇x, so a motion's length is proportional to e, and plain shortest paths gain by fading out before they move. This
// factor takes that gain away. A factor of u alone would reward garish pictures instead.

#include "geodesica/ambient/term.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/io/picture.h"
#include "geodesica/net/cpu/program.h"

namespace geodesica::ambient {
namespace {

using io::Settings;
using net::Value;

/// Their median is within a few percent of that of all, and it sets only the unit of length.
constexpr Index contrast_pictures = 32;
/// Of the typical e². It bounds the factor on a blank picture.
constexpr double blank_share = 0.01;

Value squared_contrast(const Value& x) {
  const std::optional<io::FrameLayout> layout = io::frame_layout(x->shape);
  if (!layout || std::min(layout->height, layout->width) < 2) {
    throw InputError("outputs of shape {} are no pictures, and have no edges; use {}", to_string(x->shape),
                     switch_option("stay-near-data"));
  }
  const auto [height, width, channels, channels_first] = *layout;
  const Value image = net::reshape(x, channels_first ? Shape{channels, height, width} : Shape{height, width, channels});
  Value sum;
  for (const Index side : {0, 1}) {
    const Index axis = side + (channels_first ? 1 : 0);
    const Index count = image->shape[axis] - 1;
    const Value steps = net::slice(image, axis, 1, count) - net::slice(image, axis, 0, count);
    net::accumulate(sum, net::squared_norm(steps) * net::scalar(0.5 / static_cast<double>(steps->size)));
  }
  return sum;
}

Settings fit_contrast(const Settings& term, const TermData& term_data) {
  if (term.choice("on", {"all", "pictures"}) == 1 && !term_data.are_pictures()) return {};
  const Value x = net::input(term_data.shape());
  const net::Graph graph{{x}, {with_place(term.place(), [&] { return squared_contrast(x); })}};
  if (term.has("typical")) return {{"typical", term.positive("typical")}};
  const Matrix squares = term_data.typical(contrast_pictures, [&](const Matrix& pictures) -> Matrix {
    const FloatMatrix rows = pictures.cast<float>();
    return as_rows(net::evaluate(graph, {rows.data()}, rows.rows())[0]).cast<double>();
  });
  const double typical = std::sqrt(median(squares.col(0)));
  if (!(typical > 0) && term.has("on")) return {};
  if (!(typical > 0)) throw InputError("{}: most of the space's pictures are blank; give 'typical'", term.place());
  return {{"typical", typical}};
}

struct Contrast final : Term {
  Contrast(const Settings& fitted, Index /*dim*/) : typical(fitted.positive("typical")) {}

  [[nodiscard]] LocalTensor at(const Place& place) const override {
    const Value share = squared_contrast(place.point) * net::scalar(std::pow(typical, -2));
    const Value u = net::scalar(1 + blank_share) / (share + net::scalar(blank_share));
    const Value mean = (net::power(u, net::scalar(4)) + net::scalar(1)) * net::scalar(0.5);
    return {.scale = net::power(mean, net::scalar(0.25))};
  }
  [[nodiscard]] Input input_kind() const override { return Input::point; }

  double typical;
};

}  // namespace

TermKind contrast_kind() {
  return {.name = "contrast",
          .keys = {"typical", "on"},
          .fit = fit_contrast,
          .read = read_as<Contrast>,
          .multiplies = true};
}

}  // namespace geodesica::ambient
