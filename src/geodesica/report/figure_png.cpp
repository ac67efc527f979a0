#include "geodesica/report/figure.h"
#include "geodesica/report/lettering.h"

namespace geodesica::report {
namespace {

class Painter {
 public:
  static constexpr double zoom = 2;

  Painter(double width, double height) : bitmap{std::lround(zoom * height), std::lround(zoom * width), 3} {
    bitmap.pixels.assign(3 * bitmap.height * bitmap.width, 255);
  }

  void operator()(const Dots& dots) {
    const double r = dots.radius;
    for (const auto& at : dots.places.rowwise()) {
      cover({at[0] - r - 1, at[1] - r - 1, 2 * r + 2, 2 * r + 2}, [&](double x, double y) {
        return std::pair(dots.color, dots.opacity * edge(r - std::hypot(x - at[0], y - at[1])));
      });
    }
  }

  void operator()(const Line& line) {
    const double r = line.width / 2;
    double travelled = 0;
    for (Index i = 1; i < line.places.rows(); ++i) {
      const Eigen::Vector2d a = line.places.row(i - 1);
      const Eigen::Vector2d step = line.places.row(i).transpose() - a;
      const Eigen::Vector2d corner = a.cwiseMin(a + step).array() - r - 1;
      const double length = std::max(step.norm(), 1e-9);
      cover({corner.x(), corner.y(), std::abs(step.x()) + 2 * r + 2, std::abs(step.y()) + 2 * r + 2},
            [&](double x, double y) {
              const Eigen::Vector2d offset = Eigen::Vector2d(x, y) - a;
              const double along = std::clamp(offset.dot(step) / length, 0.0, length);
              const bool gap = line.dash > 0 && std::fmod(travelled + along, 2 * line.dash) > line.dash;
              return std::pair(line.color, gap ? 0 : edge(r - (offset - along / length * step).norm()));
            });
      travelled += length;
    }
  }

  void operator()(const Box& box) {
    cover(box.area, [&](double /*x*/, double /*y*/) { return std::pair(box.color, 1.0); });
  }

  void operator()(const Picture& picture) {
    const io::Bitmap& source = picture.bitmap;
    const auto level = [&](double row, double column, Index channel) -> double {
      const Index at = std::clamp<Index>(std::lround(row), 0, source.height - 1) * source.width +
                       std::clamp<Index>(std::lround(column), 0, source.width - 1);
      return source.pixels[at * source.channels + channel % source.channels];
    };
    cover(picture.area, [&](double x, double y) {
      const double column = (x - picture.area.left) / picture.area.width * static_cast<double>(source.width) - 0.5;
      const double row = (y - picture.area.top) / picture.area.height * static_cast<double>(source.height) - 0.5;
      Color color = 0;
      for (Index c = 0; c < 3; ++c) {
        const auto across = [&](double r) {
          return std::lerp(level(r, std::floor(column), c), level(r, std::floor(column) + 1, c),
                           column - std::floor(column));
        };
        const double value =
            picture.smooth ? std::lerp(across(std::floor(row)), across(std::floor(row) + 1), row - std::floor(row))
                           : level(row, column, c);
        color = color << 8U | static_cast<Color>(std::lround(value));
      }
      return std::pair(color, 1.0);
    });
  }

  void operator()(const Text& text) {
    const float scale = stbtt_ScaleForMappingEmToPixels(&font(), static_cast<float>(zoom * text.size));
    double pen = -text.anchor * text_width(text.text, zoom * text.size);
    for (const char32_t letter : letters_of(text.text)) {
      int width = 0;
      int height = 0;
      int left = 0;
      int top = 0;
      unsigned char* const glyph =
          stbtt_GetCodepointBitmapSubpixel(&font(), scale, scale, static_cast<float>(pen - std::floor(pen)), 0,
                                           static_cast<int>(letter), &width, &height, &left, &top);
      for (int i = 0; i < width * height; ++i) {
        const Index along = std::lround(std::floor(pen)) + left + i % width;
        const Index down = top + i / width;
        blend(std::lround(zoom * text.x) + (text.upright ? down : along),
              std::lround(zoom * text.y) + (text.upright ? -along : down), ink, glyph[i] / 255.0);
      }
      stbtt_FreeBitmap(glyph, nullptr);
      pen += advance_of(letter, zoom * text.size);
    }
  }

  io::Bitmap bitmap;

 private:
  /// The share of a pixel that a shape covers, if the pixel's centre lies this deep inside.
  static double edge(double depth) { return std::clamp(zoom * depth + 0.5, 0.0, 1.0); }

  void blend(Index x, Index y, Color color, double opacity) {
    if (x < 0 || y < 0 || x >= bitmap.width || y >= bitmap.height || opacity <= 0) return;
    for (unsigned c = 0; c < 3; ++c) {
      unsigned char& level = bitmap.pixels[3 * (y * bitmap.width + x) + c];
      level = static_cast<unsigned char>(std::lround(std::lerp(level, color >> (16 - 8 * c) & 255U, opacity)));
    }
  }

  /// `paint` gives the colour and the opacity at each pixel's centre.
  void cover(const Area& area, const auto& paint) {
    for (Index y = std::lround(zoom * area.top); y < std::lround(zoom * area.bottom()); ++y) {
      for (Index x = std::lround(zoom * area.left); x < std::lround(zoom * area.right()); ++x) {
        const auto [color, opacity] =
            paint((static_cast<double>(x) + 0.5) / zoom, (static_cast<double>(y) + 0.5) / zoom);
        blend(x, y, color, opacity);
      }
    }
  }
};

}  // namespace

io::Bitmap Figure::bitmap() const {
  Painter painter(width, height);
  for (const auto& mark : marks) std::visit(painter, mark);
  return std::move(painter.bitmap);
}

}  // namespace geodesica::report
