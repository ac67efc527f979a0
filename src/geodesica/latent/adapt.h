#pragma once

#include "geodesica/io/data_file.h"
#include "geodesica/latent/output_range.h"

namespace geodesica::latent {

/// Brings pictures to the channels, their order and the range of values that the space's decoder has; other data stays
/// as it is. Gives a note on what was changed, and one if the data still lies far outside what the decoder makes.
[[nodiscard]] std::vector<std::string> adapt(io::Data& data, const Space& space);
/// The same for any decoder.
[[nodiscard]] std::vector<std::string> adapt(io::Data& data, const Shape& output, const OutputRange& range);

}  // namespace geodesica::latent
