#pragma once

#include <optional>

#include "cli/data.h"
#include "geodesica/flows/flow.h"

namespace geodesica::cli {

/// The arguments that name a flow and its observations, and what they open.
class FlowArguments {
 public:
  /// Declares the first positional argument, and --given.
  explicit FlowArguments(Arguments& arguments);

  [[nodiscard]] const Flow& flow();
  /// Warns of observations for which the flow cannot be trusted.
  [[nodiscard]] Matrix given();
  [[nodiscard]] Matrix points(const std::string& file) { return read_flat_rows(file, flow().dim(), flow().schema()); }
  /// With each row in the shape of the data, or under the names of its columns.
  void write(const std::string& file, const Matrix& rows);

  /// Rows of `size` values. A file with just that many values is one row.
  [[nodiscard]] static Matrix read_flat_rows(const std::string& file, Index size, const io::Schema& expected = {});
  /// Observations in any form that the flow takes.
  [[nodiscard]] static Matrix read_predictions(const Flow& flow, const std::string& file);
  /// The same, with the warning.
  [[nodiscard]] static Matrix read_observations(const Flow& flow, const std::string& file);

 private:
  std::string folder_;
  std::string given_;
  std::optional<Flow> flow_;
};

/// Data in which values may be missing.
[[nodiscard]] io::Data read_simulations(const std::string& file, io::TableColumns columns = {});

}  // namespace geodesica::cli
