#pragma once

#include <memory>
#include <string_view>

#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// Flat space, where shortest paths are straight lines.
[[nodiscard]] std::shared_ptr<const Manifold> euclidean_space(Index dim);
/// Unit vectors of `dim` + 1 coordinates.
[[nodiscard]] std::shared_ptr<const Manifold> sphere(Index dim);
/// The open unit ball, with curvature −1.
[[nodiscard]] std::shared_ptr<const Manifold> poincare_ball(Index dim);
/// The sheet x₀ = √(1 + x₁² + …) of `dim` + 1 coordinates. Its volume is given for a unit of dx₁·dx₂·….
[[nodiscard]] std::shared_ptr<const Manifold> lorentz_space(Index dim);

/// A space by its name, such as "poincare:2", or a product, such as "sphere:2,euclidean:3", whose points hold the
/// factors' coordinates side by side.
[[nodiscard]] std::shared_ptr<const Manifold> closed_form_space(std::string_view name);

}  // namespace geodesica
