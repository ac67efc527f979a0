#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "geodesica/io/dataset.h"
#include "geodesica/io/schema.h"
#include "geodesica/manifold/manifold.h"
#include "geodesica/net/training_options.h"

namespace geodesica {

namespace flows {
struct Parts;
struct Access;
}  // namespace flows

/// An invertible network from data x to standard normal codes z, which may depend on an observation. Points are flat
/// rows, in which a category is its position among the schema's. Each `given` has one observation for each row, or one
/// for all; it is empty if the flow takes none, or is for one `observation` alone.
class Flow {
 public:
  /// For the library itself; a flow comes from `fit_flow` or `load`.
  explicit Flow(std::shared_ptr<const flows::Parts> parts) : parts_(std::move(parts)) {}

  /// A folder in the format of docs/formats.md.
  [[nodiscard]] static Flow load(const std::filesystem::path& folder);
  /// Writes such a folder, as a whole or not at all.
  void save(const std::filesystem::path& folder) const;
  /// Throws what `save` would for this name.
  static void require_output(const std::filesystem::path& folder);

  /// The values in a flat row of the data, and in a code.
  [[nodiscard]] Index dim() const;
  /// Of a row of the data.
  [[nodiscard]] const Shape& shape() const;
  /// The values in an observation, or 0.
  [[nodiscard]] Index given_size() const;
  /// The columns of the data, if it was a table with a header.
  [[nodiscard]] const io::Schema& schema() const;
  /// The same for the observations.
  [[nodiscard]] const io::Schema& given_schema() const;

  /// The observation for which the simulations were chosen, or nothing. For any other, the flow is wrong.
  [[nodiscard]] const Matrix& observation() const;
  /// A `given` from an array of one observation or many. Sets and series with fewer members are filled up with NaN.
  [[nodiscard]] Matrix observations(const Array& array) const;

  /// −∞ outside the bounds, and for a value that a discrete column never had. The error is 0, or the standard error
  /// where the determinant is estimated.
  [[nodiscard]] Scalars log_prob(const Matrix& x, const Matrix& given = {}, std::uint64_t seed = 0) const;
  /// The codes z of the rows x, (rows, dim).
  [[nodiscard]] Matrix encode(const Matrix& x, const Matrix& given = {}) const;
  /// The error is the last change of any inverse that iterates.
  [[nodiscard]] Rows decode(const Matrix& z, const Matrix& given = {}) const;
  /// Columns of whole numbers get whole numbers.
  [[nodiscard]] Rows sample(Index count, const Matrix& given = {}, std::uint64_t seed = 0) const;

  struct Masses {
    Index column;
    RowVector values;
    Matrix probabilities;  ///< (observations, values)
  };
  /// For each discrete column, the probability of each of its values. Those of the first are exact; for the others,
  /// the earlier columns are sampled, which leaves a standard error below 0.008.
  [[nodiscard]] std::vector<Masses> probabilities(const Matrix& given = {}, std::uint64_t seed = 0) const;

  /// For each observation, its distance from the simulated ones. Above 1, the flow has seen nothing like it.
  [[nodiscard]] Vector novelty(const Matrix& given) const;
  /// A warning if the flow cannot be trusted for these observations, and else nothing.
  [[nodiscard]] std::string doubt(const Matrix& given) const;

  /// Some rows that training held out, (rows, dim); none without `keep_data`.
  [[nodiscard]] const Matrix& held_out() const;
  /// The observation of each of those.
  [[nodiscard]] const Matrix& held_out_given() const;

  /// Writes `decode`, for one observation, as an ONNX decoder. Throws InputError if the inverse iterates.
  void export_decoder(const std::filesystem::path& file, const Matrix& given = {}) const;

 private:
  friend struct flows::Access;

  std::shared_ptr<const flows::Parts> parts_;
};

/// docs/flows.md describes them. `automatic` is `spline` up to 32 dimensions, and else `coupling`.
enum class FlowKind : std::uint8_t { automatic, coupling, spline, autoregressive, residual };
/// What an observation is: one vector, members in no order, or steps in time. The last two are (members, values).
enum class Summary : std::uint8_t { vector, set, series };
/// What NaN in a simulated observation means. Members of a set, or last steps of a series, that are all NaN only make
/// it shorter.
enum class Missing : std::uint8_t {
  failed,     ///< The simulation failed, and is dropped.
  simulated,  ///< The value is missing, as it may be from a real observation.
  random,     ///< The same, and training hides further values at random, so that any may be missing later.
};
/// `automatic` gives images convolutions.
enum class FlowLayers : std::uint8_t { automatic, dense, convolutional };

/// The names of the values of `FlowKind`, in their order.
[[nodiscard]] const std::vector<std::string>& flow_kind_names();
/// The same for `Summary`.
[[nodiscard]] const std::vector<std::string>& summary_names();
/// The same for `FlowLayers`.
[[nodiscard]] const std::vector<std::string>& flow_layer_names();
/// The same for `Missing`.
[[nodiscard]] const std::vector<std::string>& missing_names();

/// A 0 stands for the flow's own choice.
struct FlowOptions {
  FlowKind model = FlowKind::automatic;
  FlowLayers architecture = FlowLayers::automatic;
  Index blocks = 0;
  Index hidden = 0;
  Summary summary = Summary::vector;
  /// Rows of a least and a greatest value, which may be infinite: one for each column, or one for all. Without
  /// any, a column whose values come near 0 and never pass it is bounded there.
  Matrix bounds;
  TrainingOptions training;
  io::Schema schema;  ///< These two are kept with the flow.
  io::Schema given_schema;
  Missing missing = Missing::failed;
  /// The observation for which the simulations were chosen, if they are not from the whole prior.
  Array observation;
  bool keep_data = false;  ///< Whether the flow keeps the rows that training held out, and not only their ranks.
};

struct FlowFit {
  Flow flow;
  TrainingReport training;  ///< Its losses are −log p.
  Index dropped;            ///< Rows with a value that is not finite.
};

/// Learns p(x), or p(x | given) if `given` has rows.
[[nodiscard]] FlowFit fit_flow(const io::Dataset& x, const io::Dataset& given = {}, const FlowOptions& options = {});

}  // namespace geodesica
