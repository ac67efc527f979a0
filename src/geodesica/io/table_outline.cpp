#include "geodesica/io/table_outline.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "geodesica/core/error.h"
#include "geodesica/io/text.h"

namespace geodesica::io {
namespace {

/// The outline is judged by this many rows. Titles stand in their first half.
constexpr size_t sampled_records = 50;

/// A spreadsheet's failed formula, such as #DIV/0! or #WERT!.
bool is_failure(const std::string& cell) {
  return cell.starts_with('#') && cell.find(' ') == std::string::npos && cell.find_first_of("!?") == cell.size() - 1;
}

/// Whether the cell belongs in a column of numbers.
bool is_value(const std::string& cell) {
  return !cell.empty() && (is_number(cell) || is_missing(cell) || parse_truth(cell) || is_failure(cell));
}

bool has_values(const Record& record) { return std::ranges::any_of(record.cells, is_value); }

/// "# text", as against "#tag".
bool is_prose(const Record& record, char separator) {
  const std::string& cell = record.cells[0];
  return is_hashed(record) &&
         (cell.size() > 1 ? cell[1] == ' ' || cell[1] == '#' : separator == ' ' || record.cells.size() == 1);
}

/// The record as a header, without the '#' that NumPy puts in front.
Record as_header(Record record, char separator) {
  if (!is_hashed(record) || (record.cells[0] == "#" && separator != ' ')) return record;
  record.cells[0].erase(0, record.cells[0].find_first_not_of("# "));
  if (record.cells[0].empty() && separator == ' ' && record.cells.size() > 1) record.cells.erase(record.cells.begin());
  return record;
}

bool is_known_header(const Record& record, const Layout& layout) {
  std::vector<std::string> keys(filled_size(record));
  std::ranges::transform(std::span(record.cells).first(keys.size()), keys.begin(), name_key);
  return layout.is_header && layout.is_header(keys);
}

std::vector<Record> first_rows(std::string_view text, char separator) {
  std::vector<Record> rows;
  RecordReader reader(text, separator);
  try {
    for (Record record; rows.size() < sampled_records && reader.next(record);) {
      if (!is_prose(record, separator) && !is_fence(record)) rows.push_back(record);
    }
  } catch (const InputError&) {
    return rows;  // A quote may be open only under this separator.
  }
  return rows;
}

/// Of the later half of the rows, where there are no titles.
size_t median_size(const std::vector<Record>& rows) {
  std::vector<size_t> sizes;
  for (const Record& row : std::span(rows).subspan(rows.size() / 2)) sizes.push_back(row.cells.size());
  std::ranges::sort(sizes);
  return sizes.empty() ? 1 : sizes[sizes.size() / 2];
}

/// The numbers of a row if they rise in equal steps, as years and column numbers do; else none.
std::vector<double> even_steps(const Record& record) {
  std::vector<double> numbers;
  for (const std::string& cell : record.cells) {
    if (const std::optional<double> number = parse_number(cell)) numbers.push_back(*number);
  }
  for (size_t i = 1; i < numbers.size(); ++i) {
    const double step = numbers[1] - numbers[0];
    if (!(std::abs(numbers[i] - numbers[i - 1] - step) < 1e-6 * step)) return {};
  }
  return numbers;
}

class OutlineSearch {
 public:
  OutlineSearch(std::string_view text, char separator, const Layout& layout)
      : text_(text), layout_(layout), rows_(first_rows(text, separator)) {
    found_ = {separator, layout.content == Content::links || layout.content == Content::labels, median_size(rows_)};
    for (const Record& row : std::span(rows_).subspan(rows_.size() / 2)) {
      found_.filled = std::max(found_.filled, std::min(found_.width, filled_size(row)));
      found_.starts_with_numbers = found_.starts_with_numbers || is_number(row.cells[0]);
    }
    std::erase_if(rows_, [&](const Record& row) { return found_.is_comment(row); });
  }

  Outline run() {
    if (!rows_.empty()) found_.start = found_.is_textual ? start_of_names() : start_of_values();
    return found_;
  }

 private:
  [[nodiscard]] bool follows_gap(size_t i) const { return i > 0 && rows_[i].line > rows_[i - 1].line + 1; }

  /// Whether a header of `size` cells leaves out a first column of row names, as R's does.
  [[nodiscard]] bool lacks_row_names(size_t size, size_t body) const {
    if (size + 1 != found_.width || found_.filled != found_.width || body == rows_.size()) return false;
    std::set<std::string> names;
    bool numbered = true;
    for (const Record& row : std::span(rows_).subspan(body)) {
      if (!names.insert(row.cells[0]).second) return false;
      numbered = numbered && row.cells[0] == std::to_string(names.size() - (rows_[body].cells[0] == "0" ? 1 : 0));
    }
    if (size == 1 || found_.is_textual) return numbered && rows_[body].quoted;
    return numbered || rows_[body].quoted || !is_value(rows_[body].cells[0]);
  }

  /// Takes the header, and gives the line at which the rows start.
  Index start_below(size_t header, size_t body) {
    found_.header = as_header(rows_[header], found_.separator);
    const size_t size = found_.header.cells.size();
    if (lacks_row_names(size, body) || (size + 1 == found_.filled && layout_.header == true && !found_.is_textual)) {
      found_.header.cells.insert(found_.header.cells.begin(), "");
    } else if (size + 1 == found_.filled && !found_.is_textual) {
      throw InputError(
          "line {}: the header is one cell short; add the name, or give {} if the first column holds row "
          "names",
          found_.header.line, option("header", "yes"));
    }
    return body < rows_.size() ? rows_[body].line : found_.header.line + 1;
  }

  /// The same where the last comment above the rows may be the header.
  Index start_at(size_t body) {
    Record last{};
    RecordReader reader(text_, found_.separator);
    for (Record row; reader.next(row) && row.line < rows_[body].line;) last = row;
    if (last.line == 0 || !is_hashed(last) || layout_.header == false) return rows_[body].line;
    last = as_header(last, found_.separator);
    if (is_known_header(last, layout_) ||
        (!found_.is_textual && filled_size(last) == found_.filled && !has_values(last)))
      found_.header = last;
    return rows_[body].line;
  }

  Index start_of_names() {
    const auto is_title = [&](const Record& row) { return found_.width > 1 && filled_size(row) == 1; };
    const size_t body = std::ranges::find_if_not(rows_, is_title) - rows_.begin();
    for (size_t i = body; i < rows_.size() && 2 * i <= sampled_records; ++i) {
      if ((i == body || follows_gap(i)) && is_known_header(as_header(rows_[i], found_.separator), layout_) &&
          (i == body || rows_[i].cells != rows_[body].cells)) {
        return start_below(i, i + 1);
      }
    }
    return start_at(body < rows_.size() ? body : 0);
  }

  [[nodiscard]] bool may_be_header(size_t i, size_t body) const {
    const size_t size = filled_size(rows_[i]);
    if (size == found_.filled || lacks_row_names(size, body)) return true;
    return size > 1 && found_.separator != ' ' &&
           (size + 1 >= found_.filled || (i + 1 < rows_.size() && !follows_gap(i + 1)));
  }

  /// The first row with values, but for titles that hold a number.
  [[nodiscard]] size_t find_values() const {
    bool headed = false;
    for (size_t i = 0; i < rows_.size(); ++i) {
      const Record& row = rows_[i];
      headed = headed || (!has_values(row) && filled_size(row) >= found_.filled);
      if (!has_values(row)) continue;
      if (i + 1 == rows_.size() || row.cells[0].empty() || is_value(row.cells[0])) return i;
      const Record& next = rows_[i + 1];
      const bool misfit = row.cells.size() != found_.width && row.cells.size() != next.cells.size();
      if (has_values(next) ? headed || !misfit : headed && !follows_gap(i + 1)) return i;
    }
    return rows_.size();
  }

  Index start_of_values() {
    const size_t values = find_values();
    if (layout_.header == false) return start_at(values < rows_.size() ? values : 0);
    // Of the rows of text above, the header has the rows' width and the most names. Below it may stand units.
    std::optional<size_t> header;
    std::tuple<bool, bool, size_t> best;
    for (size_t i = 0; i < values && (values < rows_.size() || !header); ++i) {
      if (has_values(rows_[i]) || !may_be_header(i, values < rows_.size() ? values : i + 1)) continue;
      const std::vector<std::string>& cells = rows_[i].cells;
      std::set<std::string> names(cells.begin() + 1, cells.end());
      names.erase("");
      const std::tuple score(is_known_header(rows_[i], layout_), cells.size() <= found_.width, names.size());
      if (!header || score > best || (score == best && follows_gap(i))) std::tie(header, best) = std::pair(i, score);
    }
    if (header) return start_below(*header, *header + (holds_units(*header + 1, values) ? 2 : 1));
    if (values == rows_.size()) return start_at(0);
    return is_header_of_numbers(values) ? start_below(values, values + 1) : start_at(values);
  }

  /// Whether the row has text above each of two or more numbers, where a row of data would have empty cells.
  [[nodiscard]] bool holds_units(size_t i, size_t values) const {
    if (i + 1 != values || values == rows_.size() || found_.width == 1) return false;
    const auto &above = rows_[i].cells, &below = rows_[values].cells;
    Index units = 0;
    for (size_t j = 0; j < std::min(above.size(), below.size()); ++j) units += !above[j].empty() && is_number(below[j]);
    return units > 1;
  }

  /// Throws InputError if that cannot be told.
  [[nodiscard]] bool is_header_of_numbers(size_t i) const {
    const Record& row = rows_[i];
    if (layout_.header == true || is_known_header(row, layout_)) return true;
    if (i + 1 == rows_.size()) return false;
    const std::vector<double> steps = even_steps(row);
    const bool from_zero = !steps.empty() && steps[0] == 0 && steps.back() + 1 == static_cast<double>(steps.size());
    if (names_row_ids(row.cells[0]) && (!row.cells[0].empty() || from_zero || steps.size() > 2)) return true;
    if (steps.size() < 2 || (steps.size() > 2 && even_steps(rows_[i + 1]).size() > 2)) return false;
    const auto has_fraction = [](const Record& record) {
      return std::ranges::any_of(record.cells, [](const std::string& cell) {
        return is_number(cell) && cell.find_first_of(".,") != std::string::npos;
      });
    };
    const bool stands_out = !has_fraction(row) && has_fraction(rows_[i + 1]);
    const bool years = steps[0] >= 1000 && steps[1] == steps[0] + 1 && !has_fraction(row);
    if ((stands_out && from_zero) ||
        (layout_.content == Content::data && (years || steps.size() + (stands_out ? 1 : 0) > 3))) {
      throw InputError("line {}: '{}, {}, …' may be a header or a row; name the columns with words{}", row.line,
                       steps[0], steps[1],
                       layout_.content == Content::data
                           ? fmt::format(", or give {} or {}", option("header", "yes"), option("header", "no"))
                           : "");
    }
    return false;
  }

  std::string_view text_;
  const Layout& layout_;
  std::vector<Record> rows_;  ///< The first ones, without comments.
  Outline found_;
};

}  // namespace

size_t filled_size(const Record& record) {
  return record.cells.rend() - std::find_if(record.cells.rbegin(), record.cells.rend(),
                                            [](const std::string& cell) { return !cell.empty(); });
}

bool is_hashed(const Record& record) {
  return !record.quoted && record.cells[0].starts_with('#') && !is_value(record.cells[0]);
}

bool is_fence(const Record& record) { return record.cells.size() == 1 && record.cells[0].starts_with("```"); }

bool Outline::is_comment(const Record& row) const {
  if (!is_hashed(row)) return false;
  const bool full = is_textual ? row.cells.size() >= std::min<size_t>(width, 2) : row.cells.size() == width;
  return !full || starts_with_numbers || (is_prose(row, separator) && (separator == ' ' || !has_values(row)));
}

char find_separator(std::string_view text, const Layout& layout) {
  char best = '\n';
  Index best_score = 0;
  for (const char separator : std::string_view(layout.content == Content::labels ? "\t;|," : "\t;| ,")) {
    const std::vector<Record> rows = first_rows(text, separator);
    const size_t width = median_size(rows);
    if (width == 1 || (separator == ' ' && best == '\t')) continue;
    // A label may list several concepts, as in "round;red".
    const auto heads_several = [&](const Record& row) { return row.cells.size() > 1 && is_known_header(row, layout); };
    if (layout.content == Content::labels && (separator == ';' || separator == '|') &&
        std::ranges::none_of(rows, heads_several)) {
      continue;
    }
    // "big cat,animal" splits at blanks too.
    const auto is_unsplit = [&](const std::string& cell) {
      return separator == ' ' && cell.find_first_of(",;|") != std::string::npos && !is_number(cell);
    };
    Index score = 0;
    for (const Record& row : rows) {
      if (row.cells.size() != width) continue;
      // An inch mark, as in 5" disk, is a stray quote under any separator.
      const bool is_clean = !row.stray_quote && std::ranges::none_of(row.cells, is_unsplit);
      score += 1 + (is_clean ? 2 : 0) + (is_clean ? 2 : 1) * std::ranges::count_if(row.cells, is_value);
    }
    if (score > best_score) std::tie(best, best_score) = std::pair(separator, score);
  }
  return best;
}

Outline find_outline(std::string_view text, char separator, const Layout& layout) {
  return OutlineSearch(text, separator, layout).run();
}

}  // namespace geodesica::io
