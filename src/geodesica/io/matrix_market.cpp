#include "geodesica/io/matrix_market.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/archive.h"
#include "geodesica/io/features.h"
#include "geodesica/io/sparse_rows.h"

namespace geodesica::io {
namespace {

constexpr size_t max_matrix_line = size_t{1} << 20U;

bool is_matrix_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

/// The lines of a text that are not blank, and the words of each.
class MatrixLines {
 public:
  explicit MatrixLines(Pieces pieces) : pieces_(std::move(pieces)) {}

  /// False at the end.
  bool next() {
    for (line_ = {}; line_.empty() && !ended_; skip_blanks()) read_line();
    return !line_.empty();
  }

  /// What is left of the line.
  [[nodiscard]] std::string_view rest() const { return line_; }

  std::string_view word() {
    const std::string_view first = line_.substr(0, std::ranges::find_if(line_, is_matrix_blank) - line_.begin());
    line_.remove_prefix(first.size());
    skip_blanks();
    return first;
  }

  template <class T>
  T number(std::string_view meaning) {
    const std::string_view text = word();
    T value{};
    const auto [end, error] = std::from_chars(text.begin() + (text.starts_with('+') ? 1 : 0), text.end(), value);
    if (error != std::errc() || end != text.end())
      fail(fmt::format("{} is expected, not '{}'", meaning, text.substr(0, 40)));
    return value;
  }

  void require_line_end() const {
    if (!line_.empty()) fail(fmt::format("'{}' is more than the line should hold", line_.substr(0, 40)));
  }

  [[noreturn]] void fail(std::string_view fault) const {
    throw InputError("line {}: {}; correct it, or write the matrix with scipy.io.mmwrite", count_, fault);
  }

 private:
  void skip_blanks() { line_.remove_prefix(std::ranges::find_if_not(line_, is_matrix_blank) - line_.begin()); }

  void read_line() {
    ++count_;
    joined_.clear();
    size_t end = 0;
    while ((end = piece_.find('\n')) == std::string_view::npos && !ended_) {
      joined_ += piece_;
      if (joined_.size() > max_matrix_line) fail("the line is past the limit of 1 MB");
      piece_ = pieces_();
      ended_ = piece_.empty();
    }
    line_ = piece_.substr(0, end);
    if (!joined_.empty()) line_ = joined_ += line_;
    if (!ended_) piece_.remove_prefix(end + 1);
    if (count_ == 1 && line_.starts_with("\xEF\xBB\xBF")) line_.remove_prefix(3);
  }

  Pieces pieces_;
  std::string_view piece_;
  std::string joined_;  ///< A line that runs over the end of a piece.
  std::string_view line_;
  Index count_ = 0;
  bool ended_ = false;
};

struct MatrixHeader {
  /// Reads up to the line of sizes.
  explicit MatrixHeader(MatrixLines& lines) {
    if (!lines.next() || !is_matrix_market(lines.word())) lines.fail("the file does not begin with %%MatrixMarket");
    const auto choice = [&](const std::vector<std::string>& names, const char* kind) {
      const std::string word = lower_case(std::string(lines.word()));
      if (std::ranges::count(names, word) == 0)
        lines.fail(fmt::format("the {} is '{}', not {}", kind, word.substr(0, 40), fmt::join(names, " or ")));
      return word;
    };
    choice({"matrix"}, "object");
    is_dense = choice({"coordinate", "array"}, "format") == "array";
    has_values = choice({"real", "double", "integer", "unsigned-integer", "pattern"}, "field") != "pattern";
    const std::string symmetry = choice({"general", "symmetric", "skew-symmetric", "hermitian"}, "symmetry");
    mirror = symmetry == "general" ? 0 : symmetry == "skew-symmetric" ? -1 : 1;
    while (lines.next() && lines.rest().starts_with('%'))
      from_cell_ranger = from_cell_ranger || lines.rest().starts_with("%metadata_json");
    rows = lines.number<Index>("the number of rows");
    columns = lines.number<Index>("the number of columns");
    require_sparse_shape({rows, columns});
    if (mirror != 0 && rows != columns) lines.fail("a symmetric matrix must be square");
    count = !is_dense     ? lines.number<Index>("the number of entries")
            : mirror == 0 ? rows * columns
                          : rows * (rows + mirror) / 2;
    if (count < 0 || count > max_elements)
      throw InputError("{} entries are past the limit of {}; give fewer rows", count, max_elements);
    lines.require_line_end();
  }

  bool is_dense;  ///< All values are listed, column after column, without their places.
  bool has_values;
  int mirror;  ///< The factor from an entry to the one across the diagonal, which is not listed; or 0.
  bool from_cell_ranger = false;
  Index rows;
  Index columns;
  Index count;
};

void visit_matrix(MatrixLines lines, const EntrySink& take) {
  const MatrixHeader header(lines);
  const auto first_row = [&](Index column) { return header.mirror == 0 ? 0 : header.mirror > 0 ? column : column + 1; };
  const auto place = [&](std::string_view meaning, Index size) {
    const auto number = lines.number<Index>(meaning);
    if (number < 1 || number > size) lines.fail(fmt::format("{} runs from 1 to {}, but is {}", meaning, size, number));
    return number - 1;
  };
  Index count = 0;
  for (Index row = first_row(0), column = 0; lines.next();) {
    if (lines.rest().starts_with('%')) continue;
    if (++count > header.count) lines.fail(fmt::format("there are more entries than the {} announced", header.count));
    if (!header.is_dense) {
      row = place("a row's number", header.rows);
      column = place("a column's number", header.columns);
    }
    const double value = header.has_values ? lines.number<double>("a value") : 1;
    lines.require_line_end();
    take(row, column, value);
    if (header.mirror != 0 && row != column) take(column, row, header.mirror * value);
    if (++row == header.rows) row = first_row(++column);
  }
  if (count < header.count) {
    throw InputError("the file is cut short: {} entries are announced, and {} are there; copy or save it again",
                     header.count, count);
  }
}

/// The lines of a list that goes with a 10x matrix.
struct MatrixList {
  std::string name;
  std::vector<std::string> lines;
};

std::optional<MatrixList> list_beside(const Path& matrix, std::initializer_list<const char*> endings) {
  const std::string name = matrix.filename().string();
  // STARsolo has other names for its matrices, beside the same lists.
  const size_t prefix = name.find("matrix.mtx") == std::string::npos ? 0 : name.rfind("matrix.mtx");
  for (const char* ending : endings) {
    MatrixList list{name.substr(0, prefix) + ending};
    if (!is_regular_file(matrix.parent_path() / list.name)) continue;
    with_place(list.name, [&] {
      for (MatrixLines lines(read_pieces(matrix.parent_path() / list.name)); lines.next();)
        list.lines.emplace_back(lines.rest().substr(0, lines.rest().find('\r')));
    });
    return list;
  }
  return std::nullopt;
}

/// Whether the cells are the matrix's columns, as 10x has them. Other programs write the same folder the other way.
bool cells_are_columns(const MatrixHeader& header, const std::optional<MatrixList>& barcodes,
                       const std::optional<MatrixList>& features) {
  if (!barcodes && !features) return header.from_cell_ranger;
  const auto fits = [](const auto& list, Index size) { return !list || std::ssize(list->lines) == size; };
  if (fits(barcodes, header.columns) && fits(features, header.rows)) return true;
  if (fits(barcodes, header.rows) && fits(features, header.columns)) return false;
  std::vector<std::string> lengths;
  for (const auto* list : {&features, &barcodes}) {
    if (*list) lengths.push_back(fmt::format("{} has {} lines", (*list)->name, (*list)->lines.size()));
  }
  throw InputError("the matrix is {} × {}, but {}; give the lists of this matrix, without a header", header.rows,
                   header.columns, fmt::join(lengths, " and "));
}

Data gather_matrix(const std::function<Pieces()>& open, const std::optional<MatrixList>& barcodes,
                   const std::optional<MatrixList>& features, const TableColumns& wanted, bool exact) {
  if (!wanted.label.empty()) throw InputError("a matrix has no column of labels; give them with {}", option("labels"));
  if (!wanted.ignored.empty() && !features)
    throw InputError("the matrix has no features.tsv to name its columns; leave {} out", option("ignore-column"));
  MatrixLines lines(open());
  const MatrixHeader header(lines);
  const bool turned = cells_are_columns(header, barcodes, features);
  Shape shape = turned ? Shape{header.columns, header.rows} : Shape{header.rows, header.columns};
  FeatureChoice choice;
  if (features) {
    choice = with_place(features->name, [&] { return choose_features(feature_names(features->lines), wanted); });
    shape[1] = std::ssize(choice.schema.columns);
  }
  const auto visit = [&](const EntrySink& take) {
    visit_matrix(MatrixLines(open()), [&](Index row, Index column, double value) {
      if (turned) std::swap(row, column);
      if (features) column = choice.places.at(column);
      if (column >= 0) take(row, column, value);
    });
  };
  Data data = gather_sparse(shape, visit, exact);
  data.schema = std::move(choice.schema);
  data.notes[0].text += turned ? "; the file's columns are taken as the rows, since 10x has a column for each cell"
                               : "; each row is a point";
  for (const std::string& remark : choice.remarks) data.notes[0].text += "; " + remark;
  return data;
}

}  // namespace

bool is_matrix_market(std::string_view bytes) {
  const size_t start = bytes.find_first_not_of("\xEF\xBB\xBF \r\n%");
  return start != std::string_view::npos && start > 0 && bytes[start - 1] == '%' &&
         lower_case(std::string(bytes.substr(start, 12))) == "matrixmarket";
}

bool names_matrix_market(const Path& path) {
  return extension(extension(path) == ".gz" ? path.stem() : path) == ".mtx";
}

Data parse_matrix_market(std::string_view bytes, bool exact) {
  const auto open = [&]() -> Pieces { return [rest = bytes]() mutable { return std::exchange(rest, {}); }; };
  return gather_matrix(open, std::nullopt, std::nullopt, {}, exact);
}

Data read_matrix_market(const Path& file, const TableColumns& wanted, bool exact) {
  auto barcodes = list_beside(file, {"barcodes.tsv", "barcodes.tsv.gz"});
  auto features = list_beside(file, {"features.tsv", "features.tsv.gz", "genes.tsv", "genes.tsv.gz"});
  if (file.filename().string().find("matrix.mtx") == std::string::npos && (barcodes || features)) {
    // Lists of other lengths belong to another matrix.
    MatrixLines lines(read_pieces(file));
    const MatrixHeader header(lines);
    const auto is_other = [&](const auto& list) {
      return list && std::ssize(list->lines) != header.rows && std::ssize(list->lines) != header.columns;
    };
    if (is_other(barcodes) || is_other(features)) barcodes = features = std::nullopt;
  }
  return gather_matrix([&] { return read_pieces(file); }, barcodes, features, wanted, exact);
}

Path find_matrix_market(const Path& folder) {
  // A file that was unpacked beside its .gz is the same matrix.
  std::map<std::string, std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || !names_matrix_market(name)) continue;
    if (extension(name) == ".gz") {
      found.emplace(entry.path().stem().string(), name);
    } else {
      found[name] = name;
    }
  }
  if (found.size() > 1) {
    throw InputError("the folder holds {} matrices; name one, as in {}", found.size(),
                     (folder / found.begin()->second).string());
  }
  return found.empty() ? Path() : folder / found.begin()->second;
}

}  // namespace geodesica::io
