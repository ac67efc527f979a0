#pragma once

#include <string>

#include "geodesica/core/array.h"
#include "geodesica/io/file.h"

namespace geodesica {

/// The bytes of a GIF that loops in about two seconds. `frames` is (rows · columns · steps, picture…): one film of
/// `steps` pictures after another. The films play side by side, `columns` in a row.
[[nodiscard]] std::string movie_gif(const FloatArray& frames, Index steps, Index columns);

/// Throws InputError unless a movie can be written under this name.
void require_movie_output(const io::Path& file);

}  // namespace geodesica
