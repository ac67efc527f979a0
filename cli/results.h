#pragma once

#include <deque>
#include <string>
#include <variant>
#include <vector>

#include "geodesica/core/array.h"
#include "geodesica/core/status.h"

namespace geodesica::cli {

/// What a command prints to standard output.
class Results {
 public:
  using Cell = std::variant<Index, double, std::string, Status>;

  explicit Results(std::vector<std::string> columns = {}) : columns_(std::move(columns)) {}

  /// One cell for each column.
  void add(std::vector<Cell> row);

  /// Notes the rows that hold NaN or infinity, in an output that has no status column.
  template <class Values>
  void check_finite(const Values& output) {
    for (Index i = 0; i < output.rows(); ++i) {
      if (!output.row(i).allFinite()) not_finite_.push_back(i);
    }
  }
  [[nodiscard]] const std::vector<Index>& not_finite() const { return not_finite_; }

  /// Notes a result that did not converge and has no row.
  void flag(std::string message) { flags_.push_back(std::move(message)); }
  [[nodiscard]] const std::vector<std::string>& flags() const { return flags_; }

  /// As CSV with a header, or as a JSON list of objects. Nothing is printed if there are no columns.
  void print(bool json) const;

  /// The rows with a status that `is_failure`.
  [[nodiscard]] Index unconverged() const;

 private:
  /// A place in `texts_`, which keeps a cell at 16 bytes.
  struct Text {
    size_t place;
  };
  using Stored = std::variant<Index, double, Text, Status>;

  [[nodiscard]] size_t rows() const { return columns_.empty() ? 0 : cells_.size() / columns_.size(); }
  [[nodiscard]] std::vector<Cell> row(size_t i) const;

  std::vector<std::string> columns_;
  std::deque<Stored> cells_;  ///< Row after row.
  std::vector<std::string> texts_;
  std::vector<Index> not_finite_;
  std::vector<std::string> flags_;
};

}  // namespace geodesica::cli
