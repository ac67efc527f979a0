#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "geodesica/io/cells.h"

namespace geodesica::testing {
namespace {

TEST(Records, GiveBackCellsOfAnyLengthAndAnyBytes) {
  EXPECT_TRUE(rc::check([](bool crlf) {
    const char separator = *rc::gen::element(',', ';', '\t', '|');
    const auto byte = rc::gen::suchThat(rc::gen::resize(100, rc::gen::arbitrary<char>()),
                                        [&](char c) { return c != separator && c != '\n' && c != '\r'; });
    // Blanks are trimmed at the ends of a cell, and a quote at its start opens it.
    const auto cell = rc::gen::map(rc::gen::resize(20, rc::gen::container<std::string>(byte)),
                                   [](const std::string& inner) { return "a" + inner + "z"; });
    const auto rows = *rc::gen::container<std::vector<std::vector<std::string>>>(
        3, rc::gen::container<std::vector<std::string>>(4, cell));
    std::string text;
    for (const auto& row : rows)
      text += fmt::format("{} {}", fmt::join(row, std::string(1, separator)), crlf ? "\r\n" : "\n");
    io::RecordReader reader(text, separator);
    io::Record record;
    for (const auto& row : rows) RC_ASSERT(reader.next(record) && record.cells == row);
    RC_ASSERT(!reader.next(record));
  }));
}

}  // namespace
}  // namespace geodesica::testing
