#pragma once

#include "geodesica/core/indices.h"
#include "geodesica/report/page.h"

namespace geodesica::report {

/// Shows rows of data: as pictures if they are some, and else as numbers.
class Frames {
 public:
  /// `typical` rows set black and white.
  Frames(const Shape& shape, const FloatMatrix& typical, bool pictures);
  /// The same, where those rows also tell whether they are pictures.
  Frames(const Shape& shape, const FloatMatrix& typical);

  [[nodiscard]] bool are_pictures() const { return layout_.has_value(); }
  /// Of one picture. Large ones are thinned out.
  [[nodiscard]] Index height() const { return ceil_div(layout_->height, step_); }
  [[nodiscard]] Index width() const { return ceil_div(layout_->width, step_); }

  /// The rows fill whole lines of `columns`.
  [[nodiscard]] io::Bitmap tile(const FloatMatrix& rows, Index columns) const;
  /// {url, columns, width, height}, or {rows} with the first values of each.
  [[nodiscard]] Json json(const FloatMatrix& rows, Index columns) const;
  /// One line of pictures for each name, with a heading for each column if there are any. Rows that are no pictures
  /// become a curve for each of their first values.
  [[nodiscard]] Figure figure(const FloatMatrix& rows, const std::vector<std::string>& names,
                              const std::vector<std::string>& headings = {}) const;

 private:
  std::optional<io::FrameLayout> layout_;
  Index step_ = 1;
  float black_ = 0;
  float white_ = 1;
};

}  // namespace geodesica::report
