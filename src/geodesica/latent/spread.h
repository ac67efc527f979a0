#pragma once

#include <string>

#include "geodesica/io/dataset.h"

namespace geodesica::latent {

/// An ONNX decoder with the output `std`, if it has none, fitted to the residuals of `data` at the codes. It is each
/// value's usual noise times one number, which rises without end off the codes, so that paths stay among them.
/// `units`, if not empty, make the values comparable.
[[nodiscard]] std::string with_fitted_std(const std::string& decoder, const Matrix& all_codes, const io::Dataset& data,
                                          std::uint64_t seed, const RowVector& units = {});

}  // namespace geodesica::latent
