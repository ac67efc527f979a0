#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "geodesica/core/matrix.h"
#include "geodesica/io/picture.h"

namespace geodesica::report {

/// 0xRRGGBB
using Color = std::uint32_t;

inline constexpr Color ink = 0x222222;
inline constexpr Color grey = 0x8A8A8A;
inline constexpr Color white = 0xFFFFFF;
/// These follow Okabe and Ito's colours and then Tol's, which most colour-blind readers can tell apart.
inline constexpr Color vermilion = 0xD55E00;
inline constexpr std::array<Color, 10> palette{0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9,
                                               0x882255, 0x999933, 0x332288, 0x44AA99, 0xDDCC77};

/// Grey past the end of the palette.
[[nodiscard]] inline Color class_color(Index k) { return k < std::ssize(palette) ? palette[k] : grey; }

/// A rectangle on a figure, whose origin is at the top left.
struct Area {
  double left;
  double top;
  double width;
  double height;

  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }
};

struct Dots {
  Matrix places;
  double radius;
  Color color;
  double opacity = 1;
};

struct Line {
  Matrix places;
  double width;
  Color color;
  double dash = 0;  ///< The length of a dash and of a gap, or 0.
};

struct Box {
  Area area;
  Color color;
};

struct Picture {
  Area area;
  io::Bitmap bitmap;
  bool smooth = false;
};

struct Text {
  double x;
  double y;  ///< Of the baseline.
  std::string text;
  double anchor = 0;     ///< 0 if the text starts at x, ½ if it is centred there, 1 if it ends there.
  bool upright = false;  ///< Turned to read from the bottom up.
  double size = 12;
};

/// A static picture, in a form that SVG, PDF and PNG can show.
struct Figure {
  std::string name;
  std::string caption;
  double width;
  double height;
  std::vector<std::variant<Dots, Line, Box, Picture, Text>> marks;

  template <class Mark>
  void add(Mark mark) {
    marks.emplace_back(std::move(mark));
  }

  [[nodiscard]] std::string svg() const;
  [[nodiscard]] std::string pdf() const;
  /// At twice the size.
  [[nodiscard]] io::Bitmap bitmap() const;
};

/// Valid UTF-8 without control characters, cut to at most that many characters.
[[nodiscard]] std::string printable(const std::string& text, size_t most = 200);

/// Each value from 0 to 1 as a colour between two; white for NaN.
[[nodiscard]] io::Bitmap shade(ConstMatrixView values, Color low, Color high);

/// Part of a figure, with two axes.
struct Panel {
  Area area;
  RowVector low;  ///< The values at the bottom left corner.
  RowVector high;

  /// Where points are on the figure. Those that are not finite are left out, and those outside move to the edge.
  [[nodiscard]] Matrix place(ConstMatrixView points) const;
  /// Draws the frame, and for each name that is not empty its axis.
  void draw_axes(Figure& figure, const std::string& across, const std::string& up) const;
};

}  // namespace geodesica::report
