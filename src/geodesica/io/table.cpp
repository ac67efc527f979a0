#include "geodesica/io/table.h"

#include <algorithm>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/table_layout.h"

namespace geodesica::io {
namespace {

/// Text that is neither a mistyped number nor the mark of a missing one.
bool is_word(const std::string& cell) {
  const std::string text = lower_case(cell);
  return text.find_first_of("0123456789#") == std::string::npos &&
         text.find_first_of("abcdefghijklmnopqrstuvwxyz") != std::string::npos && !is_number(text) && text != "na" &&
         text != "n/a" && text != "null" && text != "true" && text != "false";
}

/// pandas writes the column numbers as names when a frame has none: ",0,1,2".
bool is_numbered_header(const std::vector<std::string>& cells, size_t first) {
  for (size_t i = first; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i - first)) return false;
  }
  return cells.size() > first;
}

bool names_remarks(const std::string& cell) {
  const std::string name = lower_case(cell);
  return name.starts_with("remark") || name.starts_with("note") || name.starts_with("comment") || name == "description";
}

template <class T>
class TableParser {
 public:
  /// Without `wanted`, no column holds labels.
  TableParser(std::string_view text, const TableColumns* wanted)
      : separator_(find_separator(text, true)), reader_(text, separator_), wanted_(wanted) {}

  BasicArray<T> parse() {
    Record record;
    while (reader_.next(record)) {
      drop_trailing_empty(record.cells);
      // Spreadsheets in other languages have other names for a failed formula.
      if (record.comment && record.cells.size() > 1 && is_number(record.cells.back()) &&
          record.cells[0].find(' ') == std::string::npos && record.cells[0].find_first_of("!?/") != std::string::npos) {
        record.comment = false;
        record.cells[0].insert(0, 1, '#');
      }
      if (record.comment && rows_ == 0 && names_a_column(record)) header_ = record;
      if (record.comment) continue;
      if (rows_ == 0 && precedes_data(record)) {
        header_ = record;
      } else {
        add_row(record);
      }
    }
    if (values_.empty()) throw InputError("there is no row of numbers; give one point a line");
    for (size_t column = 0; column < roles_.size(); ++column) {
      if (roles_[column] == Role::blank) refuse(first_, column);
      if (roles_[column] == Role::words)
        notes.push_back(fmt::format("the column '{}' holds words, and is left out", header_.cells[column]));
    }
    const Index columns = std::ssize(values_) / rows_;
    return {{rows_, columns}, std::move(values_)};
  }

  std::vector<std::string> labels;
  std::vector<std::string> notes;

 private:
  /// A column is `blank` until its first word shows that it holds `words`.
  enum class Role : std::uint8_t { value, label, ignored, row_name, blank, words };

  [[nodiscard]] std::string label_name() const { return wanted_->label.empty() ? "label" : wanted_->label; }

  [[nodiscard]] bool names_a_column(const Record& record) const {
    return wanted_ != nullptr && std::ranges::any_of(record.cells, [&](const std::string& cell) {
             return !is_number(cell) && lower_case(cell) == lower_case(label_name());
           });
  }

  /// Whether this is a title or a header.
  bool precedes_data(const Record& record) {
    const std::vector<std::string>& cells = record.cells;
    if (names_a_column(record) && !names_a_column(header_)) return true;
    if (std::ranges::none_of(cells, is_number)) {
      // In a single column, text below the header is a bad value and no second header.
      return separator_ != '\n' || header_.cells.empty() || record.line > header_.line + 1;
    }
    if (names_row_ids(cells[0]) && header_.cells.size() < cells.size() && is_numbered_header(cells, 1)) return true;
    RecordReader ahead = reader_;
    Record next;
    if (!ahead.next(next)) return false;
    drop_trailing_empty(next.cells);
    // A title that holds a number.
    if (!is_number(cells[0]) && cells.size() != next.cells.size() && cells.size() != header_.cells.size()) return true;
    if (header_.cells.size() != cells.size() && cells.size() > 1 && is_numbered_header(cells, 0) &&
        std::ranges::any_of(next.cells,
                            [](const std::string& cell) { return cell.find_first_of(".,") != std::string::npos; })) {
      throw InputError("line {}: '0, 1, …' may be column numbers or a point; name the columns, or write 0.0, 1.0, …",
                       record.line);
    }
    return false;
  }

  /// By its name in any letter case, or by its number.
  [[nodiscard]] size_t find_column(const std::string& wanted) const {
    const std::vector<std::string>& names = header_.cells;
    const auto found = std::ranges::find(names, lower_case(wanted), lower_case);
    if (found != names.end()) return found - names.begin();
    const double number = parse_number(wanted).value_or(0);
    if (number >= 1 && number <= static_cast<double>(roles_.size())) return static_cast<size_t>(number) - 1;
    if (names.empty())
      throw InputError("the table has no header, so no column '{}'; give its number, from 1 to {}", wanted,
                       roles_.size());
    return find_name(wanted, names, "column");
  }

  void assign_roles(const Record& first) {
    std::vector<std::string>& names = header_.cells;
    const size_t width = first.cells.size();
    // R leaves the column of row names out of the header.
    if (names.size() > 1 && names.size() + 1 == width && separator_ != ' ') names.insert(names.begin(), "");
    roles_.assign(separator_ != ' ' ? std::max(names.size(), width) : width, Role::value);
    if (names.size() != roles_.size()) names.clear();
    if (wanted_ != nullptr) {
      for (const std::string& name : wanted_->ignored) roles_[find_column(name)] = Role::ignored;
      if (!wanted_->label.empty() || names_a_column(header_)) roles_[find_column(label_name())] = Role::label;
      if (wanted_->label.empty() && names_a_column(header_)) notes.emplace_back("the column 'label' is read as labels");
    }
    for (size_t i = 0; i < names.size() && width > 1; ++i) {
      const bool ids = names_row_ids(names[i]) && (i == 0 || !names[i].empty());
      if (roles_[i] != Role::value || !(ids || (i == 0 && !first.cells[0].empty() && !is_number(first.cells[0]))))
        continue;
      roles_[i] = ids ? Role::ignored : Role::row_name;
      if (!names[i].empty())
        notes.push_back(fmt::format("the column '{}' is read as row names, and left out", names[i]));
    }
    // Unless the labels are known, a column of words may be meant as them, and is refused.
    const bool wants_labels = wanted_ != nullptr && std::ranges::count(roles_, Role::label) == 0;
    const bool may_be_missing = wanted_ != nullptr && wanted_->allows_missing;
    for (size_t i = 0; i < names.size() && width > 1; ++i) {
      if (roles_[i] != Role::value || (wants_labels && !names_remarks(names[i]))) continue;
      const std::string cell = i < width ? first.cells[i] : "";
      if (is_word(cell) || (cell.empty() && !may_be_missing)) roles_[i] = Role::blank;
    }
    first_ = first;
    first_.cells.resize(roles_.size());
  }

  void add_row(Record& record) {
    if (rows_ == 0) assign_roles(record);
    if (record.cells.size() > roles_.size() || (record.cells.size() < roles_.size() && header_.cells.empty())) {
      throw InputError("line {}: {} cells, where {} are expected; give every row the same columns", record.line,
                       record.cells.size(), roles_.size());
    }
    record.cells.resize(roles_.size());
    for (size_t column = 0; column < roles_.size(); ++column) {
      const std::string& cell = record.cells[column];
      if (roles_[column] == Role::value) values_.push_back(read_cell(record, column));
      // A number among the names shows that the first was a bad value.
      if (roles_[column] == Role::row_name && is_number(cell)) refuse(first_, column);
      if ((roles_[column] == Role::blank || roles_[column] == Role::words) && !cell.empty()) {
        if (is_number(cell)) refuse(first_, column);
        if (is_word(cell)) roles_[column] = Role::words;
      }
      if (roles_[column] != Role::label) continue;
      if (cell.empty())
        throw InputError("{}: the label is missing; fill it in, or remove the row", place(record, column));
      labels.push_back(plain_label(cell));
    }
    ++rows_;
  }

  [[nodiscard]] std::string place(const Record& record, size_t column) const {
    return fmt::format("line {}, column {}{}", record.line, column + 1,
                       header_.cells.empty() ? "" : " ('" + header_.cells[column].substr(0, 40) + "')");
  }

  [[noreturn]] void refuse(const Record& record, size_t column) const {
    const std::string& cell = record.cells[column];
    const bool may_be_text = wanted_ != nullptr && record.line == first_.line && !cell.empty();
    throw InputError(
        "{}: {} is not a finite number; correct it, or {}", place(record, column),
        cell.empty() ? "an empty cell" : "'" + cell.substr(0, 40) + "'",
        may_be_text ? "name the column with --label-column or --ignore-column" : "remove the row or column");
  }

  T read_cell(const Record& record, size_t column) {
    const std::string& cell = record.cells[column];
    const auto value = static_cast<T>(parse_number(cell, true).value_or(HUGE_VAL));
    if (!std::isfinite(value)) {
      const bool missing = cell.empty() || is_number(cell) || lower_case(cell) == "na";
      if (!missing || wanted_ == nullptr || !wanted_->allows_missing) refuse(record, column);
      return std::numeric_limits<T>::quiet_NaN();
    }
    if (const size_t at = cell.find_first_of(".,"); at != std::string::npos) {
      if (decimal_mark_ != 0 && decimal_mark_ != cell[at]) {
        throw InputError("{}: the table uses both '.' and ',' in numbers; remove thousands separators",
                         place(record, column));
      }
      decimal_mark_ = cell[at];
    }
    return value;
  }

  char separator_;
  RecordReader reader_;
  const TableColumns* wanted_;
  Record header_{};
  Record first_{};
  std::vector<Role> roles_;
  char decimal_mark_ = 0;
  Index rows_ = 0;
  std::vector<T> values_;
};

}  // namespace

Array parse_table(std::string_view text) { return TableParser<double>(plain_text(text), nullptr).parse(); }

template <class T>
LabelledTable<T> parse_labelled_table(std::string_view text, const TableColumns& columns) {
  TableParser<T> parser(plain_text(text), &columns);
  BasicArray<T> values = parser.parse();
  return {std::move(values), std::move(parser.labels), std::move(parser.notes)};
}

template LabelledTable<float> parse_labelled_table(std::string_view, const TableColumns&);
template LabelledTable<double> parse_labelled_table(std::string_view, const TableColumns&);

}  // namespace geodesica::io
