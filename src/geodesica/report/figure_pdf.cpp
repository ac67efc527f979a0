// One page of vector graphics, after ISO 32000-1. Letters are outlines, so that a reader needs no font.

#include <fmt/format.h>
#include <zlib.h>

#include "geodesica/report/figure.h"
#include "geodesica/report/lettering.h"

namespace geodesica::report {
namespace {

std::string pdf_stream(const std::string& keys, std::span<const unsigned char> bytes) {
  uLongf size = compressBound(bytes.size());
  std::vector<unsigned char> packed(size);
  if (compress(packed.data(), &size, bytes.data(), bytes.size()) != Z_OK) throw std::bad_alloc();
  return fmt::format("<<{} /Filter /FlateDecode /Length {}>>\nstream\n{}\nendstream", keys, size,
                     std::string(packed.data(), packed.data() + size));
}

std::string pdf_color(Color color) {
  return fmt::format("{0:.3f} {1:.3f} {2:.3f} rg {0:.3f} {1:.3f} {2:.3f} RG ", (color >> 16U & 255U) / 255.0,
                     (color >> 8U & 255U) / 255.0, (color & 255U) / 255.0);
}

/// In the font's units, with y upwards. PDF has only cubic curves, whose handles lie 2/3 of the way to a quadratic's.
std::string outline_of(char32_t letter) {
  stbtt_vertex* vertices = nullptr;
  const int count = stbtt_GetCodepointShape(&font(), static_cast<int>(letter), &vertices);
  std::string path;
  for (int i = 0; i < count; ++i) {
    const stbtt_vertex& to = vertices[i];
    if (to.type == STBTT_vcurve) {
      for (const stbtt_vertex& end : {vertices[i - 1], to})
        path += fmt::format("{} {} ", (end.x + 2 * to.cx) / 3, (end.y + 2 * to.cy) / 3);
    }
    path += fmt::format("{} {} {} ", to.x, to.y, to.type == STBTT_vmove ? 'm' : to.type == STBTT_vcurve ? 'c' : 'l');
  }
  stbtt_FreeShape(&font(), vertices);
  return path.empty() ? path : path + "f ";
}

/// Gives the operators that draw a mark, and collects what they refer to.
struct PdfPage {
  /// The catalogue, the list of pages, the page and its contents come before the pictures.
  static constexpr size_t first_picture = 5;

  // A dot is a line of no length with round caps.
  std::string operator()(const Dots& dots) {
    const long percent = std::lround(100 * dots.opacity);
    if (const auto state = fmt::format("/A{} <</CA {}>> ", percent, dots.opacity);
        opacities.find(state) == std::string::npos)
      opacities += state;
    std::string text = pdf_color(dots.color) + fmt::format("/A{} gs 1 J {} w ", percent, 2 * dots.radius);
    for (const auto& at : dots.places.rowwise())
      text += fmt::format("{0:.2f} {1:.2f} m {0:.2f} {1:.2f} l S\n", at[0], at[1]);
    return text;
  }

  std::string operator()(const Line& line) const {
    std::string text = pdf_color(line.color) + fmt::format("1 j {} w ", line.width);
    if (line.dash > 0) text += fmt::format("[{}] 0 d ", line.dash);
    for (Index i = 0; i < line.places.rows(); ++i)
      text += fmt::format("{:.2f} {:.2f} {} ", line.places(i, 0), line.places(i, 1), i == 0 ? 'm' : 'l');
    return line.places.rows() > 0 ? text + "S " : "";
  }

  std::string operator()(const Box& box) const {
    const auto [left, top, width, height] = box.area;
    return pdf_color(box.color) + fmt::format("{:.2f} {:.2f} {:.2f} {:.2f} re f ", left, top, width, height);
  }

  std::string operator()(const Picture& picture) {
    const io::Bitmap& bitmap = picture.bitmap;
    const size_t number = first_picture + pictures.size();
    pictures.push_back(
        pdf_stream(fmt::format("/Subtype /Image /Width {} /Height {} /ColorSpace /Device{} /BitsPerComponent 8 "
                               "/Interpolate {}",
                               bitmap.width, bitmap.height, bitmap.channels == 1 ? "Gray" : "RGB", picture.smooth),
                   bitmap.pixels));
    names += fmt::format("/P{0} {0} 0 R ", number);
    const Area& area = picture.area;
    return fmt::format("{:.2f} 0 0 {:.2f} {:.2f} {:.2f} cm /P{} Do ", area.width, -area.height, area.left,
                       area.bottom(), number);
  }

  std::string operator()(const Text& text) const {
    std::string drawn =
        pdf_color(ink) + fmt::format("{} {:.2f} {:.2f} cm ", text.upright ? "0 -1 -1 0" : "1 0 0 -1", text.x, text.y);
    const float scale = stbtt_ScaleForMappingEmToPixels(&font(), static_cast<float>(text.size));
    double pen = -text.anchor * text_width(text.text, text.size);
    for (const char32_t letter : letters_of(text.text)) {
      drawn += fmt::format("q {0:.6f} 0 0 {0:.6f} {1:.2f} 0 cm {2}Q\n", scale, pen, outline_of(letter));
      pen += advance_of(letter, text.size);
    }
    return drawn;
  }

  std::vector<std::string> pictures;
  std::string names;
  std::string opacities;
};

}  // namespace

std::string Figure::pdf() const {
  PdfPage page;
  std::string contents = fmt::format("1 0 0 -1 0 {:.2f} cm\n", height);
  for (const auto& mark : marks) contents += "q " + std::visit(page, mark) + "Q\n";
  std::vector<std::string> objects{
      "<</Type /Catalog /Pages 2 0 R>>", "<</Type /Pages /Kids [3 0 R] /Count 1>>",
      fmt::format("<</Type /Page /Parent 2 0 R /MediaBox [0 0 {:.2f} {:.2f}] /Contents 4 0 R "
                  "/Resources <</XObject <<{}>> /ExtGState <<{}>> >> >>",
                  width, height, page.names, page.opacities),
      pdf_stream("", std::vector<unsigned char>(contents.begin(), contents.end()))};
  objects.insert(objects.end(), page.pictures.begin(), page.pictures.end());

  std::string file = "%PDF-1.4\n%\xE2\xE3\xCF\xD3\n";
  std::string table = fmt::format("xref\n0 {}\n0000000000 65535 f \n", objects.size() + 1);
  for (size_t number = 1; const std::string& object : objects) {
    table += fmt::format("{:010} 00000 n \n", file.size());
    file += fmt::format("{} 0 obj\n{}\nendobj\n", number++, object);
  }
  return fmt::format("{}{}trailer\n<</Size {} /Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file, table, objects.size() + 1,
                     file.size());
}

}  // namespace geodesica::report
