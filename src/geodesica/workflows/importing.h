#pragma once

#include "geodesica/io/data_file.h"
#include "geodesica/latent/import.h"
#include "geodesica/latent/space.h"

namespace geodesica {

/// What is fitted to the data of a decoder that was trained elsewhere.
struct CompletionOptions {
  bool fit_std = true;                 ///< Whether a Gaussian decoder without a standard deviation gets one.
  bool keep_data = false;              ///< Whether the space holds the rows, and so `save` stores them.
  std::uint64_t seed = 0;              ///< For the fit of that standard deviation.
  Progress progress;                   ///< Of all fits.
  std::string data_name = "the data";  ///< The place of errors and notes on it.
};

/// The decoders of a new space, and how to read them.
struct SpaceImport {
  std::vector<io::Path> decoders;  ///< ONNX files. Several form an ensemble; with none, the data's rows are the space.
  ImportOptions reading;           ///< Which of their inputs and outputs count.
  bool logits = false;             ///< Whether they give the likelihood's logits or log rates.
  SpaceParts parts;                ///< The codes, the likelihood, its dispersion, the tether and the resolution.
  std::string codes_name = "the codes";  ///< The place of errors on them.
  CompletionOptions completion;          ///< For decoders.
};

/// A new space, and what its user should know.
struct Imported {
  Space space;
  Diagnostics notes;
};

/// The whole of `geodesica import`. Data without rows may still have labels for the codes.
[[nodiscard]] Imported import_space(const SpaceImport& job, io::Data data);

/// Its first half: the decoders with their codes, and nothing fitted.
[[nodiscard]] Space decoder_space(SpaceImport job);

/// Its second half, for a space that has a decoder of any kind: attaches the data, and fits what the decoder lacks.
[[nodiscard]] Imported complete_space(const Space& bare, io::Data data, const CompletionOptions& options);

}  // namespace geodesica
