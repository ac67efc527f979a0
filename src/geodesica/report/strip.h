#pragma once

#include "geodesica/latent/space.h"

namespace geodesica {

/// The bytes of a PNG picture of the decoded points, `columns` in a row. `Manifold::frames` gives such points.
/// The `names`, if there are any, are written to the right of the rows, over and over.
[[nodiscard]] std::string strip_png(const Space& space, const Matrix& points, Index columns,
                                    const std::vector<std::string>& names = {});

/// Throws what `strip_png` would for that many points, so that no long work is wasted.
void require_strip(const Space& space, Index points);

}  // namespace geodesica
