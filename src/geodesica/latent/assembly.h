#pragma once

#include "geodesica/latent/space.h"

namespace geodesica::latent {

/// Gathers the parts of a space from a user's files. Each step gives its notes.
struct Assembly {
  /// `given` has the codes and the likelihood. With `logits`, the decoders give that likelihood's logits.
  Assembly(SpaceParts given, ImportOptions chosen, bool logits);

  /// An error about the codes starts with `codes_name`.
  std::vector<std::string> add_decoder(const io::Path& file, std::string_view codes_name = "the codes");
  /// After the decoders. Data without rows may still have labels for the codes.
  std::vector<std::string> add_data(io::Data data, const std::string& name = "the data");

  SpaceParts parts;
  ImportOptions options;
};

}  // namespace geodesica::latent
