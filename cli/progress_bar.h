#pragma once

#include <string>

#include "geodesica/core/deadline.h"
#include "geodesica/core/progress.h"

namespace geodesica::cli {

/// Shows progress on standard error once work has taken a second: a bar on a terminal, and otherwise a line every
/// ten seconds.
class ProgressBar {
 public:
  explicit ProgressBar(std::string title) : title_(std::move(title)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(Index done, Index total, const std::string& remark = {});
  /// Valid while the bar lives.
  [[nodiscard]] Progress callback() {
    return [this](Index done, Index total) { show(done, total); };
  }

 private:
  std::string title_;
  Deadline start_{0};
  Deadline next_{1};
  bool drawn_ = false;
};

}  // namespace geodesica::cli
