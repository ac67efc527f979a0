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
}

/// An invertible network from data x to standard normal codes z, which may depend on an observation. Points are flat
/// rows. Each `given` has one observation for each row, or one for all; it is empty if the flow takes none.
class Flow {
 public:
  explicit Flow(std::shared_ptr<const flows::Parts> parts) : parts_(std::move(parts)) {}

  /// A folder in the format of docs/formats.md.
  [[nodiscard]] static Flow load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  /// Throws what `save` would for this name.
  static void require_output(const std::filesystem::path& folder);

  [[nodiscard]] Index dim() const;
  /// Of a row of the data.
  [[nodiscard]] const Shape& shape() const;
  /// The values in an observation, or 0.
  [[nodiscard]] Index given_size() const;
  /// The columns of the data and of the observations, if those came from tables with a header.
  [[nodiscard]] const io::Schema& schema() const;
  [[nodiscard]] const io::Schema& given_schema() const;

  /// −∞ outside the bounds. The error is 0, or the standard error where the determinant is estimated.
  [[nodiscard]] Scalars log_prob(const Matrix& x, const Matrix& given = {}, std::uint64_t seed = 0) const;
  [[nodiscard]] Matrix encode(const Matrix& x, const Matrix& given = {}) const;
  /// The error is the last change of any inverse that iterates.
  [[nodiscard]] Rows decode(const Matrix& z, const Matrix& given = {}) const;
  [[nodiscard]] Rows sample(Index count, const Matrix& given = {}, std::uint64_t seed = 0) const;

  /// For each observation, its distance from the simulated ones. Above 1, the flow has seen nothing like it.
  [[nodiscard]] Vector novelty(const Matrix& given) const;

  /// Some rows that training held out, and their observations.
  [[nodiscard]] const Matrix& held_out() const;
  [[nodiscard]] const Matrix& held_out_given() const;

  /// Writes `decode`, for one observation, as an ONNX decoder. Throws InputError if the inverse iterates.
  void export_decoder(const std::filesystem::path& file, const Matrix& given = {}) const;

 private:
  std::shared_ptr<const flows::Parts> parts_;
};

/// docs/flows.md describes them. `automatic` is `spline` up to 32 dimensions, and else `coupling`.
enum class FlowKind : std::uint8_t { automatic, coupling, spline, autoregressive, residual };
/// What an observation is: one vector, members in no order, or steps in time. The last two are (members, values).
enum class Summary : std::uint8_t { vector, set, series };
/// `automatic` gives images convolutions.
enum class FlowLayers : std::uint8_t { automatic, dense, convolutional };

/// Each in the order of the values.
[[nodiscard]] const std::vector<std::string>& flow_kind_names();
[[nodiscard]] const std::vector<std::string>& summary_names();
[[nodiscard]] const std::vector<std::string>& flow_layer_names();

/// A 0 stands for the flow's own choice.
struct FlowOptions {
  FlowKind model = FlowKind::automatic;
  FlowLayers architecture = FlowLayers::automatic;
  Index blocks = 0;
  Index hidden = 0;
  Summary summary = Summary::vector;
  /// Rows of a least and a greatest value, which may be infinite: one for each column, or one for all.
  Matrix bounds;
  TrainingOptions training;
  io::Schema schema;  ///< These two are kept with the flow.
  io::Schema given_schema;
};

struct FlowFit {
  Flow flow;
  TrainingReport training;  ///< Its losses are −log p.
  Index dropped;            ///< Rows with a value that is not finite.
};

/// Learns p(x), or p(x | given) if `given` has rows.
[[nodiscard]] FlowFit fit_flow(const io::Dataset& x, const io::Dataset& given = {}, const FlowOptions& options = {});

}  // namespace geodesica
