#pragma once

#include <memory>

#include "geodesica/report/report.h"

namespace geodesica::report {

/// What a live page asks for, without the server. A request is JSON: `avoid` lists classes by their place in the
/// legend, and `spots`, `from` and `to` are places on the map. A wrong one throws InputError. Calls come one at a time.
class Explorer {
 public:
  /// `recipe`, if not empty, is a file to which the page's own terms are added.
  Explorer(const Space& space, const std::filesystem::path& recipe, const ReportOptions& options);
  ~Explorer();

  [[nodiscard]] const std::string& html() const;
  /// The ways between two places.
  [[nodiscard]] std::string connect(const std::string& request);
  /// The metric's picture and its recipe.
  [[nodiscard]] std::string steer(const std::string& request);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace geodesica::report
