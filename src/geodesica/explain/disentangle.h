#pragma once

#include "geodesica/io/data_file.h"
#include "geodesica/latent/space.h"
#include "geodesica/net/training_options.h"

namespace geodesica {

/// A 0 stands for the model's own choice.
struct DisentangleOptions {
  Index blocks = 0;
  Index hidden = 0;
  TrainingOptions training;
};

struct Disentangled {
  /// Its encoder and its decoder are exact inverses. The latents come in the order of `spreads`.
  Space space;
  /// Each latent's standard deviation within the classes, from the largest down. Noise has a small one.
  Vector spreads;
  TrainingReport training;
};

/// A general incompressible-flow network (GIN; Sorrenson, Rother and Köthe, 2020): a flow that keeps volumes, to
/// latents that are independent Gaussians within each class.
[[nodiscard]] Disentangled disentangle(const io::Data& given, const DisentangleOptions& options = {});

/// What the first `count` latents change: for each, `steps` points from the codes' mean, between −2 and 2 standard
/// deviations.
[[nodiscard]] Matrix traversals(const Matrix& codes, Index count, Index steps);

}  // namespace geodesica
