#pragma once

#include "geodesica/models/generator.h"

// A network can collapse, and decode every code alike, or learn its rows by heart. Either way it explains less of new
// rows than principal components do.

namespace geodesica::models {

/// The variance of the `held_out` rows that their `rebuilt` values explain, over that which as many principal
/// components of the `trained` rows find above the noise. NaN if those find little. For a very small table, it
/// is over all that they find.
[[nodiscard]] double explained_share(const Task& task, const std::vector<Index>& trained,
                                     const std::vector<Index>& held_out, const FloatMatrix& rebuilt);

/// Replaces a generator that explains too little, unless the user has chosen how it is trained. Tells what it found.
[[nodiscard]] Diagnostics mend(const io::Data& data, const Task& task, Generator& generator);

}  // namespace geodesica::models
