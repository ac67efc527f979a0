#pragma once

#include <cstdint>
#include <memory>

#include "geodesica/ambient/examples.h"
#include "geodesica/io/settings.h"

namespace geodesica {

struct OwnCost;

/// A fitted metric on data space: a projection and a weighted sum of terms. docs/steering.md describes recipes.
class AmbientMetric {
 public:
  /// The Euclidean metric.
  AmbientMetric() = default;

  /// Throws InputError, with the line if it came from a file, for a wrong recipe.
  [[nodiscard]] static AmbientMetric fit(const io::Settings& recipe, const Examples& examples, std::uint64_t seed = 0);

  /// From what `fitted` gives.
  [[nodiscard]] static AmbientMetric of_fitted(io::Settings fitted);
  /// Opens a folder that `save` or `geodesica metric` wrote.
  [[nodiscard]] static AmbientMetric load(const io::Path& folder);
  /// Writes a folder in the format of docs/formats.md.
  void save(const io::Path& folder) const;
  /// Throws what `save` would for this name.
  static void require_output(const io::Path& folder);

  /// One line for each part of the recipe that left a number out, with the values chosen.
  [[nodiscard]] const std::vector<std::string>& choices() const { return choices_; }
  /// On the recipe's own data, and on terms that may not do what is wanted.
  [[nodiscard]] const Diagnostics& notes() const { return notes_; }
  /// Whether it is anything but the Euclidean metric with the usual rule for noise.
  [[nodiscard]] bool steers() const {
    return fitted_.has("term") || fitted_.has("projection") || fitted_.has("noise") || own_cost_;
  }
  /// The same times a function in Python, which is not saved.
  [[nodiscard]] AmbientMetric with_own_cost(std::shared_ptr<const OwnCost> cost) const;
  /// That function, or null.
  [[nodiscard]] const std::shared_ptr<const OwnCost>& own_cost() const { return own_cost_; }
  /// Every number, in the form in which it is saved.
  [[nodiscard]] const io::Settings& fitted() const { return fitted_; }

 private:
  io::Settings fitted_{{"format", 2.0}};
  std::vector<std::string> choices_;
  Diagnostics notes_;
  std::shared_ptr<const OwnCost> own_cost_;
};

/// The common wishes, which need no recipe file.
struct Wishes {
  std::vector<std::string> avoid;   ///< Labels.
  std::vector<std::string> prefer;  ///< Labels.
  bool stay_near_data = false;
  /// Each holds one set of examples: an array, or the name of a file or a folder of pictures.
  io::Settings::List avoid_like;
  io::Settings::List prefer_like;
  bool typical = false;  ///< Whether pictures keep their edge contrast along a path.
  double strength = 1;   ///< Scales the costs of all of these.
};

/// A blur lies nearer to all pictures than a sharp one, so a nearness needs more than the usual weight against fading.
inline constexpr double contrast_near_data = 1.5;

/// The recipe with a factor for each wish. Throws InputError for a strength out of range.
[[nodiscard]] io::Settings with_wishes(io::Settings recipe, const Wishes& wishes);

}  // namespace geodesica
