#include "geodesica/io/npy.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/io/numbers.h"

namespace geodesica::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

[[noreturn]] void damaged() { throw InputError("the .npy header is cut short or damaged; save the array again"); }

/// The header's text from the value of `key` on.
std::string_view field(std::string_view header, std::string_view key) {
  const size_t at = header.find(key);
  const size_t start = at == std::string_view::npos ? at : header.find_first_not_of("'\": ", at + key.size());
  if (start == std::string_view::npos) damaged();
  return header.substr(start);
}

NumberType parse_type(std::string_view text) {
  using Kind = NumberType::Kind;
  const std::string_view name = text.substr(0, text.find_first_of("'\""));
  NumberType type{Kind::real, 0, name.starts_with('>')};
  if (name.size() > 2) std::from_chars(name.data() + 2, name.data() + name.size(), type.bytes);
  if (type.bytes > 0 && type.bytes < 65536 && name[1] == 'U') return {Kind::text, 4 * type.bytes, type.big_endian};
  if (type.bytes <= 0 || type.bytes > 16 || std::string_view("fiub").find(name[1]) == std::string_view::npos) {
    throw InputError(
        "the array holds bytes, objects, records or complex values; save numbers with .astype('float32'), labels with "
        ".astype(str), a sparse matrix with scipy.sparse.save_npz");
  }
  if (name[1] != 'f') type.kind = name[1] == 'i' ? Kind::signed_integer : Kind::unsigned_integer;
  return type;
}

Shape parse_shape(std::string_view text) {
  if (!text.starts_with('(') || text.find(')') == std::string_view::npos) damaged();
  Shape shape;
  for (size_t at = 1; text[at = text.find_first_not_of(", L", at)] != ')';) {
    const auto [end, error] = std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
    if (error != std::errc() || std::ssize(shape) > max_axes) damaged();
    at = end - text.data();
  }
  return shape;
}

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.starts_with(magic); }

NpyView view_npy(std::string_view bytes) {
  if (!is_npy(bytes)) throw InputError("this is not a NumPy .npy file; write it with numpy.save");
  if (bytes.size() < 12) damaged();
  const Index width = bytes[6] == 1 ? 2 : 4;
  const auto header_size = static_cast<size_t>(
      decode_numbers<double>(bytes.substr(8, width), {NumberType::Kind::unsigned_integer, width})[0]);
  bytes.remove_prefix(8 + width);
  if (bytes.size() < header_size) damaged();
  const std::string_view header = bytes.substr(0, header_size);
  bytes.remove_prefix(header_size);

  const NumberType type = parse_type(field(header, "descr"));
  const Shape shape = parse_shape(field(header, "shape"));
  const Index needed = element_count(shape) * type.bytes;
  if (std::ssize(bytes) < needed) {
    throw InputError("the file is cut short: shape {} needs {} bytes, and {} are there; copy or save it again",
                     to_string(shape), needed, bytes.size());
  }
  return {bytes.substr(0, needed), type, shape, field(header, "fortran_order").starts_with("True")};
}

std::vector<std::string> labels_of(const NpyView& view, Index count) {
  if (element_count(view.shape) != count)
    throw InputError("shape {}, but {} labels are needed; give one for each point", to_string(view.shape), count);
  std::vector<std::string> labels;
  labels.reserve(count);
  for (Index i = 0; i < count; ++i) {
    const std::string_view item = view.bytes.substr(i * view.type.bytes, view.type.bytes);
    if (view.type.kind == NumberType::Kind::text) {
      std::u32string text;
      for (const double code :
           decode_numbers<double>(item, {NumberType::Kind::unsigned_integer, 4, view.type.big_endian})) {
        if (code > 0x10FFFF) damaged();
        if (code > 0) text += static_cast<char32_t>(code);
      }
      labels.push_back(std::filesystem::path(text).string());  // The standard library's only way to UTF-8.
      continue;
    }
    const double value = decode_numbers<double>(item, view.type)[0];
    if (!std::isfinite(value))
      throw InputError("the label at [{}] is {}; remove that row or replace the value", i,
                       std::isnan(value) ? "NaN" : "infinite");
    if (view.type.kind == NumberType::Kind::real || view.type.bytes < 8) {
      labels.push_back(fmt::format("{}", value));
      continue;
    }
    // A double does not hold every digit of a 64-bit id.
    std::uint64_t bits = 0;
    for (size_t k = 0; k < 8; ++k)
      bits = bits << 8U | static_cast<std::uint8_t>(item[view.type.big_endian ? k : 7 - k]);
    labels.push_back(value < 0 ? fmt::to_string(static_cast<std::int64_t>(bits)) : fmt::to_string(bits));
  }
  return labels;
}

template <class T>
BasicArray<T> parse_npy(std::string_view bytes) {
  const NpyView view = view_npy(bytes);
  BasicArray<T> array{view.shape, decode_numbers<T>(view.bytes, view.type)};
  if (view.fortran_order) {
    Shape strides = row_major_strides(Shape(array.shape.rbegin(), array.shape.rend()));
    std::ranges::reverse(strides);
    const std::vector<T> stored = array.values;
    std::ranges::transform(strided_offsets(array.shape, strides), array.values.begin(),
                           [&](Index offset) { return stored[offset]; });
  }
  return array;
}

template Array parse_npy(std::string_view);
template FloatArray parse_npy(std::string_view);

std::string npy_descriptor(NumberType type) {
  const char kind = type.kind == NumberType::Kind::real             ? 'f'
                    : type.kind == NumberType::Kind::signed_integer ? 'i'
                                                                    : 'u';
  return fmt::format("{}{}{}", type.big_endian ? '>' : '<', kind, type.bytes);
}

std::string npy_header(const Shape& shape, std::string_view descriptor) {
  std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}", descriptor, to_string(shape));
  text.resize(ceil_div(std::ssize(text) + 11, 64) * 64 - 11, ' ');
  text += '\n';
  return std::string(magic) +
         std::string{1, 0, static_cast<char>(text.size() % 256), static_cast<char>(text.size() / 256)} + text;
}

}  // namespace geodesica::io
