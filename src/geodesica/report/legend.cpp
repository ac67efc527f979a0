#include "geodesica/report/legend.h"

#include "geodesica/report/lettering.h"

namespace geodesica::report {

void Legend::add_class(const std::string& name, Color color) {
  figure_.add(Dots{RowVector{{left_ + 10, y_}}, 4.5, color});
  write(28, name);
}

void Legend::add_line(const std::string& name, Line style) {
  style.places = Matrix{{left_, y_}, {left_ + 21, y_}};
  figure_.add(std::move(style));
  write(28, name);
}

void Legend::add_scale(const std::string& name, io::Bitmap colors, const std::array<std::string, 2>& ends) {
  write(0, name);
  figure_.add(Picture{{left_, y_ - 8, 112, 10}, std::move(colors), true});
  for (const int end : {0, 1})
    figure_.add(Text{left_ + 112 * end, y_ + 16, ends.at(end), static_cast<double>(end), false, 10});
  skip(32);
}

void Legend::write(double indent, const std::string& name) {
  figure_.add(Text{left_ + indent, y_ + 4, name});
  figure_.width = std::max(figure_.width, std::ceil(left_ + indent + text_width(name) + 8));
  skip(19);
}

void draw_classes(Figure& figure, Legend& legend, const Classes& classes, const Matrix& places) {
  if (classes.count() == 0) figure.add(Dots{places, 1.6, palette[0], 0.6});
  for (Index k = 0; k < classes.count(); ++k) {
    figure.add(Dots{places(classes.members[k], Eigen::all), 1.6, class_color(k), 0.6});
    if (k <= std::ssize(palette))
      legend.add_class(k < std::ssize(palette) ? classes.names[k] : "others", class_color(k));
  }
}

}  // namespace geodesica::report
