// A(x) = JᵀJ, where J is the Jacobian of a network: a step is as long as the change in that network's outputs.

#include "geodesica/ambient/classifier.h"
#include "geodesica/ambient/term.h"

namespace geodesica::ambient {
namespace {

using io::Settings;

Settings fit_features(const Settings& term, const Material& material) {
  const std::string output = term.has("output") ? term.text("output") : "";
  const io::Path file = term.has_text("network") ? term.path("network") : io::Path();
  const std::string bytes = term.bytes("network");
  return with_place(term.place("network"), [&]() -> Settings {
    const std::string model = take_network(bytes, file.parent_path(), output);
    static_cast<void>(features(model, net::input(material.shape())));
    return {{"network", Settings::File{".onnx", model}}};
  });
}

LocalTensor build_features(const Settings& fitted, const Place& place) {
  return {.maps = {{features(fitted.bytes("network"), place.point), net::scalar(1)}}};
}

/// The network takes the data's own units, so its outputs do not shrink with the unit of length.
double rescale_features(Settings& /*fitted*/, Index /*dim*/, double unit) { return 1 / (unit * unit); }

}  // namespace

TermKind features_kind() { return {"features", {"network", "output"}, fit_features, build_features, rescale_features}; }

}  // namespace geodesica::ambient
