#pragma once

#include "geodesica/latent/backends/backend.h"
#include "geodesica/latent/space.h"

namespace geodesica {

namespace latent {
struct OutputRange;
}

/// What the library and the Python module may do with a space beyond its public interface.
struct SpaceAccess {
  /// The same space, decoded and measured by that back end. Encoding and classifying stay on the CPU.
  [[nodiscard]] static Space on_backend(Space space, std::shared_ptr<const Backend> backend);
  /// That of the data if the points are their own codes, and else none.
  [[nodiscard]] static io::Schema schema_of_codes(const Space& space);
  /// The gradient in each point of its decoded mean times its row of `cotangents`. Final rounding is left out.
  [[nodiscard]] static Matrix pull(const Space& space, const Matrix& points, const FloatMatrix& cotangents);
  /// Measured at the first call.
  [[nodiscard]] static const latent::OutputRange& output_range(const Space& space);
};

}  // namespace geodesica
