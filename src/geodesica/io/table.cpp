#include "geodesica/io/table.h"

#include <algorithm>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/io/cells.h"

namespace geodesica::io {
namespace {

constexpr Index sampled_records = 50;

std::string_view plain_text(std::string_view text) {
  if (text.substr(0, 4096).find('\0') != std::string_view::npos) {
    throw InputError("this is neither UTF-8 text nor a .npy file; save it as CSV (UTF-8) or with numpy.save");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return text;
}

bool is_number(const std::string& cell) { return parse_number(cell, true).has_value(); }

/// The separator that splits most of the first lines into several cells, with a number among them if `numeric`.
/// A comma beside semicolons, tabs or spaces is a decimal mark.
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
      const bool stray = separator == ' ' && std::ranges::any_of(record.cells, [](const std::string& cell) {
                           return cell.ends_with(',') || cell.starts_with(',');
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

/// pandas writes the column numbers as names when a frame has none: ",0,1,2".
bool is_numbered_header(const std::vector<std::string>& cells, size_t first) {
  for (size_t i = first; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i - first)) return false;
  }
  return cells.size() > first;
}

bool names_row_ids(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return name.empty() || name == "id" || name == "index" || name == "unnamed: 0";
}

class TableParser {
 public:
  explicit TableParser(std::string_view text) : separator_(find_separator(text, true)), reader_(text, separator_) {}

  Array parse() {
    Record record;
    while (reader_.next(record)) {
      drop_trailing_empty(record.cells);
      if (record.comment && rows_ > 0 && record.cells.size() > 1 && is_number(record.cells.back()) &&
          std::ssize(record.cells) == columns_ + skipped_ &&
          record.cells[0].find_first_of("!?/") != std::string::npos) {
        record.comment = false;  // A spreadsheet's "#N/A" or "#DIV/0!" is a bad cell, and no comment.
      }
      if (record.comment) continue;
      if (rows_ == 0 && precedes_data(record)) {
        header_ = record;
      } else {
        add_row(record);
      }
    }
    if (rows_ == 0) throw InputError("there is no row of numbers; give one point a line");
    return {{rows_, columns_}, std::move(values_)};
  }

 private:
  /// Whether this is a title or a header.
  bool precedes_data(const Record& record) {
    const std::vector<std::string>& cells = record.cells;
    if (std::ranges::none_of(cells, is_number)) {
      // In a single column, text below the header is a bad value and no second header.
      return separator_ != '\n' || header_.cells.empty() || record.line > header_.line + 1;
    }
    if (cells[0].empty() && header_.cells.size() < cells.size() && is_numbered_header(cells, 1)) return true;
    RecordReader ahead = reader_;
    Record next;
    if (!ahead.next(next)) return false;
    drop_trailing_empty(next.cells);
    if (!is_number(cells[0]) && cells.size() != next.cells.size()) return true;  // A title that holds a number.
    if (header_.cells.size() != cells.size() && cells.size() > 1 && is_numbered_header(cells, 0) &&
        std::ranges::any_of(next.cells,
                            [](const std::string& cell) { return cell.find_first_of(".,") != std::string::npos; })) {
      throw InputError("line {}: '0, 1, …' may be column numbers or a point; name the columns, or write 0.0, 1.0, …",
                       record.line);
    }
    return false;
  }

  void add_row(const Record& record) {
    const auto width = std::ssize(record.cells);
    if (rows_ == 0) {
      const auto names = std::ssize(header_.cells);
      const bool named_id = names == width && names_row_ids(header_.cells[0]);
      // R leaves the column of row names out of the header.
      const bool unnamed_id = names > 1 && names + 1 == width && separator_ != ' ';
      skipped_ = width > 1 && (named_id || unnamed_id) ? 1 : 0;
      columns_ = (separator_ != ' ' && names > width ? names : width) - skipped_;
    }
    if (width != columns_ + skipped_) {
      throw InputError("line {}: {} cells, where {} are expected; give every row the same columns", record.line, width,
                       columns_ + skipped_);
    }
    for (Index column = skipped_; column < width; ++column) values_.push_back(read_cell(record, column));
    ++rows_;
  }

  double read_cell(const Record& record, Index column) {
    const std::string& cell = record.cells[column];
    const std::optional<double> value = parse_number(cell, true);
    if (!value || !std::isfinite(*value)) {
      throw InputError("line {}, column {}: {} is not a finite number; correct it, or remove the row or column",
                       record.line, column + 1, cell.empty() ? "an empty cell" : "'" + cell.substr(0, 40) + "'");
    }
    if (const size_t at = cell.find_first_of(".,"); at != std::string::npos) {
      if (decimal_mark_ != 0 && decimal_mark_ != cell[at]) {
        throw InputError("line {}, column {}: the table uses both '.' and ',' in numbers; remove thousands separators",
                         record.line, column + 1);
      }
      decimal_mark_ = cell[at];
    }
    return *value;
  }

  char separator_;
  RecordReader reader_;
  Record header_{};
  char decimal_mark_ = 0;
  Index skipped_ = 0;
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<double> values_;
};

}  // namespace

Array parse_table(std::string_view text) { return TableParser(plain_text(text)).parse(); }

std::vector<std::string> parse_labels(std::string_view text, Index count) {
  text = plain_text(text);
  RecordReader reader(text, find_separator(text, false));
  std::vector<Record> records;
  for (Record record; reader.next(record);) {
    drop_trailing_empty(record.cells);
    if (!record.comment) records.push_back(record);
  }
  // A title stands above an empty row.
  if (std::ssize(records) == count + 2 && records[1].line > records[0].line + 1) records.erase(records.begin());
  const bool has_header = std::ssize(records) == count + 1;
  if (std::ssize(records) != count && !has_header) {
    throw InputError("{} rows, but {} labels are needed; give one label a line", records.size(), count);
  }
  const size_t width = has_header && records[0].cells.size() == 2 && names_row_ids(records[0].cells[0]) ? 2 : 1;
  std::vector<std::string> labels;
  for (const Record& record : std::span(records).last(count)) {
    if (record.cells.size() != width) {
      throw InputError("line {}: {} cells; keep only the column of labels", record.line, record.cells.size());
    }
    labels.push_back(record.cells.back());
  }
  if (has_header && std::ranges::count(labels, records[0].cells.back()) > 0 && width == 1) {
    throw InputError("{} labels, but {} are needed; give one for each point", count + 1, count);
  }
  return labels;
}

}  // namespace geodesica::io
