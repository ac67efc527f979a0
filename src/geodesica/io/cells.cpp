#include "geodesica/io/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "geodesica/core/error.h"

namespace geodesica::io {

void RecordReader::skip_blanks() {
  while (!text_.empty() && (text_[0] == ' ' || (text_[0] == '\t' && separator_ != '\t'))) text_.remove_prefix(1);
}

std::string RecordReader::read_cell() {
  std::string cell;
  skip_blanks();
  while (text_.starts_with('"')) {
    const size_t end = text_.find('"', 1);
    if (end == std::string_view::npos) throw InputError("line {}: a quote is never closed; close or remove it", line_);
    line_ += std::ranges::count(text_.substr(0, end), '\n');
    cell += text_.substr(1, end - 1);
    text_.remove_prefix(end + 1);
    if (text_.starts_with('"')) cell += '"';
  }
  while (!at_line_end() && text_[0] != separator_ && (separator_ != ' ' || text_[0] != '\t')) {
    cell += text_[0];
    text_.remove_prefix(1);
  }
  cell.erase(cell.find_last_not_of(" \t") + 1);
  return cell;
}

bool RecordReader::next(Record& record) {
  while (!text_.empty()) {
    record.line = line_;
    record.cells.clear();
    skip_blanks();
    // A spreadsheet's failed formula is a bad cell, and no comment.
    const auto failed = [&](const char* error) { return text_.starts_with(error); };
    record.comment =
        text_.starts_with('#') &&
        std::ranges::none_of(std::array{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}, failed);
    if (record.comment) text_.remove_prefix(1);
    while (true) {
      record.cells.push_back(read_cell());
      if (separator_ == ' ') skip_blanks();
      if (at_line_end()) break;
      if (separator_ != ' ') text_.remove_prefix(1);
    }
    if (!text_.empty()) text_.remove_prefix(text_.starts_with("\r\n") ? 2 : 1);
    ++line_;
    if (!std::ranges::all_of(record.cells, &std::string::empty)) return true;
  }
  return false;
}

std::optional<double> parse_number(std::string_view cell, bool decimal_comma) {
  if (decimal_comma && cell.find(',') != std::string_view::npos) {
    std::string pointed(cell);
    std::ranges::replace(pointed, ',', '.');
    return parse_number(pointed);
  }
  if (cell.starts_with('+')) cell.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  return error == std::errc() && end == cell.data() + cell.size() ? std::optional(value) : std::nullopt;
}

std::string csv_text(std::string_view text) {
  std::string cell;
  if (text.find_first_of("=+-@\t\r") == 0 && !parse_number(text)) cell += '\'';
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",;\"\t\r\n#") == std::string::npos ? cell : '"' + cell + '"';
}

std::string_view plain_text(std::string_view text) {
  if (text.substr(0, 4096).find('\0') != std::string_view::npos) {
    throw InputError("this is neither UTF-8 text nor a .npy file; save it as CSV (UTF-8) or with numpy.save");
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
