#include "geodesica/io/column_choice.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/text.h"

namespace geodesica::io {
namespace {

constexpr size_t max_categories = 1000;
constexpr std::array number_names{"no", "no.", "nr", "nr.", "row"};

/// Such as $1,200, 12% or 1 234,5.
bool is_dressed_number(const std::string& cell) {
  return std::ranges::any_of(cell, [](unsigned char c) { return std::isdigit(c) != 0; }) &&
         std::ranges::none_of(cell, [](unsigned char c) { return std::isalpha(c) != 0; });
}

std::string title_of(const Cells& column) {
  return column.name.empty() ? fmt::format("column {}", column.position) : excerpt(column.name);
}

class ColumnChooser {
 public:
  ColumnChooser(const Table& table, const TableColumns& wanted, bool is_data)
      : table_(table), wanted_(wanted), is_data_(is_data), roles_(table.columns.size()), surveys_(roles_.size()) {
    for (const std::string& name : wanted.kept) roles_[find_column(name)] = Role::kept;
    for (const std::string& name : wanted.categorical) {
      if (name != "auto") roles_[find_column(name)] = Role::category;
    }
    for (const std::string& name : wanted.ignored) roles_[find_column(name)] = Role::ignored;
    if (!wanted.label.empty()) roles_[find_column(wanted.label)] = Role::label;
    choice_.schema.takes_missing = !wanted.categorical.empty();
    choice_.remarks = table.remarks;
  }

  ColumnChoice choose() && {
    if (table_.rows() == 0) throw InputError("the table has no rows; give one for each point");
    parallel_for(std::ssize(roles_), [&](Index i) { surveys_[i] = Survey(table_.columns[i], wanted_); });
    const bool matched = match_names();
    find_labels();
    if (!matched) take_in_order();
    for (size_t i = 0; i < roles_.size(); ++i) {
      const Cells& column = table_.columns[i];
      const bool is_spare = matched && roles_[i] == Role::open;
      if (is_spare) choice_.remarks.left_out.push_back(title_of(column));
      if (choice_.ids == nullptr && table_.named && (is_spare || roles_[i] == Role::ignored) &&
          names_row_ids(column.name))
        choice_.ids = &column;
    }
    if (choice_.chosen.empty()) {
      const Diagnostics notes = choice_.remarks.notes("");
      throw InputError("no column holds data{}; give one of numbers, or {}", notes.empty() ? "" : notes[0].text,
                       option("keep-column"));
    }
    settle_numbers();
    return std::move(choice_);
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
    if (names.empty() || !table_.named || wanted_.by_position) return false;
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
      throw InputError(
          "the table lacks {} of the columns that the model was fitted to, such as '{}'; add or rename it{}", lacking,
          excerpt(names[std::ranges::find(found, nullptr) - found.begin()]),
          is_data_ && !wanted_.as_cells ? ", or give " + switch_option("by-position") : "");
    }
    for (const Cells* column : found) choice_.chosen.push_back(std::move(surveys_[column - table_.columns.data()]));
    choice_.schema = wanted_.expected;
    return true;
  }

  void find_labels() {
    for (size_t i = 0; i < roles_.size() && choice_.labels == nullptr; ++i) {
      if (is_data_ && wanted_.label.empty() && roles_[i] == Role::open && name_key(table_.columns[i].name) == "label") {
        roles_[i] = Role::label;
        choice_.remarks.facts.emplace_back("the column 'label' is read as labels");
      }
      if (roles_[i] == Role::label) choice_.labels = &table_.columns[i];
    }
  }

  void take_in_order() {
    const Schema& expected = wanted_.expected;
    std::vector<Column>& columns = choice_.schema.columns;
    const bool takes_all =
        (expected.has_categories() || !table_.named || wanted_.by_position) && !expected.columns.empty() &&
        std::ranges::count(roles_, Role::open) + std::ranges::count(roles_, Role::kept) == std::ssize(expected.columns);
    if (expected.has_categories() && !takes_all) {
      throw InputError("the table has neither the model's names nor its {} columns; give it the header of the data",
                       expected.columns.size());
    }
    bool numbered = true;  // pandas heads a frame without names 0, 1, ….
    for (size_t i = 0; i < roles_.size(); ++i) {
      if (roles_[i] == Role::label || roles_[i] == Role::ignored || (!takes_all && !takes(i))) continue;
      numbered = numbered && table_.columns[i].name == std::to_string(columns.size());
      Column& column = columns.emplace_back(table_.columns[i].name);
      if (roles_[i] == Role::category) column.categories = categories_of(surveys_[i]);
      if (roles_[i] != Role::category && surveys_[i].dates) column.calendar = surveys_[i].dates->calendar;
      choice_.chosen.push_back(std::move(surveys_[i]));
    }
    for (size_t i = 0; numbered && i < columns.size(); ++i) columns[i].name.clear();
    if (expected.columns.size() == columns.size()) choice_.schema = expected;
  }

  bool leave_out(const Cells& column, std::string_view reason) {
    choice_.remarks.left_out.push_back(fmt::format("{}, which {}", title_of(column), reason));
    return false;
  }

  /// Whether a column holds data. Tells why if it does not, and throws InputError if that is unclear.
  bool takes(size_t i) {
    if (roles_[i] == Role::category) return true;
    const Cells& column = table_.columns[i];
    const Survey& survey = surveys_[i];
    const bool is_free = roles_[i] == Role::open && roles_.size() > 1;
    const bool is_text = survey.words.count > survey.numbers.count;
    const Index distinct = is_text ? std::ssize(texts_of(survey)) : 0;
    if (is_free && names_the_rows(i, distinct)) return false;
    const Index filled = survey.words.count + survey.numbers.count + survey.truths.count;
    if (filled == 0 && is_free && (choice_.schema.takes_missing || names_remarks(column.name)))
      return leave_out(column, "is empty");

    const bool finds_categories = std::ranges::count(wanted_.categorical, "auto") > 0;
    // Where most cells differ, the usual category is seen once, and nothing can be learned of it.
    const bool repeats = 2 * distinct <= filled;
    const std::string word = column.text(survey.words.first);
    const auto refuse = [&](const std::string& cure) {
      throw InputError("{}: '{}' is not {}; {}", table_.place(survey.words.first, column), excerpt(word),
                       survey.dates ? "a date like those above it" : "a number", is_data_ ? cure : "correct it");
    };
    if (survey.words.count > 0 && (!is_text || (is_dressed_number(word) && (survey.numbers.count > 0 || !repeats)))) {
      refuse(fmt::format(
          "correct it, {}name it in {}, or leave the column out with {}. fit takes it as categories with {}",
          !table_.named && survey.words.first == 0 ? "give " + option("header", "yes") + ", " : "",
          option("missing-values"), option("ignore-column"), option("categorical", "COLUMN")));
    }
    if (is_text && is_free && names_remarks(column.name) && !(finds_categories && repeats))
      return leave_out(column, "holds remarks");
    if (is_text && is_free && finds_categories && !repeats) return leave_out(column, "has other words in most rows");
    if (finds_categories && (is_text || (survey.truths.count > 0 && survey.numbers.count == 0)))
      roles_[i] = Role::category;
    if (!is_text || finds_categories) return true;
    if (!is_free || (is_data_ && choice_.labels == nullptr)) {
      refuse(fmt::format("name the column with {} or {}, or give fit {}", option("label-column"),
                         option("ignore-column"), option("categorical", "auto")));
    }
    return leave_out(column, is_data_ && !std::exchange(has_hinted_, true)
                                 ? fmt::format("holds words (see fit {})", option("categorical"))
                                 : "holds words");
  }

  /// Whether a column holds the numbers or the names of the rows, with that many `distinct` words.
  bool names_the_rows(size_t i, Index distinct) {
    const Cells& column = table_.columns[i];
    const Survey& survey = surveys_[i];
    const bool has_name = table_.named && !is_number(column.name);
    const bool has_id_name =
        has_name && names_row_ids(column.name) && (i == 0 || !column.name.empty()) && survey.fractions.count == 0;
    const bool has_names = has_id_name || (i == 0 && survey.numbers.count == 0 && distinct == table_.rows());
    if (has_names && choice_.ids == nullptr) choice_.ids = &column;
    const bool is_called_number = std::ranges::count(number_names, name_key(column.name)) > 0;
    if (survey.counts_rows &&
        (has_id_name || (is_data_ && has_name && (is_called_number || (i == 0 && survey.values[0] < 2)))))
      return !leave_out(column, "counts the rows");
    if (survey.counts_rows && is_data_ && !has_name)
      choice_.remarks.others.push_back(fmt::format("column {} counts the rows, and {} leaves it out", column.position,
                                                   option("ignore-column", std::to_string(column.position))));
    if (survey.counts_rows && is_data_ && has_name) {
      const std::string name = title_of(column);
      throw InputError("'{}' rises by 1 from row to row, and may be data or row numbers; give {} or {}",
                       title_of(column), option("keep-column", name), option("ignore-column", name));
    }
    if (has_names) {
      choice_.remarks.others.push_back(column.name.empty()
                                           ? "the first column is read as row names"
                                           : fmt::format("'{}' is read as row names", title_of(column)));
    }
    return has_names;
  }

  [[nodiscard]] std::set<std::string> texts_of(const Survey& survey) const {
    std::set<std::string> texts;
    for (Index row = 0; row < table_.rows(); ++row) {
      if (survey.repeated(row) < 0) texts.insert(category_at(table_, row, *survey.cells, wanted_));
    }
    texts.erase("");
    return texts;
  }

  std::vector<std::string> categories_of(const Survey& survey) {
    const Cells& column = *survey.cells;
    const std::set<std::string> texts = texts_of(survey);
    if (texts.empty() || texts.size() > max_categories) {
      throw InputError("{} has {} categories; give from 1 to {}, or leave it out with {}", title_of(column),
                       texts.size(), max_categories, option("ignore-column"));
    }
    // Among codes such as EU and APAC, NA is as likely North America or Namibia.
    const auto is_code = [](const std::string& text) {
      return text.size() > 1 && std::ranges::all_of(text, [](char c) { return c >= 'A' && c <= 'Z'; });
    };
    const bool has_codes = !wanted_.missing_values && !column.marks_missing && std::ranges::all_of(texts, is_code);
    for (Index row = 0; has_codes && row < table_.rows(); ++row) {
      if (column.text(row) != "NA") continue;
      throw InputError("{}: 'NA' may be a code or a missing value; give {}, or other marks if it is a code",
                       table_.place(row, column), option("missing-values", "NA"));
    }
    std::vector<std::string> categories(texts.begin(), texts.end());
    if (const std::string note = note_on_look_alikes(categories); !note.empty())
      choice_.remarks.others.push_back(fmt::format("in {}, {}", title_of(column), note));
    return categories;
  }

  void settle_numbers() {
    std::vector<const Survey*> numeric;
    for (size_t i = 0; const Survey& survey : choice_.chosen) {
      const Column& column = choice_.schema.columns[i++];
      if (!column.categories.empty()) continue;
      numeric.push_back(&survey);
      if (survey.dates && !survey.dates->doubt.empty()) {
        const Index row = survey.dates->doubted_row;
        throw InputError("{}: '{}' {}; write dates as 2021-06-15, or leave them out with {}",
                         table_.place(row, *survey.cells), excerpt(survey.cells->text(row)), survey.dates->doubt,
                         option("ignore-column"));
      }
      if (survey.dates && wanted_.expected.columns.empty())
        choice_.remarks.facts.push_back(fmt::format("{} is read as days", title_of(*survey.cells)));
    }
    if (std::ranges::any_of(numeric, [](const Survey* survey) { return survey->truths.count > 0; }))
      choice_.remarks.facts.emplace_back("true and false are read as 1 and 0");
    if (numeric.size() < choice_.chosen.size() && wanted_.expected.columns.empty())
      choice_.remarks.facts.push_back(fmt::format("{} hold categories", choice_.chosen.size() - numeric.size()));
    choice_.decimal_mark = find_decimal_mark(table_, numeric, wanted_.decimal_mark, choice_.remarks);
  }

  const Table& table_;
  const TableColumns& wanted_;
  bool is_data_;
  bool has_hinted_ = false;
  std::vector<Role> roles_;
  std::vector<Survey> surveys_;
  ColumnChoice choice_;
};

}  // namespace

ColumnChoice choose_columns(const Table& table, const TableColumns& wanted, bool is_data) {
  return ColumnChooser(table, wanted, is_data).choose();
}

std::string category_at(const Table& table, Index row, const Cells& column, const TableColumns& wanted) {
  const std::string text = table.label(row, column);
  if (const std::optional<bool> truth = parse_truth(text)) return *truth ? "True" : "False";
  return is_missing(text, column, wanted) ? "" : text;
}

}  // namespace geodesica::io
