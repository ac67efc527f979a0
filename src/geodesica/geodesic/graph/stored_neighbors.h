#pragma once

#include "geodesica/geodesic/graph/chord_neighbors.h"
#include "geodesica/io/path.h"

namespace geodesica {

/// The first `count` of the `code_neighbors`. For many codes they are kept in `folder`, unless that is empty, and a
/// later call with the same codes and chords reads them. A folder that cannot be read or written changes only the time.
[[nodiscard]] NeighborLists stored_neighbors(const Metric& metric, ConstMatrixView codes, ConstMatrixView flat,
                                             Index count, const io::Path& folder);

}  // namespace geodesica
