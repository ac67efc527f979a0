#pragma once

#include <memory>

#include "geodesica/report/report.h"

namespace geodesica {

/// A live page, without the server: give `html` to a browser, and answer its posts to /connect and /steer with the
/// functions of those names. Their JSON is between the page and this class. Calls come one at a time.
class Explorer {
 public:
  /// `recipe`, if not empty, is a recipe file or a fitted metric's folder, to which the page's own terms are added.
  Explorer(const Space& space, const std::filesystem::path& recipe, const ReportOptions& options);
  ~Explorer();

  /// The page, as one file.
  [[nodiscard]] const std::string& html() const;
  /// The ways between two places.
  [[nodiscard]] std::string connect(const std::string& request);
  /// The metric's picture and its recipe.
  [[nodiscard]] std::string steer(const std::string& request);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace geodesica
