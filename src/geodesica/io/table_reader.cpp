#include "geodesica/io/table_reader.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <regex>
#include <set>
#include <span>

#include "geodesica/core/error.h"
#include "geodesica/core/matrix.h"
#include "geodesica/core/parallel.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/text.h"

namespace geodesica::io {
namespace {

/// The layout is judged by this many rows. Titles stand in their first half.
constexpr size_t sampled_records = 50;
constexpr size_t part_bytes = size_t{1} << 21;

/// A spreadsheet's failed formula, such as #DIV/0! or #WERT!.
bool is_failure(const std::string& cell) {
  return cell.starts_with('#') && cell.find(' ') == std::string::npos && cell.find_first_of("!?") == cell.size() - 1;
}

/// Whether the cell belongs in a column of numbers.
bool is_value(const std::string& cell) {
  return !cell.empty() && (is_number(cell) || is_missing(cell) || parse_truth(cell) || is_failure(cell));
}

bool has_values(const Record& record) { return std::ranges::any_of(record.cells, is_value); }

/// Without the empty cells at its end.
size_t filled_size(const Record& record) {
  return record.cells.rend() - std::find_if(record.cells.rbegin(), record.cells.rend(),
                                            [](const std::string& cell) { return !cell.empty(); });
}

bool is_hashed(const Record& record) {
  return !record.quoted && record.cells[0].starts_with('#') && !is_value(record.cells[0]);
}

/// "# text", as against "#tag".
bool is_prose(const Record& record, char separator) {
  const std::string& cell = record.cells[0];
  return is_hashed(record) &&
         (cell.size() > 1 ? cell[1] == ' ' || cell[1] == '#' : separator == ' ' || record.cells.size() == 1);
}

/// Markdown's line around a table that was copied from a page.
bool is_fence(const Record& record) { return record.cells.size() == 1 && record.cells[0].starts_with("```"); }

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

/// The one that splits the most rows alike and frees the most numbers; a line break if none splits half of the rows.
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

class TableReader {
 public:
  TableReader(std::string_view text, char separator, const Layout& layout)
      : text_(text),
        separator_(separator),
        layout_(layout),
        rows_(first_rows(text, separator)),
        width_(median_size(rows_)) {
    for (const Record& row : std::span(rows_).subspan(rows_.size() / 2)) {
      filled_ = std::max(filled_, std::min(width_, filled_size(row)));
      starts_with_numbers_ = starts_with_numbers_ || is_number(row.cells[0]);
    }
    std::erase_if(rows_, [&](const Record& row) { return is_comment(row); });
  }

  Table read() {
    const Index start = rows_.empty() ? 0 : is_textual() ? start_of_names() : start_of_values();
    Table table{.named = !header_.cells.empty(), .separator = separator_};
    const size_t width = table.named ? header_.cells.size() : width_;
    // Any link may have a weight.
    for (size_t i = 0; i < width + (is_textual() ? 1 : 0); ++i) table.columns.emplace_back(header_name(i), i + 1);
    size_t needed = std::min(filled_, width);
    while (needed > 1 && names_remarks(table.columns[needed - 1].name)) --needed;
    const auto [comments, titles, headers, hashed] = read_in_parts(table, {start, width, needed});
    std::erase_if(table.columns, [](const Cells& column) { return column.is_blank(); });
    if (table.rows() == 0) throw InputError("the table has no rows; give one on each line");
    auto& [left_out, others, facts] = table.remarks;
    if (titles > 0) left_out.push_back(fmt::format("{} line(s) of text above line {}", titles, start));
    if (comments > 0) left_out.push_back(fmt::format("{} comment(s) that start with #", comments));
    if (headers > 0) left_out.push_back(fmt::format("{} repeat(s) of the header", headers));
    if (hashed > 0) others.push_back(fmt::format("{} full row(s) that start with # are kept", hashed));
    return table;
  }

 private:
  /// The first line of the rows, their usual number of cells, and their least.
  struct Body {
    Index start;
    size_t width;
    size_t needed;
  };
  /// Comments, titles, repeats of the header, and rows that start with '#'.
  using Counts = Eigen::Array<Index, 4, 1>;

  /// Lines count from `base`, so that those of a later part are past all titles and the header.
  Counts read_rows(RecordReader& reader, Index base, const Body& body, Table& table) const {
    Counts counts = Counts::Zero();
    for (Record row; reader.next(row);) {
      if (row.line + base == header_.line || is_fence(row)) continue;
      const bool again = body.width > 1 && row.cells == header_.cells;
      if (const bool comment = is_comment(row); comment || again || row.line + base < body.start) {
        ++counts[comment ? 0 : again ? 2 : 1];
        continue;
      }
      const size_t size = row.cells.size();
      // A link may lack its weight or parent, and a row its remarks. Else no one can tell which cell is lost.
      if (filled_size(row) > table.columns.size() || (is_textual() ? 2 * size < body.width : size < body.needed)) {
        throw InputError("line {}: {} cell(s), where {} are expected; give every row the same columns", row.line, size,
                         body.width);
      }
      for (size_t i = 0; i < table.columns.size(); ++i)
        table.columns[i].add(i < size ? std::string_view(row.cells[i]) : "");
      table.lines.push_back(row.line);
      counts[3] += is_hashed(row) ? 1 : 0;
    }
    return counts;
  }

  /// Cuts the text at line breaks, for all threads. A cut within quotes leaves one open; after that or any other error,
  /// the text is read in one piece, which also gives the right line.
  std::array<Index, 4> read_in_parts(Table& table, const Body& body) const {
    std::vector<RecordReader> readers;
    for (std::string_view rest = text_; !rest.empty();) {
      const size_t size = std::min(rest.find('\n', part_bytes), rest.size() - 1) + 1;
      readers.emplace_back(rest.substr(0, size), separator_);
      rest.remove_prefix(size);
    }
    std::vector<Table> parts(readers.size(), table);
    std::vector<Counts> counts(readers.size());
    std::atomic<bool> fits = readers.size() > 1;
    parallel_for(fits ? std::ssize(readers) : 0, [&](Index k) {
      try {
        counts[k] = read_rows(readers[k], k == 0 ? 0 : body.start, body, parts[k]);
      } catch (const InputError&) {
        fits = false;
      }
    });
    Counts all = Counts::Zero();
    if (fits && readers[0].line() > body.start) {
      for (Index k = 0, lines = 0; k < std::ssize(parts); lines += readers[k++].line() - 1) {
        for (const Index line : parts[k].lines) table.lines.push_back(lines + line);
        all += counts[k];
      }
      parallel_for(std::ssize(table.columns), [&](Index j) {
        std::vector<Cells> pieces;
        for (Table& part : parts) pieces.push_back(std::move(part.columns[j]));
        table.columns[j].append(pieces);
      });
    } else {
      parts.clear();
      RecordReader reader(text_, separator_);
      all = read_rows(reader, 0, body, table);
    }
    return {all[0], all[1], all[2], all[3]};
  }

  [[nodiscard]] std::string header_name(size_t i) const {
    if (i >= header_.cells.size()) return "";
    return with_place(fmt::format("line {}, column {}", header_.line, i + 1),
                      [&] { return normalized(header_.cells[i]); });
  }

  [[nodiscard]] bool is_textual() const {
    return layout_.content == Content::links || layout_.content == Content::labels;
  }

  /// A line that starts with '#' is a row if it is full, and its column holds text.
  [[nodiscard]] bool is_comment(const Record& row) const {
    if (!is_hashed(row)) return false;
    const bool full = is_textual() ? row.cells.size() >= std::min<size_t>(width_, 2) : row.cells.size() == width_;
    return !full || starts_with_numbers_ || (is_prose(row, separator_) && (separator_ == ' ' || !has_values(row)));
  }

  [[nodiscard]] bool follows_gap(size_t i) const { return i > 0 && rows_[i].line > rows_[i - 1].line + 1; }

  /// Whether a header of `size` cells leaves out a first column of row names, as R's does.
  [[nodiscard]] bool lacks_row_names(size_t size, size_t body) const {
    if (size + 1 != width_ || filled_ != width_ || body == rows_.size()) return false;
    std::set<std::string> names;
    bool numbered = true;
    for (const Record& row : std::span(rows_).subspan(body)) {
      if (!names.insert(row.cells[0]).second) return false;
      numbered = numbered && row.cells[0] == std::to_string(names.size() - (rows_[body].cells[0] == "0" ? 1 : 0));
    }
    if (size == 1 || is_textual()) return numbered && rows_[body].quoted;
    return numbered || rows_[body].quoted || !is_value(rows_[body].cells[0]);
  }

  /// Takes the header, and gives the line at which the rows start.
  Index start_below(size_t header, size_t body) {
    header_ = as_header(rows_[header], separator_);
    const size_t size = header_.cells.size();
    if (lacks_row_names(size, body) || (size + 1 == filled_ && layout_.header == true && !is_textual())) {
      header_.cells.insert(header_.cells.begin(), "");
    } else if (size + 1 == filled_ && !is_textual()) {
      throw InputError(
          "line {}: the header is one cell short; add the name, or give {} if the first column holds row "
          "names",
          header_.line, option("header", "yes"));
    }
    return body < rows_.size() ? rows_[body].line : header_.line + 1;
  }

  /// The same where the last comment above the rows may be the header.
  Index start_at(size_t body) {
    Record last{};
    RecordReader reader(text_, separator_);
    for (Record row; reader.next(row) && row.line < rows_[body].line;) last = row;
    if (last.line == 0 || !is_hashed(last) || layout_.header == false) return rows_[body].line;
    last = as_header(last, separator_);
    if (is_known_header(last, layout_) || (!is_textual() && filled_size(last) == filled_ && !has_values(last)))
      header_ = last;
    return rows_[body].line;
  }

  Index start_of_names() {
    const auto is_title = [&](const Record& row) { return width_ > 1 && filled_size(row) == 1; };
    const size_t body = std::ranges::find_if_not(rows_, is_title) - rows_.begin();
    for (size_t i = body; i < rows_.size() && 2 * i <= sampled_records; ++i) {
      if ((i == body || follows_gap(i)) && is_known_header(as_header(rows_[i], separator_), layout_) &&
          (i == body || rows_[i].cells != rows_[body].cells)) {
        return start_below(i, i + 1);
      }
    }
    return start_at(body < rows_.size() ? body : 0);
  }

  [[nodiscard]] bool may_be_header(size_t i, size_t body) const {
    const size_t size = filled_size(rows_[i]);
    if (size == filled_ || lacks_row_names(size, body)) return true;
    return size > 1 && separator_ != ' ' && (size + 1 >= filled_ || (i + 1 < rows_.size() && !follows_gap(i + 1)));
  }

  /// The first row with values, but for titles that hold a number.
  [[nodiscard]] size_t find_values() const {
    bool headed = false;
    for (size_t i = 0; i < rows_.size(); ++i) {
      const Record& row = rows_[i];
      headed = headed || (!has_values(row) && filled_size(row) >= filled_);
      if (!has_values(row)) continue;
      if (i + 1 == rows_.size() || row.cells[0].empty() || is_value(row.cells[0])) return i;
      const Record& next = rows_[i + 1];
      const bool misfit = row.cells.size() != width_ && row.cells.size() != next.cells.size();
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
      const std::tuple score(is_known_header(rows_[i], layout_), cells.size() <= width_, names.size());
      if (!header || score > best || (score == best && follows_gap(i))) std::tie(header, best) = std::pair(i, score);
    }
    if (header) return start_below(*header, *header + (holds_units(*header + 1, values) ? 2 : 1));
    if (values == rows_.size()) return start_at(0);
    return is_header_of_numbers(values) ? start_below(values, values + 1) : start_at(values);
  }

  /// Whether the row has text above each of two or more numbers, where a row of data would have empty cells.
  [[nodiscard]] bool holds_units(size_t i, size_t values) const {
    if (i + 1 != values || values == rows_.size() || width_ == 1) return false;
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
  char separator_;
  const Layout& layout_;
  std::vector<Record> rows_;  ///< The first ones, without comments.
  size_t width_;              ///< Of the usual row.
  size_t filled_ = 0;         ///< The same without empty columns at the end.
  bool starts_with_numbers_ = false;
  Record header_{};
};

}  // namespace

Table read_table(std::string_view text, const Layout& layout) {
  const std::string converted = layout.encoding.empty() ? "" : decoded(text, layout.encoding);
  text = plain_text(layout.encoding.empty() ? text : converted);
  static const std::regex json(R"(^[\s[]*\{\s*")");
  if (std::regex_search(std::string(text.substr(0, 200)), json))
    throw InputError("this is JSON, and no table; save it as CSV");
  // Excel's line that names the separator. Its line break stays, so that the lines keep their numbers.
  if (text.starts_with("sep=") && text.find_first_of("\r\n") == 5)
    return TableReader(text.substr(5), text[4], layout).read();
  return TableReader(text, find_separator(text, layout), layout).read();
}

}  // namespace geodesica::io
