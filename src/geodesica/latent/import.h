#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "geodesica/core/array.h"
#include "geodesica/latent/likelihood.h"

namespace geodesica {

/// Names the parts of a model. Empty names are inferred where there is only one reading.
struct ImportOptions {
  std::string latent;  ///< The input that holds the code.
  /// A value for each other input: one number, or as many as the input has for one row.
  std::map<std::string, std::vector<double>> fix;
  std::string mean;  ///< The output that holds the mean.
  std::string std;   ///< At most one of these three names an output.
  std::string variance;
  std::string log_variance;
  /// If not Gaussian, the output holds this distribution's logits or log rates, which become its mean.
  Likelihood logits_of = Likelihood::gaussian;
  Index dim = 0;  ///< The latent dimension; needed only if the model leaves it free.
};

/// The bytes of a self-contained ONNX model with the input `z` (n, d) and the float32 outputs `mean` and perhaps `std`.
/// Throws InputError if the model cannot be read, or lets the rows of a batch affect each other.
[[nodiscard]] std::string import_decoder(const std::filesystem::path& path, const ImportOptions& options = {});

}  // namespace geodesica
