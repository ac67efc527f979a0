#include "geodesica/ambient/recipe.h"

namespace geodesica::ambient {

bool Request::adds_to_recipe() const { return !noise.empty() || with_wishes({}, wishes).has("term"); }

AmbientMetric Request::resolve(const std::function<AmbientMetric(const io::Settings&)>& fit) const {
  if (wishes.strength != 1 && !with_wishes({}, wishes).has("term"))
    throw InputError(
        "the strength scales wishes such as a class to avoid, and there is none; a recipe's terms have their own");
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
