#pragma once

#include "geodesica/latent/space.h"

// A space from a user's files, step by step.

namespace geodesica::latent {

/// `parts` has the codes and the likelihood. With `logits`, the files give that likelihood's logits. An error about the
/// codes starts with `codes_name`.
[[nodiscard]] Space imported_space(SpaceParts parts, const std::vector<io::Path>& files, ImportOptions options,
                                   bool logits, std::string_view codes_name = "the codes");

/// Data without rows may still have labels for the codes. Its notes become those on how it was adapted.
[[nodiscard]] Space with_data(const Space& space, io::Data& data, const std::string& name = "the data");

}  // namespace geodesica::latent
