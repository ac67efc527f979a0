#pragma once

#include <optional>

#include "cli/data.h"
#include "geodesica/counterfactual/decision.h"
#include "geodesica/io/table_data.h"

namespace geodesica::cli {

/// The arguments that name rows of data, and a classifier's decision on them.
class DecisionArguments {
 public:
  explicit DecisionArguments(Arguments& arguments);

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] Decision decision(const Space& space) const { return decision_of(space, classifier_, target_); }
  /// As a `Decision` takes them.
  [[nodiscard]] Matrix read(const Space& space);

  /// What `read` has read, if that was a text table for a space of tables.
  std::optional<io::CellTable> table;

 private:
  std::string file_;
  std::string classifier_;
  std::string target_;
  DataArguments data_;
};

}  // namespace geodesica::cli
