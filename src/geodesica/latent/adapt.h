#pragma once

#include "geodesica/io/data_file.h"
#include "geodesica/latent/space.h"

namespace geodesica::latent {

/// Brings pictures to the channels, their order and the range of values that the space's decoder has; other data stays
/// as it is. Gives a note on what was changed, and one if the data still lies far outside what the decoder makes.
[[nodiscard]] Diagnostics adapt(io::Data& data, const Space& space);

}  // namespace geodesica::latent
