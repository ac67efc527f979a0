#pragma once

#include "cli/arguments.h"
#include "geodesica/report/report.h"

namespace geodesica::cli {

/// The options that say what a page shows.
class PageArguments {
 public:
  explicit PageArguments(Arguments& arguments);

  [[nodiscard]] ReportOptions options(const std::filesystem::path& folder, std::uint64_t seed) const;

 private:
  std::string title_;
  std::string classifier_;
  std::string layers_;
};

}  // namespace geodesica::cli
