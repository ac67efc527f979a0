#include "cli/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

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

void Results::print(bool json) const {
  if (columns_.empty()) return;
  if (!json) {
    print_csv_row({columns_.begin(), columns_.end()});
    std::ranges::for_each(rows_, print_csv_row);
    return;
  }
  fmt::print("[");
  for (const std::vector<Cell>& row : rows_) {
    nlohmann::ordered_json object;
    for (size_t i = 0; i < row.size(); ++i) {
      object[columns_[i]] = std::visit([](const auto& value) { return as_json(value); }, row[i]);
    }
    fmt::print("{}\n{}", &row == rows_.data() ? "" : ",",
               object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  fmt::print("\n]\n");
}

Index Results::unconverged() const {
  const auto failed = [](const Cell& cell) {
    return std::holds_alternative<Status>(cell) && cell != Cell(Status::converged);
  };
  return std::ranges::count_if(rows_, [&](const std::vector<Cell>& row) { return std::ranges::any_of(row, failed); });
}

}  // namespace geodesica::cli
