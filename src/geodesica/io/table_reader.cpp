#include "geodesica/io/table_reader.h"

#include <algorithm>
#include <atomic>
#include <regex>

#include "geodesica/core/error.h"
#include "geodesica/core/matrix.h"
#include "geodesica/core/parallel.h"
#include "geodesica/io/table_outline.h"
#include "geodesica/io/text.h"

namespace geodesica::io {
namespace {

constexpr size_t part_bytes = size_t{1} << 21;

class TableReader {
 public:
  TableReader(std::string_view text, char separator, const Layout& layout)
      : text_(text), outline_(find_outline(text, separator, layout)) {}

  [[nodiscard]] Table read() const {
    Table table{.named = !outline_.header.cells.empty(), .separator = outline_.separator};
    const size_t width = table.named ? outline_.header.cells.size() : outline_.width;
    // Any link may have a weight.
    for (size_t i = 0; i < width + (outline_.is_textual ? 1 : 0); ++i)
      table.columns.emplace_back(header_name(i), i + 1);
    size_t needed = std::min(outline_.filled, width);
    while (needed > 1 && names_remarks(table.columns[needed - 1].name)) --needed;
    const auto [comments, titles, headers, hashed] = read_in_parts(table, {width, needed});
    std::erase_if(table.columns, [](const Cells& column) { return column.is_blank(); });
    if (table.rows() == 0) throw InputError("the table has no rows; give one on each line");
    auto& [left_out, others, facts] = table.remarks;
    if (titles > 0) left_out.push_back(fmt::format("{} line(s) of text above line {}", titles, outline_.start));
    if (comments > 0) left_out.push_back(fmt::format("{} comment(s) that start with #", comments));
    if (headers > 0) left_out.push_back(fmt::format("{} repeat(s) of the header", headers));
    if (hashed > 0) others.push_back(fmt::format("{} full row(s) that start with # are kept", hashed));
    return table;
  }

 private:
  /// The rows' usual number of cells, and their least.
  struct Body {
    size_t width;
    size_t needed;
  };
  /// Comments, titles, repeats of the header, and rows that start with '#'.
  using Counts = Eigen::Array<Index, 4, 1>;

  /// Lines count from `base`, so that those of a later part are past all titles and the header.
  Counts read_rows(RecordReader& reader, Index base, const Body& body, Table& table) const {
    Counts counts = Counts::Zero();
    for (Record row; reader.next(row);) {
      if (row.line + base == outline_.header.line || is_fence(row)) continue;
      const bool again = body.width > 1 && row.cells == outline_.header.cells;
      if (const bool comment = outline_.is_comment(row); comment || again || row.line + base < outline_.start) {
        ++counts[comment ? 0 : again ? 2 : 1];
        continue;
      }
      const size_t size = row.cells.size();
      // A link may lack its weight or parent, and a row its remarks. Else no one can tell which cell is lost.
      if (filled_size(row) > table.columns.size() ||
          (outline_.is_textual ? 2 * size < body.width : size < body.needed)) {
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
      readers.emplace_back(rest.substr(0, size), outline_.separator);
      rest.remove_prefix(size);
    }
    std::vector<Table> parts(readers.size(), table);
    std::vector<Counts> counts(readers.size());
    std::atomic<bool> fits = readers.size() > 1;
    parallel_for(fits ? std::ssize(readers) : 0, [&](Index k) {
      try {
        counts[k] = read_rows(readers[k], k == 0 ? 0 : outline_.start, body, parts[k]);
      } catch (const InputError&) {
        fits = false;
      }
    });
    Counts all = Counts::Zero();
    if (fits && readers[0].line() > outline_.start) {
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
      RecordReader reader(text_, outline_.separator);
      all = read_rows(reader, 0, body, table);
    }
    return {all[0], all[1], all[2], all[3]};
  }

  [[nodiscard]] std::string header_name(size_t i) const {
    if (i >= outline_.header.cells.size()) return "";
    return with_place(fmt::format("line {}, column {}", outline_.header.line, i + 1),
                      [&] { return normalized(outline_.header.cells[i]); });
  }

  std::string_view text_;
  Outline outline_;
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
