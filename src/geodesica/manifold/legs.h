#pragma once

#include <functional>

#include "geodesica/manifold/manifold.h"

namespace geodesica {

/// What `paths_via` gives, with `solve` for the legs between the waypoints.
[[nodiscard]] std::vector<Path> join_legs(
    const Manifold& manifold, ConstMatrixView from, ConstMatrixView waypoints, ConstMatrixView to,
    const std::function<std::vector<Path>(ConstMatrixView, ConstMatrixView)>& solve);

}  // namespace geodesica
