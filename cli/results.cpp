#include "cli/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "geodesica/io/cells.h"

namespace geodesica::cli {
namespace {

std::string as_csv(Index value) { return fmt::to_string(value); }
std::string as_csv(double value) { return fmt::format("{:.9g}", value); }
std::string as_csv(const std::string& value) { return io::csv_text(value); }
std::string as_csv(Status value) { return std::string(to_string(value)); }

nlohmann::ordered_json as_json(Status value) { return to_string(value); }
nlohmann::ordered_json as_json(const auto& value) { return value; }

void print_csv_row(const std::vector<Results::Cell>& row) {
  std::vector<std::string> cells;
  cells.reserve(row.size());
  for (const Results::Cell& cell : row)
    cells.push_back(std::visit([](const auto& value) { return as_csv(value); }, cell));
  fmt::print("{}\n", fmt::join(cells, ","));
}

}  // namespace

void Results::add(std::vector<Cell> row) {
  if (row.size() != columns_.size()) throw std::logic_error("a row of results does not fit their columns");
  const auto store = [&]<class Value>(Value& value) -> Stored {
    if constexpr (std::is_same_v<Value, std::string>) {
      texts_.push_back(std::move(value));
      return Text{texts_.size() - 1};
    } else {
      return value;
    }
  };
  for (Cell& cell : row) cells_.push_back(std::visit(store, cell));
}

std::vector<Results::Cell> Results::row(size_t i) const {
  const auto fetch = [&]<class Value>(const Value& value) -> Cell {
    if constexpr (std::is_same_v<Value, Text>) {
      return texts_[value.place];
    } else {
      return value;
    }
  };
  std::vector<Cell> cells;
  for (size_t k = 0; k < columns_.size(); ++k) cells.push_back(std::visit(fetch, cells_[i * columns_.size() + k]));
  return cells;
}

void Results::print(bool json) const {
  if (columns_.empty()) return;
  if (!json) {
    print_csv_row({columns_.begin(), columns_.end()});
    for (size_t i = 0; i < rows(); ++i) print_csv_row(row(i));
    return;
  }
  fmt::print("[");
  for (size_t i = 0; i < rows(); ++i) {
    nlohmann::ordered_json object;
    for (size_t k = 0; const Cell& cell : row(i))
      object[columns_[k++]] = std::visit([](const auto& value) { return as_json(value); }, cell);
    fmt::print("{}\n{}", i == 0 ? "" : ",", object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  fmt::print("\n]\n");
}

Index Results::unconverged() const {
  const auto failed = [](const Cell& cell) {
    return std::holds_alternative<Status>(cell) && is_failure(std::get<Status>(cell));
  };
  Index count = 0;
  for (size_t i = 0; i < rows(); ++i) count += std::ranges::any_of(row(i), failed) ? 1 : 0;
  return count;
}

}  // namespace geodesica::cli
