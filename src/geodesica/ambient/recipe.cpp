#include "geodesica/ambient/recipe.h"

namespace geodesica::ambient {

bool Request::adds_to_recipe() const { return !noise.empty() || with_wishes({}, wishes).has("term"); }

AmbientMetric Request::resolve(const std::function<AmbientMetric(const io::Settings&)>& fit) const {
  if (is_directory(source)) {
    if (adds_to_recipe())
      throw InputError("{}: this metric is fitted already; give other wishes with its recipe", source.string());
    return AmbientMetric::load(source);
  }
  io::Settings whole = with_wishes(source.empty() ? recipe : io::Settings::open(source), wishes);
  if (!noise.empty()) whole.set("noise", noise);
  return fit(whole);
}

}  // namespace geodesica::ambient
