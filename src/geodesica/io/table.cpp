#include "geodesica/io/table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/text.h"

namespace geodesica::io {

void Cells::add(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  texts_.insert(texts_.end(), text.begin(), text.end());
  if (texts_.size() > UINT32_MAX) throw InputError("column {} is past the limit of 4 GB; save a .npy file", position);
  ends_.push_back(static_cast<std::uint32_t>(texts_.size()));
}

void Cells::append(const std::vector<Cells>& pieces) {
  size_t bytes = texts_.size();
  for (const Cells& piece : pieces) bytes += piece.texts_.size();
  if (bytes > UINT32_MAX) throw InputError("column {} is past the limit of 4 GB; save a .npy file", position);
  texts_.reserve(bytes);
  for (const Cells& piece : pieces) {
    for (const std::uint32_t end : piece.ends_) ends_.push_back(end + static_cast<std::uint32_t>(texts_.size()));
    texts_.insert(texts_.end(), piece.texts_.begin(), piece.texts_.end());
  }
}

std::string_view Cells::view(Index row) const {
  return {texts_.data() + (row > 0 ? ends_[row - 1] : 0), texts_.data() + ends_[row]};
}

std::string Cells::text(Index row) const {
  if (numbers_.empty()) return std::string(view(row));
  return std::isnan(numbers_[row]) ? "" : fmt::to_string(numbers_[row]);
}

std::optional<double> Cells::number(Index row, char decimal_mark) const {
  if (numbers_.empty()) return parse_number(view(row), decimal_mark);
  return decimal_mark == ',' && has_mark(row) ? std::nullopt : std::optional(numbers_[row]);
}

bool Cells::has_mark(Index row) const {
  if (!numbers_.empty()) return numbers_[row] > std::floor(numbers_[row]);
  return std::ranges::any_of(view(row), [](char c) { return c == '.' || c == ','; });
}

Diagnostics Remarks::notes(const std::string& result) const {
  const auto listed = [](std::string_view start, const std::vector<std::string>& entries) {
    const size_t shown = std::min<size_t>(entries.size(), 8);
    return fmt::format("{}{}{}", shown > 0 ? start : "", fmt::join(std::span(entries).first(shown), "; "),
                       shown < entries.size() ? fmt::format("; and {} more", entries.size() - shown) : "");
  };
  const std::string choices = listed("; ", others) + listed("; left out: ", left_out);
  if (choices.empty() && facts.empty()) return {};
  return {{result + listed("; ", facts) + choices, choices.empty() ? Severity::info : Severity::note}};
}

std::string Table::place(Index row, const Cells& column) const {
  return fmt::format("{}, column {}{}",
                     lines.empty() ? fmt::format("row {} (from 0)", row) : fmt::format("line {}", lines[row]),
                     column.position, column.name.empty() ? "" : " ('" + excerpt(column.name) + "')");
}

std::string Table::name(Index row, const Cells& column) const {
  try {
    return normalized(column.text(row));
  } catch (const InputError& error) {
    throw InputError(within(place(row, column), error.diagnostic()));
  }
}

std::string Table::label(Index row, const Cells& column) const {
  const char mark = separator == ';' ? ',' : '.';
  std::string text = name(row, column);
  const std::optional<double> value = text.find('.') != std::string::npos    ? parse_number(text)
                                      : text.find(mark) != std::string::npos ? parse_number(text, mark)
                                                                             : std::nullopt;
  // From 2^53 on, a double no longer tells whole numbers apart.
  if (value && *value == std::floor(*value) && std::abs(*value) < 0x1p53) return fmt::to_string(std::llround(*value));
  return text;
}

std::string name_key(const std::string& name) {
  return lower_case(name.substr(std::min(name.find_first_not_of("#' "), name.size())));
}

bool names_remarks(const std::string& name) {
  const std::string key = name_key(name);
  return key.starts_with("remark") || key.starts_with("note") || key.starts_with("comment") || key == "description";
}

bool names_row_ids(const std::string& name) {
  const std::string key = name_key(name);
  const bool camel_case = name.size() > 2 && (name.ends_with("Id") || name.ends_with("ID")) &&
                          name[name.size() - 3] >= 'a' && name[name.size() - 3] <= 'z';
  return key.empty() || key == "id" || key == "index" || key == "unnamed: 0" || key.ends_with("_id") ||
         key.ends_with(" id") || camel_case;
}

}  // namespace geodesica::io
