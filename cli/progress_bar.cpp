#include "cli/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace geodesica::cli {

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(Index done, Index total, const std::string& remark) {
  if (!next_.passed()) return;
  drawn_ = isatty(STDERR_FILENO) != 0;
  next_ = Deadline(drawn_ ? 0.1 : 10);
  constexpr Index width = 30;
  const std::string bar(width * done / std::max<Index>(total, 1), '#');
  fmt::print(stderr, "{}{} [{:<{}}] {}/{} {:.1f} s {}{}", drawn_ ? "\r\033[K" : "", title_, bar, width, done, total,
             -start_.remaining(), remark, drawn_ ? "" : "\n");
}

}  // namespace geodesica::cli
