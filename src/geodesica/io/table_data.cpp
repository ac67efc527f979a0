#include "geodesica/io/table_data.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>
#include <set>
#include <utility>

#include "geodesica/core/error.h"
#include "geodesica/core/look_alikes.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/column_survey.h"
#include "geodesica/io/table_reader.h"
#include "geodesica/io/text.h"

namespace geodesica::io {
namespace {

constexpr size_t max_categories = 1000;
constexpr std::array number_names{"no", "no.", "nr", "nr.", "row"};
/// Fewer rows are typed by hand, in small whole numbers that may add up by chance.
constexpr Index least_summed_rows = 5;

/// Such as $1,200, 12% or 1 234,5.
bool is_dressed_number(const std::string& cell) {
  return std::ranges::any_of(cell, [](unsigned char c) { return std::isdigit(c) != 0; }) &&
         std::ranges::none_of(cell, [](unsigned char c) { return std::isalpha(c) != 0; });
}

/// Such as 2021-06-15, 15.6.2021 or 6/15/21, perhaps with a time.
bool is_date(const std::string& cell) {
  static const std::regex pattern(R"((\d{4}-\d\d(-\d\d)?|\d{1,4}/\d\d?/\d{1,4}|\d\d?\.\d\d?\.\d{4})([T ]\d\d?:.*)?)");
  return cell.size() < 64 && std::regex_match(cell, pattern);
}

std::string title_of(const Cells& column) {
  return column.name.empty() ? fmt::format("column {}", column.position) : excerpt(column.name);
}

/// Chooses a table's columns, and reads them.
class ColumnReader {
 public:
  ColumnReader(const Table& table, const TableColumns& wanted, Content content)
      : table_(table),
        wanted_(wanted),
        is_data_(content == Content::data),
        remarks_(table.remarks),
        roles_(table.columns.size(), Role::open),
        schema_{.takes_missing = !wanted.categorical.empty()} {
    for (const std::string& name : wanted.kept) roles_[find_column(name)] = Role::kept;
    for (const std::string& name : wanted.categorical) {
      if (name != "auto") roles_[find_column(name)] = Role::category;
    }
    for (const std::string& name : wanted.ignored) roles_[find_column(name)] = Role::ignored;
    if (!wanted.label.empty()) roles_[find_column(wanted.label)] = Role::label;
  }

  Data read(bool exact) {
    if (table_.rows() == 0) throw InputError("the table has no rows; give one for each point");
    const bool matched = match_names();
    Data data;
    data.labels = read_labels();
    if (matched) {
      for (size_t i = 0; i < roles_.size(); ++i) {
        if (roles_[i] == Role::open) remarks_.left_out.push_back(title_of(table_.columns[i]));
      }
    } else {
      choose_columns();
    }
    if (chosen_.empty())
      throw InputError("no column holds data{}; give one of numbers, or --keep-column",
                       fmt::join(remarks_.notes(""), ""));
    if (wanted_.as_cells || (exact && !schema_.has_categories())) {
      data.rows = Dataset::of_doubles(read_cells<double>());
    } else {
      FloatArray cells = read_cells<float>();
      data.rows = schema_.has_categories() ? Dataset::of(schema_.values_of(Eigen::Map<FloatMatrix>(
                                                 cells.values.data(), cells.shape[0], cells.shape[1])))
                                           : Dataset(std::move(cells));
    }
    for (size_t i = 0; ids_ == nullptr && table_.named && i < roles_.size(); ++i) {
      const Cells& column = table_.columns[i];
      if ((roles_[i] == Role::ignored || (matched && roles_[i] == Role::open)) && names_row_ids(column.name))
        ids_ = &column;
    }
    for (Index row = 0; is_data_ && ids_ != nullptr && row < table_.rows(); ++row)
      data.ids.push_back(table_.label(row, *ids_));
    data.notes = remarks_.notes(fmt::format("{} rows of {} columns", table_.rows(), chosen_.size()));
    if (schema_.takes_missing || !schema_.names().empty()) data.schema = std::move(schema_);
    return data;
  }

  /// Without the table itself.
  CellTable read_exact_cells() {
    if (table_.rows() == 0) throw InputError("the table has no rows; give one for each point");
    if (!match_names()) choose_columns();
    CellTable result{.cells = to_matrix(read_cells<double>())};
    for (const Cells* column : chosen_) result.columns.push_back(column - table_.columns.data());
    return result;
  }

 private:
  enum class Role : std::uint8_t { open, label, ignored, kept, category };

  /// By its name in any letter case, or by its number.
  [[nodiscard]] size_t find_column(const std::string& wanted) const {
    const std::vector<Cells>& columns = table_.columns;
    auto found = std::ranges::find(columns, wanted, &Cells::name);
    if (found == columns.end())
      found = std::ranges::find(columns, name_key(wanted), [](const Cells& column) { return name_key(column.name); });
    if (found == columns.end()) {
      found = std::ranges::find(columns, wanted, [](const Cells& column) { return std::to_string(column.position); });
    }
    if (found != columns.end()) return found - columns.begin();
    if (!table_.named) {
      throw InputError("the table has no header, so no column '{}'; give its number, from 1 to {}", wanted,
                       columns.size());
    }
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), &Cells::name);
    return find_name(wanted, names, "column");
  }

  /// Chooses the expected columns, by their exact names first. False if either has no names.
  bool match_names() {
    const std::vector<std::string> names = wanted_.expected.names();
    if (names.empty() || !table_.named) return false;
    std::vector<const Cells*> found(names.size());
    for (const bool loosely : {false, true}) {
      const auto key = [&](const std::string& name) { return loosely ? name_key(name) : name; };
      std::multimap<std::string, size_t> unused;
      for (size_t i = 0; i < roles_.size(); ++i) {
        if (roles_[i] == Role::open) unused.emplace(key(table_.columns[i].name), i);
      }
      for (size_t i = 0; i < names.size(); ++i) {
        const auto [first, end] = unused.equal_range(key(names[i]));
        if (found[i] != nullptr || first == end) continue;
        found[i] = &table_.columns[first->second];
        roles_[first->second] = Role::kept;
        unused.erase(first);
      }
    }
    const auto lacking = std::ranges::count(found, nullptr);
    const auto is_worded = [](const Cells& column) { return !column.name.empty() && !is_number(column.name); };
    if (lacking == std::ssize(names) && std::ranges::none_of(table_.columns, is_worded)) return false;
    if (lacking > 0) {
      throw InputError("the table lacks {} of the columns that the model was fitted to, such as '{}'; add or rename it",
                       lacking, excerpt(names[std::ranges::find(found, nullptr) - found.begin()]));
    }
    chosen_ = found;
    schema_ = wanted_.expected;
    return true;
  }

  std::vector<std::string> read_labels() {
    size_t at = std::ranges::find(roles_, Role::label) - roles_.begin();
    for (size_t i = 0; is_data_ && at == roles_.size() && i < roles_.size(); ++i) {
      if (roles_[i] != Role::open || name_key(table_.columns[i].name) != "label") continue;
      roles_[at = i] = Role::label;
      remarks_.others.emplace_back("the column 'label' is read as labels");
    }
    std::vector<std::string> labels;
    for (Index row = 0; row < table_.rows() && at < roles_.size(); ++row) {
      if (labels.emplace_back(table_.label(row, table_.columns[at])).empty()) {
        throw InputError("{}: the label is missing; fill it in, or remove the row",
                         table_.place(row, table_.columns[at]));
      }
    }
    return labels;
  }

  void choose_columns() {
    const Schema& expected = wanted_.expected;
    const bool in_order = expected.has_categories() || (!table_.named && !expected.columns.empty());
    const bool takes_all =
        in_order &&
        std::ranges::count(roles_, Role::open) + std::ranges::count(roles_, Role::kept) == std::ssize(expected.columns);
    if (expected.has_categories() && !takes_all) {
      throw InputError("the table has neither the model's names nor its {} columns; give it the header of the data",
                       expected.columns.size());
    }
    bool numbered = true;  // pandas heads a frame without names 0, 1, ….
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (roles_[i] == Role::label || roles_[i] == Role::ignored || (!takes_all && !takes(i))) continue;
      numbered = numbered && table_.columns[i].name == std::to_string(chosen_.size());
      chosen_.push_back(&table_.columns[i]);
      schema_.columns.push_back({table_.columns[i].name});
      if (roles_[i] == Role::category) schema_.columns.back().categories = categories_of(table_.columns[i]);
    }
    for (size_t i = 0; numbered && i < chosen_.size(); ++i) schema_.columns[i].name.clear();
    if (expected.columns.size() == chosen_.size()) schema_ = expected;
  }

  /// Whether a column holds data. Tells why if it does not, and throws InputError if that is unclear.
  bool takes(size_t i) {
    const Cells& column = table_.columns[i];
    if (roles_[i] == Role::category) return true;
    const Survey& survey = surveys_.try_emplace(&column, column).first->second;
    const auto leave_out = [&](std::string_view reason) {
      remarks_.left_out.push_back(fmt::format("{}, which {}", title_of(column), reason));
      return false;
    };
    const bool is_free = roles_[i] == Role::open && roles_.size() > 1;
    const bool has_name = table_.named && !is_number(column.name);
    const bool has_id_name =
        has_name && names_row_ids(column.name) && (i == 0 || !column.name.empty()) && survey.fractions.count == 0;
    if (is_free && has_id_name && ids_ == nullptr) ids_ = &column;
    const bool is_called_number = std::ranges::count(number_names, name_key(column.name)) > 0;
    const bool numbers_rows =
        has_id_name || (is_data_ && has_name && (is_called_number || (i == 0 && column.number(0, '.') < 2)));
    if (is_free && survey.counts_rows && numbers_rows) return leave_out("counts the rows");
    if (is_free && survey.counts_rows && is_data_ && has_name) {
      throw InputError(
          "'{0}' rises by 1 from row to row, and may be data or row numbers; give --keep-column '{0}' or "
          "--ignore-column '{0}'",
          title_of(column));
    }
    if (is_free && survey.counts_rows && is_data_)
      remarks_.others.push_back(
          fmt::format("column {0} counts the rows, and --ignore-column {0} leaves it out", column.position));
    const bool is_text = survey.words.count > survey.numbers.count;
    const Index distinct = is_text ? std::ssize(texts_of(column)) : 0;
    if (is_free && (has_id_name || (i == 0 && survey.numbers.count == 0 && distinct == table_.rows()))) {
      if (ids_ == nullptr) ids_ = &column;
      remarks_.others.push_back(column.name.empty() ? "the first column is read as row names"
                                                    : fmt::format("'{}' is read as row names", title_of(column)));
      return false;
    }
    if (survey.numbers.count + survey.truths.count + survey.words.count == 0 && is_free &&
        (schema_.takes_missing || names_remarks(column.name))) {
      return leave_out("is empty");
    }
    const bool finds_categories = std::ranges::count(wanted_.categorical, "auto") > 0;
    // Where most cells differ, the usual category is seen once, and nothing can be learned of it.
    const bool repeats = 2 * distinct <= survey.words.count + survey.numbers.count + survey.truths.count;
    const std::string word = column.text(survey.words.first);
    if (is_text && finds_categories && is_date(word)) {
      throw InputError(
          "{}: '{}' is a date, and categories have no order; give it as a number, such as of days, or "
          "name the column with --ignore-column or --categorical",
          table_.place(survey.words.first, column), excerpt(word));
    }
    if (survey.words.count > 0 && (!is_text || (is_dressed_number(word) && (survey.numbers.count > 0 || !repeats)))) {
      throw InputError("{}: '{}' is not a number; correct it, {}or leave the column out{}",
                       table_.place(survey.words.first, column), excerpt(word),
                       is_data_ && !table_.named && survey.words.first == 0 ? "give --header yes, " : "",
                       is_data_ ? " with --ignore-column. fit takes it as categories with --categorical COLUMN" : "");
    }
    if (is_text && is_free && (names_remarks(column.name) && !(finds_categories && repeats)))
      return leave_out("holds remarks");
    if (is_text && is_free && finds_categories && !repeats) return leave_out("has other words in most rows");
    if (finds_categories && (is_text || (survey.truths.count > 0 && survey.numbers.count == 0)))
      roles_[i] = Role::category;
    if (!is_text || finds_categories) return true;
    if (is_free && (!is_data_ || std::ranges::count(roles_, Role::label) > 0))
      return leave_out(is_data_ && !std::exchange(has_hinted_, true) ? "holds words (see fit --categorical)"
                                                                     : "holds words");
    throw InputError("{}: '{}' is not a number; {}", table_.place(survey.words.first, column), excerpt(word),
                     is_data_ ? "name the column with --label-column or --ignore-column, or give fit --categorical auto"
                              : "correct it");
  }

  /// Empty if it is missing.
  [[nodiscard]] std::string category_at(Index row, const Cells& column) const {
    std::string text = table_.label(row, column);
    if (const std::optional<bool> truth = parse_truth(text)) return *truth ? "True" : "False";
    if (is_missing(text) && !column.marks_missing) text.clear();
    return text;
  }

  [[nodiscard]] std::set<std::string> texts_of(const Cells& column) const {
    std::set<std::string> texts;
    for (Index row = 0; row < table_.rows(); ++row) texts.insert(category_at(row, column));
    texts.erase("");
    return texts;
  }

  std::vector<std::string> categories_of(const Cells& column) {
    const std::set<std::string> texts = texts_of(column);
    if (texts.empty() || texts.size() > max_categories) {
      throw InputError("{} has {} categories; give from 1 to {}, or leave it out with --ignore-column",
                       title_of(column), texts.size(), max_categories);
    }
    std::vector<std::string> categories(texts.begin(), texts.end());
    if (const std::string note = note_on_look_alikes(categories); !note.empty())
      remarks_.others.push_back(fmt::format("in {}, {}", title_of(column), note));
    return categories;
  }

  [[nodiscard]] double category_cell(Index row, const Cells& cells, const std::vector<std::string>& categories) const {
    const std::string text = category_at(row, cells);
    if (text.empty()) return std::nan("");
    auto found = std::ranges::find(categories, text);
    // Text like a formula is written with an apostrophe in front.
    if (found == categories.end() && text[0] == '\'') found = std::ranges::find(categories, text.substr(1));
    if (found == categories.end())
      found = std::ranges::find_if(categories, [&](const std::string& stored) { return same_name(stored, text); });
    if (found == categories.end())
      with_place(table_.place(row, cells), [&] { find_name(text, categories, "category"); });
    return static_cast<double>(found - categories.begin());
  }

  [[nodiscard]] double number_cell(Index row, const Cells& cells, char mark) const {
    if (const std::optional<double> number = cells.number(row, mark)) return *number;
    const std::string text = cells.text(row);
    if (const std::optional<bool> truth = parse_truth(text)) return *truth ? 1 : 0;
    if (is_missing(text)) return std::nan("");
    throw InputError("{}: '{}' is not a number{}; correct it", table_.place(row, cells), excerpt(text),
                     is_number(text) ? fmt::format(" with the table's decimal mark, '{}'", mark) : "");
  }

  /// A spreadsheet's last row of sums. Chance rarely makes one number the sum of its column within 0.1%, let alone two.
  template <class T>
  void refuse_totals(const BasicArray<T>& array) const {
    const Index last = table_.rows() - 1;
    const Eigen::Map<const Eigen::Array<T, -1, -1, Eigen::RowMajor>> cells(array.values.data(), last + 1,
                                                                           array.shape[1]);
    Index sums = 0;
    for (Index j = 0; j < cells.cols() && last >= least_summed_rows; ++j) {
      const auto above = cells.col(j).head(last).template cast<double>();
      const double total = cells(last, j);
      const bool stands_out = std::abs(total) > 2 * above.abs().maxCoeff();
      sums += stands_out && std::abs(above.sum() - total) < 1e-3 * std::abs(total) ? 1 : 0;
    }
    if (sums >= std::min<Index>(2, cells.cols()))
      throw InputError("{}: this row holds the sums of those above; remove it", table_.place(last, *chosen_[0]));
  }

  /// One cell for each row and chosen column, as `Schema` defines them.
  template <class T>
  BasicArray<T> read_cells() {
    std::vector<NumberColumn> numeric;
    for (size_t i = 0; i < chosen_.size(); ++i) {
      if (!schema_.columns[i].categories.empty()) continue;
      numeric.push_back({chosen_[i], surveys_.try_emplace(chosen_[i], *chosen_[i]).first->second});
    }
    if (std::ranges::any_of(numeric, [](const NumberColumn& column) { return column.survey.truths.count > 0; }))
      remarks_.others.emplace_back("true and false are read as 1 and 0");
    const char mark = find_decimal_mark(table_, numeric, wanted_.decimal_mark, remarks_);
    BasicArray<T> array{{table_.rows(), std::ssize(chosen_)}};
    array.values.resize(element_count(array.shape));
    Index missing = 0;
    for (Index row = 0, at = 0; row < table_.rows(); ++row) {
      for (size_t i = 0; i < chosen_.size(); ++i) {
        const Cells& cells = *chosen_[i];
        const std::vector<std::string>& categories = schema_.columns[i].categories;
        T& cell = array.values[at++];
        cell =
            static_cast<T>(categories.empty() ? number_cell(row, cells, mark) : category_cell(row, cells, categories));
        if (std::isfinite(cell)) continue;
        if (!wanted_.allows_missing && !(schema_.takes_missing && std::isnan(cell))) {
          throw InputError(
              "{}: {} is not a finite number; correct it, or remove the row or column{}", table_.place(row, cells),
              cells.text(row).empty() ? "an empty cell" : "'" + excerpt(cells.text(row)) + "'",
              is_data_ && std::isnan(cell) ? ". fit allows for missing cells with --categorical auto" : "");
        }
        // To a flow, infinity is a failure, and not a missing value.
        if (!wanted_.as_cells) cell = std::numeric_limits<T>::quiet_NaN();
        ++missing;
      }
    }
    if (is_data_) refuse_totals(array);
    if (numeric.size() < chosen_.size() && wanted_.expected.columns.empty())
      remarks_.others.push_back(fmt::format("{} hold categories", chosen_.size() - numeric.size()));
    if (missing > 0 && schema_.takes_missing) remarks_.others.push_back(fmt::format("{} cell(s) are missing", missing));
    return array;
  }

  const Table& table_;
  const TableColumns& wanted_;
  bool is_data_;
  bool has_hinted_ = false;
  const Cells* ids_ = nullptr;
  Remarks remarks_;
  std::vector<Role> roles_;
  std::map<const Cells*, Survey> surveys_;
  std::vector<const Cells*> chosen_;
  Schema schema_;  ///< Of the chosen columns.
};

Table read_columns(std::string_view text, const TableColumns& wanted, Content content) {
  std::set<std::string> expected;
  for (const std::string& name : wanted.expected.names()) expected.insert(name_key(name));
  const std::string label = wanted.label.empty() ? "label" : name_key(wanted.label);
  const auto is_header = [&](const std::vector<std::string>& keys) {
    if (content == Content::data && !is_number(label) && std::ranges::count(keys, label) > 0) return true;
    return !expected.empty() && std::ranges::includes(std::set(keys.begin(), keys.end()), expected);
  };
  return read_table(text, {content, is_header, wanted.header, wanted.encoding});
}

}  // namespace

Data table_data(const Table& table, const TableColumns& wanted, bool exact) {
  return ColumnReader(table, wanted, Content::data).read(exact);
}

Data parse_data(std::string_view text, const TableColumns& wanted, bool exact) {
  return table_data(read_columns(text, wanted, Content::data), wanted, exact);
}

CellTable table_cells(Table table, const TableColumns& wanted) {
  CellTable result = ColumnReader(table, wanted, Content::data).read_exact_cells();
  result.table = std::move(table);
  return result;
}

CellTable parse_cells(std::string_view text, const TableColumns& wanted) {
  return table_cells(read_columns(text, wanted, Content::data), wanted);
}

Points table_points(const Table& table, const TableColumns& wanted) {
  Data data = ColumnReader(table, wanted, Content::points).read(true);
  return {to_array(data.rows.read_exactly()), std::move(data.schema), std::move(data.notes)};
}

Points parse_points(std::string_view text, const TableColumns& wanted) {
  return table_points(read_columns(text, wanted, Content::points), wanted);
}

}  // namespace geodesica::io
