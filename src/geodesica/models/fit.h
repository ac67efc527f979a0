#pragma once

#include "geodesica/io/data_file.h"
#include "geodesica/io/settings.h"
#include "geodesica/latent/space.h"
#include "geodesica/net/training_options.h"

namespace geodesica {

/// docs/training.md describes the models.
enum class Model : std::uint8_t { vae, autoencoder, wgan, ppca, gplvm };
/// In the order of the values.
[[nodiscard]] const std::vector<std::string>& model_names();

/// The unit in which training measures each column.
enum class Scaling : std::uint8_t {
  automatic,  ///< `common` for images, else `columns`.
  columns,    ///< Its own standard deviation.
  common,     ///< One for all.
};

struct FitOptions {
  Model model = Model::vae;
  Index dim = 2;
  Likelihood likelihood = Likelihood::gaussian;
  Scaling scale = Scaling::automatic;
  bool convolutional = false;
  /// From the data's side on: the widths of the dense layers, or the channels of the convolutions.
  std::vector<Index> hidden;
  double beta = 1;      ///< A VAE's weight on its KL term.
  Index inducing = 64;  ///< A GP-LVM's inducing points.
  /// A metric on data space, in which an autoencoder or a VAE measures its reconstruction error.
  io::Settings metric;
  TrainingOptions training;
  Latent latent = Latent::flat;  ///< For a VAE. The codes on a sphere have `dim` + 1 coordinates.
  Progress encoding;             ///< For the pass over the data after training.
  /// Whether lengths measure each column in its standard deviation. By default they do if the widest columns would else
  /// decide every path. Data with categories is always measured so.
  std::optional<bool> standardize;
  /// Whether a model of counts takes each row's sum as given, and explains only its shares. Cells always get this.
  bool size_factors = false;
  std::optional<Index> resolution;  ///< As in `SpaceParts`.
  bool keep_data = false;           ///< Whether the space holds the rows, and so `save` stores them.
};

struct Fit {
  Space space;
  TrainingReport training;
  double error;       ///< The root mean square distance from a row to its decoded code.
  Index unconverged;  ///< Codes whose search did not converge.
  Diagnostics notes;  ///< What the user should know of the data.
};

/// Trains a generator on the `given` rows, and encodes them. The decoder's output has the data's shape and units.
[[nodiscard]] Fit fit_space(const io::Data& given, const FitOptions& options);

}  // namespace geodesica
