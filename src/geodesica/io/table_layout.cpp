#include "geodesica/io/table_layout.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"

namespace geodesica::io {

constexpr Index sampled_records = 50;

bool is_number(const std::string& cell) { return parse_number(cell, true).has_value(); }

char find_separator(std::string_view text, bool numeric) {
  char best = ',';
  Index best_score = 0;
  for (const char separator : std::string_view(numeric ? "\t;| ," : "\t;,")) {
    RecordReader reader(text, separator);
    Record record;
    Index score = 0;
    Index records = 0;
    for (; records < sampled_records && reader.next(record); ++records) {
      const auto numbers = std::ranges::count_if(record.cells, is_number);
      // "1, 2" splits at blanks too, into "1," and "2".
      const bool stray = separator != ',' && std::ranges::any_of(record.cells, [&](const std::string& cell) {
                           if (separator != ' ') return separator == '|' && std::ranges::count(cell, ',') > 1;
                           return cell.ends_with(',') || cell.starts_with(',') ||
                                  (cell.find(',') != std::string::npos && !is_number(cell));
                         });
      if (!record.comment && !stray && record.cells.size() > 1 && (!numeric || numbers > 0)) ++score;
    }
    if (score > best_score && (numeric || score + 2 >= records) && (numeric || 2 * score > records)) {
      best = separator;
      best_score = score;
    }
  }
  return best_score > 0 ? best : '\n';
}

void drop_trailing_empty(std::vector<std::string>& cells) {
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

bool names_row_ids(const std::string& cell) {
  const std::string name = lower_case(cell);
  return name.empty() || name == "id" || name == "index" || name == "unnamed: 0" || name.ends_with("_id") ||
         name.ends_with(" id");
}

std::string plain_label(const std::string& cell) {
  const auto number = cell.find_first_of(".,") != std::string::npos ? parse_number(cell, true) : std::nullopt;
  return number && *number == std::floor(*number) ? fmt::format("{}", *number) : cell;
}

}  // namespace geodesica::io
