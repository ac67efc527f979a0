#pragma once

#include "geodesica/latent/backends/backend.h"
#include "geodesica/latent/space.h"

namespace geodesica {

namespace latent {
class CallbackDecoder;
class Decoder;
class GraphDecoder;
class Pooling;
struct OutputRange;
}  // namespace latent

/// What the library and the Python module may do with a space beyond its public interface.
struct SpaceAccess {
  /// A space that runs `callback`, if there is one. Any ONNX model in the parts is the same decoder, and is what it
  /// saves.
  [[nodiscard]] static Space of(SpaceParts parts, std::shared_ptr<const latent::CallbackDecoder> callback);
  /// As `Space::complete`.
  [[nodiscard]] static Space complete(const Space& space, bool fits_std, std::uint64_t seed, const Progress& progress,
                                      bool keeps_data);
  /// For a pickle: the folder of a space that has only a callback, with any σ that was fitted in place of the decoder.
  static void save_called(const Space& space, const io::Path& folder);
  [[nodiscard]] static Space load_called(const io::Path& folder,
                                         std::shared_ptr<const latent::CallbackDecoder> callback);
  /// The same space, with its graphs decoded and measured by that back end.
  [[nodiscard]] static Space on_backend(const Space& space, std::shared_ptr<const Backend> backend);
  /// The same running decoder with other parts, in which the models must be the same.
  [[nodiscard]] static Space with_parts(const Space& space, SpaceParts parts);

  [[nodiscard]] static const latent::Decoder& decoder(const Space& space);
  /// Each is null if the space has none.
  [[nodiscard]] static const std::shared_ptr<const latent::GraphDecoder>& graph(const Space& space);
  [[nodiscard]] static const std::shared_ptr<const latent::CallbackDecoder>& callback(const Space& space);
  [[nodiscard]] static const std::optional<latent::Pooling>& pooling(const Space& space);
  /// A space whose outputs are the measured ones, with as many of the codes and their data as steering can afford to
  /// look at. For most spaces, that is the space itself.
  [[nodiscard]] static Space measured(const Space& space);

  /// That of the data if the points are their own codes, and else none.
  [[nodiscard]] static io::Schema schema_of_codes(const Space& space);
  /// The means of some of the codes. With a draft, each is decoded only once.
  [[nodiscard]] static Matrix decode_codes(const Space& space, const std::vector<Index>& rows);
  /// Measured at the first call.
  [[nodiscard]] static const latent::OutputRange& output_range(const Space& space);

 private:
  [[nodiscard]] static Space assemble(SpaceParts parts, std::shared_ptr<const latent::GraphDecoder> graph,
                                      std::shared_ptr<const latent::CallbackDecoder> callback,
                                      std::shared_ptr<const latent::GraphDecoder> draft);
};

}  // namespace geodesica
