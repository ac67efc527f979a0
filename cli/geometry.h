#pragma once

#include <optional>

#include "cli/arguments.h"
#include "geodesica/ambient/recipe.h"
#include "geodesica/latent/space.h"

namespace geodesica::cli {

/// The arguments that name a space and its metric, and what they open.
class Geometry {
 public:
  /// Declares the first positional argument, and the options that steer.
  explicit Geometry(Arguments& arguments,
                    const std::string& help = "A space folder, a table of points, or a closed form such as poincare:2");

  /// Declares the option that overrides the space's tether.
  void offer_tether(Arguments& arguments);

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Each is made when it is first needed.
  [[nodiscard]] const Space& space();
  /// Throws TimeIsUp if the time runs out while it is fitted.
  [[nodiscard]] const AmbientMetric& metric();
  /// In that case, its lengths are all NaN.
  [[nodiscard]] const Manifold& manifold();

  [[nodiscard]] bool is_closed_form() const;
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  /// None for a closed form.
  [[nodiscard]] Matrix codes() { return is_closed_form() ? Matrix() : space().codes(); }
  /// The points of this manifold in a file.
  [[nodiscard]] Matrix points(const std::string& file);
  /// The same, or the codes if no file is named.
  [[nodiscard]] Matrix points_or_codes(const std::string& file);

  /// Whether any option changes the metric.
  [[nodiscard]] bool is_steered() const {
    return request_.adds_to_recipe() || !recipe_.empty() || request_.wishes.strength != 1;
  }

 private:
  std::string name_;
  std::string recipe_;
  std::vector<std::string> avoid_like_;
  std::vector<std::string> prefer_like_;
  ambient::Request request_;
  Index seed_ = 0;
  std::optional<double> tether_;
  std::optional<Space> space_;
  std::optional<AmbientMetric> metric_;
  std::shared_ptr<const Manifold> manifold_;
};

/// Declares --tether. `tether` gets a value if it is given.
void declare_tether(Arguments& arguments, std::optional<double>& tether);
/// The same for --resolution.
void declare_resolution(Arguments& arguments, std::optional<Index>& resolution);

}  // namespace geodesica::cli
