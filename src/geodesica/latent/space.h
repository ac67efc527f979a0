#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "geodesica/ambient/ambient_metric.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/io/data_kind.h"
#include "geodesica/latent/gaussian_process.h"
#include "geodesica/latent/import.h"
#include "geodesica/latent/likelihood.h"

namespace geodesica {

/// What the codes are: any vectors, points of the Poincaré ball, or unit vectors.
enum class Latent : std::uint8_t { flat, hyperbolic, sphere };
/// In the order of the values.
[[nodiscard]] const std::vector<std::string>& latent_names();

/// What a space is made of. Everything but the decoders may be empty.
struct SpaceParts {
  /// ONNX models as `import_decoder` gives them. Several form an ensemble, with the mean of their metrics.
  std::vector<std::string> decoders;
  Matrix codes;                     ///< (n, dim): the latent points of the data.
  std::vector<std::string> labels;  ///< One for each code.
  io::Dataset data;                 ///< (n, …): what the codes stand for. `save` stores it.
  Likelihood likelihood = Likelihood::gaussian;
  RowVector dispersion;  ///< A negative binomial's r: one value, or one for each output.
  std::string encoder;   ///< An ONNX model from `x`, a batch of flat rows of data, to `z`.
  std::optional<GaussianProcess> process;
  Latent latent = Latent::flat;
  RowVector scales;  ///< The unit in which `encode` measures each value's error, if it has no encoder.
  /// The ε that keeps paths among the codes (docs/paths.md); 0 for none. By default it is `default_tether`, or 1 for a
  /// large generator.
  std::optional<double> tether;
  double white = 0;   ///< What a Bernoulli decoder's 1 is in the rows that `encoder` takes, 1 or 255; 0 if unknown.
  io::Schema schema;  ///< The columns of the table that the decoder's outputs stand for.
  RowVector units;    ///< What lengths divide each of the decoder's values by.
  /// If positive, the decoder gives the counts of a cell that has this many in all, and `data` is scaled to that. The
  /// encoder then takes counts of any depth.
  double depth = 0;
  bool fractional = false;         ///< Whether such a model was trained on counts that are not whole numbers.
  std::vector<std::string> names;  ///< None, or one for each code.
  /// Pictures are measured after they are averaged down to this many pixels on their longer side; 0 for all pixels. By
  /// default, that is 64 for pictures of over 128.
  std::optional<Index> resolution;
  /// An ONNX model that gives roughly the measured outputs for a small part of the work. Paths start from its paths.
  std::string draft;
  std::optional<DataKind> kind;  ///< By default, it is told from the data, or else from the decoded codes.
  io::Settings summary;          ///< What commands need to know of the data when its rows are not kept.
  /// For cells: the layer, and any covariates that the encoder takes after each row's values.
  io::CellSource source;
  /// Where paths through the data may keep their graph. `load` sets it to a folder within the space's.
  std::filesystem::path graph_folder;
};

/// A latent space: a decoder, with the codes that show which part of it matters.
class Space {
 public:
  /// Throws InputError if a decoder cannot run or the parts do not fit each other.
  explicit Space(SpaceParts parts);
  /// The same, but what a decoder and its data lack is fitted: the codes, and with `fits_std` a standard deviation.
  /// A costly decoder gets a draft. Unless it `keeps_data`, a summary then replaces the data.
  [[nodiscard]] static Space complete(SpaceParts parts, bool fits_std, std::uint64_t seed = 0,
                                      const Progress& progress = {}, bool keeps_data = false);
  /// Data space itself: the points are their own codes.
  [[nodiscard]] static Space of_points(Matrix points, std::vector<std::string> labels = {});

  /// The same space with another tether.
  [[nodiscard]] Space with_tether(double tether) const;

  /// The same space with names for its outputs.
  [[nodiscard]] Space with_schema(io::Schema schema) const;

  /// Opens a folder in the format of docs/formats.md.
  [[nodiscard]] static Space load(const std::filesystem::path& folder);
  /// Writes the folder as a whole, or not at all. It replaces an older space, and nothing else.
  void save(const std::filesystem::path& folder) const;
  /// Throws what `save` would for this name, so that no long work is wasted.
  static void require_output(const std::filesystem::path& folder);

  /// The values in a code.
  [[nodiscard]] Index dim() const;
  /// The shape of the decoder's output for one code.
  [[nodiscard]] const Shape& output_shape() const;
  /// Whether the decoder gives a standard deviation beside its mean.
  [[nodiscard]] bool has_std() const;
  /// What a user should know of how the decoders were read, one sentence each.
  [[nodiscard]] Diagnostics notes() const;
  /// Everything that `save` stores.
  [[nodiscard]] const SpaceParts& parts() const { return *parts_; }
  /// The one that was given, or else the default.
  [[nodiscard]] double tether() const { return parts_->tether.value_or(0); }
  /// The latent points of the data, (n, dim).
  [[nodiscard]] const Matrix& codes() const { return parts_->codes; }

  /// The decoder's mean, (n, output shape…); for an ensemble, the mean of those.
  [[nodiscard]] FloatArray decode(ConstMatrixView points) const;
  /// The same as flat rows in float64, which keeps the digits of a column that lies far from 0.
  [[nodiscard]] Matrix decode_exactly(ConstMatrixView points) const;
  /// From the standard normal distribution: wrapped, for a hyperbolic latent, and uniform on a sphere.
  [[nodiscard]] Matrix sample_prior(Index count, std::uint64_t seed = 0) const;
  /// The codes of the `given` rows: by the encoder, or else by optimization from the nearest code. The error is the
  /// distance from the row to its decoded code; a row that is missed by more than any two outputs of the decoder
  /// differ is `out_of_range`.
  [[nodiscard]] Rows encode(const io::Dataset& given, const Progress& progress = {}) const;
  /// The same with the data's covariates, which a space of cells in batches may need.
  [[nodiscard]] Rows encode(const io::Data& given, const Progress& progress = {}) const;
  /// The class probabilities, (n, classes), that an ONNX classifier gives the decoded points.
  [[nodiscard]] Matrix classify(const std::filesystem::path& classifier, ConstMatrixView points,
                                Diagnostics* notes = nullptr) const;

  /// Fits a recipe to this space's data or, if it has none, to its decoded codes.
  [[nodiscard]] AmbientMetric fit_metric(const io::Settings& recipe, std::uint64_t seed = 0) const;

  /// The latent space under the pull-back of a metric on data space.
  [[nodiscard]] std::shared_ptr<const MetricManifold> manifold(const AmbientMetric& metric = {}) const;

 private:
  struct Running;
  friend struct SpaceAccess;

  Space() = default;

  std::shared_ptr<const SpaceParts> parts_;
  std::shared_ptr<const Running> running_;
};

}  // namespace geodesica
