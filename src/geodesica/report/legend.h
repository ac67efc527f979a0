#pragma once

#include "geodesica/core/classes.h"
#include "geodesica/report/figure.h"

namespace geodesica::report {

/// Entries below each other, beside a picture. The figure grows to hold them.
class Legend {
 public:
  Legend(Figure& figure, double left) : figure_(figure), left_(left) {}

  void add_class(const std::string& name, Color color);
  /// A short piece of a line in that style.
  void add_line(const std::string& name, Line style);
  void add_scale(const std::string& name, io::Bitmap colors, const std::array<std::string, 2>& ends);
  void skip(double height) { figure_.height = std::max(figure_.height, y_ += height); }

 private:
  void write(double indent, const std::string& name);

  Figure& figure_;
  double left_;
  double y_ = 22;
};

/// A dot at each place, in the colour of its class.
void draw_classes(Figure& figure, Legend& legend, const Classes& classes, const Matrix& places);

}  // namespace geodesica::report
