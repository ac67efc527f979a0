#include "geodesica/io/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"

namespace geodesica::io {
namespace {

constexpr size_t longest_number = 100;

/// How many characters at the start are surely no separator, blank, line break or quote. It tests eight at once, so
/// that the length of a cell is no branch for the processor to guess.
size_t plain_start(std::string_view text, char separator) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t ones = 0x0101010101010101;
  const auto under = [](std::uint64_t bytes, std::uint64_t bound) {
    return (bytes - bound * ones) & ~bytes & ones << 7;
  };
  size_t size = 0;
  for (std::uint64_t bytes = 0; size + 8 <= text.size(); size += 8) {
    std::memcpy(&bytes, &text[size], 8);
    const std::uint64_t stops = under(bytes, '"' + 1) | under(bytes ^ static_cast<unsigned char>(separator) * ones, 1);
    if (stops != 0) return size + std::countr_zero(stops) / 8;
  }
  return size;
}

}  // namespace

void RecordReader::skip_blanks() {
  while (!text_.empty() && (text_[0] == ' ' || (text_[0] == '\t' && separator_ != '\t'))) text_.remove_prefix(1);
}

void RecordReader::read_cell(Record& record, std::string& cell) {
  cell.clear();
  skip_blanks();
  while (text_.starts_with('"')) {
    const size_t end = text_.find('"', 1);
    if (end == std::string_view::npos) throw InputError("line {}: a quote is never closed; close or remove it", line_);
    line_ += std::ranges::count(text_.substr(0, end), '\n');
    cell += text_.substr(1, end - 1);
    text_.remove_prefix(end + 1);
    if (text_.starts_with('"')) cell += '"';
  }
  const std::string_view text = text_;
  size_t size = plain_start(text, separator_);
  size_t filled = size;
  for (const char separator = separator_, blank = separator == ' ' ? '\t' : separator; size < text.size();) {
    const char c = text[size];
    if (c == separator || c == blank || c == '\n' || c == '\r') break;
    ++size;
    if (c == '"') record.stray_quote = true;
    if (c != ' ' && c != '\t') filled = size;
  }
  if (!cell.empty() && filled > 0) record.stray_quote = true;
  cell += text_.substr(0, filled);
  text_.remove_prefix(size);
}

[[gnu::flatten]] bool RecordReader::next(Record& record) {
  while (!text_.empty()) {
    record.line = line_;
    size_t count = 0;  // The cells keep their memory from record to record.
    skip_blanks();
    record.stray_quote = false;
    record.quoted = text_.starts_with('"');
    while (true) {
      if (count == record.cells.size()) record.cells.emplace_back();
      read_cell(record, record.cells[count++]);
      if (separator_ == ' ') skip_blanks();
      if (at_line_end()) break;
      if (separator_ != ' ') text_.remove_prefix(1);
    }
    if (!text_.empty()) text_.remove_prefix(text_.starts_with("\r\n") ? 2 : 1);
    ++line_;
    record.cells.resize(count);
    if (!std::ranges::all_of(record.cells, &std::string::empty)) return true;
  }
  return false;
}

std::optional<double> parse_number(std::string_view cell) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return error == std::errc() && end == cell.data() + cell.size() ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_number(std::string_view cell, char decimal_mark) {
  const char thousands_mark = decimal_mark == '.' ? ',' : '.';
  if (decimal_mark == '.') {
    if (const std::optional<double> number = parse_number(cell)) return number;
  }
  // Most cells end here: words, and numbers whose other mark has no group of three digits after it.
  const auto is_digit = [&](size_t i) { return i < cell.size() && cell[i] >= '0' && cell[i] <= '9'; };
  const size_t mark = cell.find(thousands_mark);
  if (cell.empty() || cell.ends_with(',') || std::isalpha(static_cast<unsigned char>(cell[0])) != 0 ||
      (mark != std::string_view::npos && (!is_digit(mark + 3) || is_digit(mark + 4)))) {
    return std::nullopt;
  }
  // A typographer's minus, and the no-break, narrow and thin spaces that stand between thousands.
  const std::string_view thousands(&thousands_mark, 1);
  for (const auto& [spelled, plain] : std::to_array<std::array<std::string_view, 2>>(
           {{"\u2212", "-"}, {"\u00a0", thousands}, {"\u202f", thousands}, {"\u2009", thousands}})) {
    if (const size_t at = cell.find(spelled); at != std::string_view::npos && cell.size() < longest_number)
      return parse_number(std::string(cell).replace(at, spelled.size(), plain), decimal_mark);
  }
  if (cell.find(thousands_mark) != std::string_view::npos) {
    // One to three digits that do not start with 0, and then groups of three.
    const size_t sign = cell.find_first_of("+-") == 0 ? 1 : 0;
    const std::string_view whole = cell.substr(sign, cell.find(decimal_mark) - sign);
    if (whole.size() % 4 == 0 || whole[0] == '0' || cell.rfind(thousands_mark) > sign + whole.size())
      return std::nullopt;
    for (size_t i = 0; i < whole.size(); ++i) {
      if ((whole.size() - i) % 4 == 0 ? whole[i] != thousands_mark : whole[i] < '0' || whole[i] > '9')
        return std::nullopt;
    }
  }
  std::string plain(cell);
  std::erase(plain, thousands_mark);
  std::ranges::replace(plain, ',', '.');
  return parse_number(plain);
}

bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

bool is_missing(std::string_view cell) {
  constexpr auto marks = std::to_array<std::string_view>(
      {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "\\N", "?"});
  return std::ranges::count(marks, cell) > 0;
}

std::optional<bool> parse_truth(std::string_view cell) {
  const std::string word = lower_case(std::string(cell.substr(0, 6)));
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

std::string excerpt(std::string_view text) {
  size_t end = std::min<size_t>(text.size(), 60);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;  // Within a character of UTF-8.
  std::string start(text.substr(0, end));
  std::ranges::replace_if(start, [](unsigned char c) { return c < ' '; }, ' ');
  return end < text.size() ? start + "…" : start;
}

std::string csv_text(std::string_view text) {
  std::string cell;
  if (text.find_first_of("=+-@\t\r") == 0 && !parse_number(text)) cell += '\'';
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",;\"\t\r\n#") == std::string::npos ? cell : '"' + cell + '"';
}

std::string_view plain_text(std::string_view text) {
  if (text.substr(0, 4096).find('\0') != std::string_view::npos) {
    throw InputError(
        "this is neither UTF-8 text nor a .npy file; save it as CSV (UTF-8) or with numpy.save, or give its "
        "{}",
        option("encoding"));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return text;
}

std::string stored_texts(const std::vector<std::string>& labels) {
  std::string text = "row,label\n";
  for (size_t row = 0; row < labels.size(); ++row) {
    text += fmt::format("{},\"'", row);
    for (const char c : labels[row]) text.append(c == '"' ? 2 : 1, c);
    text += "\"\n";
  }
  return text;
}

std::vector<std::string> parse_stored_texts(const std::string& text) {
  std::vector<std::string> labels;
  RecordReader reader(text, ',');
  Record record;
  for (reader.next(record); reader.next(record);) {
    const std::string& cell = record.cells.back();
    labels.push_back(cell.substr(cell.starts_with('\'') ? 1 : 0));
  }
  return labels;
}

}  // namespace geodesica::io
