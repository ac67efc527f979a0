// A(x) = JᵀJ, where J is the Jacobian of a network: a step is as long as the change in that network's outputs.

#include "geodesica/ambient/classifier.h"
#include "geodesica/ambient/term.h"

namespace geodesica::ambient {
namespace {

using io::Settings;

Settings fit_features(const Settings& term, const TermData& term_data) {
  const std::string model = network_of(term, "network", term.has("output") ? term.text("output") : "");
  with_place(term.place("network"), [&] { return features(model, net::input(term_data.shape())); });
  return {{"network", Settings::File{".onnx", model}}};
}

struct Features final : Term {
  Features(const Settings& fitted, Index /*dim*/) : network(fitted.bytes("network")) {}

  [[nodiscard]] LocalTensor at(const Place& place) const override {
    return {.maps = {{features(network, place.point), net::scalar(1)}}};
  }
  [[nodiscard]] Input input_kind() const override { return Input::point; }
  /// The network takes the data's own units, so its outputs do not shrink with the unit of length.
  double convert(const RowVector& /*origin*/, double unit) override { return 1 / (unit * unit); }

  std::string network;
};

}  // namespace

TermKind features_kind() { return {"features", {"network", "output"}, fit_features, read_as<Features>}; }

}  // namespace geodesica::ambient
