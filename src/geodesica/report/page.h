#pragma once

#include <nlohmann/json.hpp>

#include "geodesica/core/status.h"
#include "geodesica/report/figure.h"

namespace geodesica::report {

using Json = nlohmann::json;

struct Page {
  std::string title;
  std::string summary;
  Json
      view;  ///< What the interactive part needs, under the name of its script: "map" or "disk". Null if there is none.
  /// The first `redrawn` are those that the interactive part draws for itself.
  std::vector<Figure> figures;
  Index redrawn = 0;
  std::vector<std::pair<std::string, Status>> results;

  /// With `live`, the page may call the server that it came from.
  [[nodiscard]] std::string html(bool live = false) const;
};

/// Bytes that are no UTF-8 become U+FFFD.
[[nodiscard]] std::string serialized(const Json& json);
[[nodiscard]] std::string base64(std::string_view bytes);
[[nodiscard]] std::string data_url(const io::Bitmap& bitmap);
/// A list of rows, to six digits. What is not finite is null.
[[nodiscard]] Json json_rows(ConstMatrixView rows);

}  // namespace geodesica::report
