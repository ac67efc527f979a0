#pragma once

#include <optional>

#include "geodesica/io/schema.h"
#include "geodesica/io/table.h"

namespace geodesica::io {

struct Dates {
  Calendar calendar;
  Vector days;        ///< Since 1970, or since midnight; NaN for a missing cell, and for one that is no date.
  std::string doubt;  ///< What leaves their meaning open; else empty.
  Index doubted_row = 0;
};

/// None unless the cell in row `first` is a date or a time. All cells must then be written alike.
[[nodiscard]] std::optional<Dates> read_dates(const Cells& column, Index first);

/// As ISO 8601 writes it.
[[nodiscard]] std::string date_text(double days, Calendar calendar);

}  // namespace geodesica::io
