#pragma once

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

  void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }

  /// As CSV with a header, or as a JSON list of objects. Nothing is printed if there are no columns.
  void print(bool json) const;

  /// The rows with a status other than `converged`.
  [[nodiscard]] Index unconverged() const;

 private:
  std::vector<std::string> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace geodesica::cli
