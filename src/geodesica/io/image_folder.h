#pragma once

#include "geodesica/io/data_file.h"

namespace geodesica::io {

/// The PNG and JPEG files in and below a folder, in the order of their paths, as (height, width) or, if any has
/// colour, (height, width, 3). Values run from 0 to 255: bytes, or floats if any has 16 bits. A picture's label is the
/// sub-folder that holds it. `side`, if not 0, resizes them.
[[nodiscard]] Data read_image_folder(const Path& folder, Index side);

}  // namespace geodesica::io
