#include "geodesica/io/dates.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <ctime>

#include "geodesica/core/spelling.h"
#include "geodesica/io/cells.h"

namespace geodesica::io {
namespace {

constexpr double seconds_a_day = 86400;

/// The last is for a time without a date.
constexpr std::array date_formats{"%Y-%m-%d",  "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y",
                                  "%m/%d/%Y",  "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%d %b %Y",
                                  "%b %d, %Y", "%b %d %Y", "%Y-%m",    "%b %Y",    ""};

/// The days of "13:45", "1:45:10.5 PM" or "13:45+02:00".
std::optional<double> clock_time(const char* text) {
  std::tm time{};
  const char* rest = strptime(text, "%H:%M", &time);
  if (rest == nullptr) return {};
  double seconds = 0;
  if (*rest == ':') {
    const size_t digits = std::strspn(++rest, "0123456789.");
    seconds = parse_number({rest, digits}).value_or(HUGE_VAL);
    rest += digits;
  }
  rest += std::strspn(rest, " ");
  if (const std::string half = lower_case(std::string(rest).substr(0, 2)); half == "am" || half == "pm") {
    time.tm_hour = time.tm_hour % 12 + (half == "pm" ? 12 : 0);
    rest += 2;
  }
  if (const char* after = strptime(rest, " %z", &time)) rest = after;
  if ((*rest != 0 && std::string_view(rest) != "UTC") || seconds > 61) return {};
  return (seconds + static_cast<double>(3600L * time.tm_hour + 60L * time.tm_min - time.tm_gmtoff)) / seconds_a_day;
}

struct Moment {
  double days;
  bool lacks_century;
};

std::optional<Moment> moment_of(const std::string& cell, const char* format) {
  std::tm time{.tm_mday = 1, .tm_year = 70};
  const char* rest = strptime(cell.c_str(), format, &time);
  if (rest == nullptr) return {};
  const auto date = std::chrono::year(time.tm_year + 1900) / (time.tm_mon + 1) / time.tm_mday;
  const bool is_dated = *format != 0;
  const bool has_time = *rest == 'T' || *rest == ' ' || !is_dated;
  const std::optional<double> part = has_time ? clock_time(rest + (is_dated ? 1 : 0)) : 0.0;
  // A year that stands first and is short makes a range such as 10-12, or a code.
  const bool is_short = date.year() < std::chrono::year(1000);
  if (!date.ok() || !part || (!has_time && *rest != 0) || (is_short && !std::string_view(format).ends_with("%Y")) ||
      (is_short && (date.year() > std::chrono::year(99) || std::string_view(format) == "%b %Y"))) {
    return {};
  }
  return Moment{static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) + *part, is_short};
}

}  // namespace

std::optional<Dates> read_dates(const Cells& column, Index first) {
  std::optional<Dates> best;
  for (const char* format : date_formats) {
    const std::optional<Moment> start = moment_of(column.text(first), format);
    if (!start) continue;
    Dates dates{*format == 0 ? Calendar::time : Calendar::date, Vector::Constant(column.size(), std::nan(""))};
    for (Index row = first; row < column.size(); ++row) {
      const std::string cell = column.text(row);
      const std::optional<Moment> moment = moment_of(cell, format);
      if (!moment) continue;
      dates.days[row] = moment->days;
      if (*format != 0 && cell.find(':') != std::string::npos) dates.calendar = Calendar::date_and_time;
      if (moment->lacks_century) std::tie(dates.doubt, dates.doubted_row) = std::pair("has no century", row);
    }
    const auto count = [](const Dates& some) { return some.days.array().isFinite().count(); };
    if (!best || count(dates) > count(*best)) {
      best = std::move(dates);
    } else if (Index row = 0; count(dates) == count(*best) &&
                              ((dates.days - best->days).array().abs() > 0).cast<int>().maxCoeff(&row) > 0) {
      std::tie(best->doubt, best->doubted_row) = std::pair("may have the day or the month first", row);
    }
  }
  return best;
}

std::string date_text(double days, Calendar calendar) {
  // The limit keeps the year within four digits.
  if (!(std::abs(days) < 7e5)) return "";
  using namespace std::chrono;
  const sys_time<milliseconds> moment(
      milliseconds(std::llround((calendar == Calendar::date ? std::round(days) : days) * seconds_a_day * 1000)));
  const sys_days day = floor<std::chrono::days>(moment);
  const year_month_day date(day);
  const hh_mm_ss time(moment - day);
  const std::string dated = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                                        static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  const std::string timed = fmt::format("{:02}:{:02}:{:02}.{:03}", time.hours().count(), time.minutes().count(),
                                        time.seconds().count(), time.subseconds().count());
  return calendar == Calendar::date ? dated : calendar == Calendar::time ? timed : dated + " " + timed;
}

}  // namespace geodesica::io
