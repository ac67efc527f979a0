#include "geodesica/net/onnx/element_type.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/io/numbers.h"

namespace geodesica::onnx {
namespace {

using Kind = io::NumberType::Kind;

/// Which patterns of a small float are no finite numbers.
enum class Special : std::uint8_t { none, as_ieee, all_ones, negative_zero };

struct Format {
  int code;
  Kind kind;
  int bits;
  int mantissa = 0;  ///< Of a float of 8 bits or fewer.
  int bias = 0;
  Special special = Special::none;
};

const Format& format_of(Type type) {
  using enum Kind;
  static constexpr std::array<Format, 23> formats{{{1, real, 32},
                                                   {2, unsigned_integer, 8},
                                                   {3, signed_integer, 8},
                                                   {4, unsigned_integer, 16},
                                                   {5, signed_integer, 16},
                                                   {6, signed_integer, 32},
                                                   {7, signed_integer, 64},
                                                   {9, unsigned_integer, 8},
                                                   {10, real, 16},
                                                   {11, real, 64},
                                                   {12, unsigned_integer, 32},
                                                   {13, unsigned_integer, 64},
                                                   {16, brain_float, 16},
                                                   {17, real, 8, 3, 7, Special::all_ones},
                                                   {18, real, 8, 3, 8, Special::negative_zero},
                                                   {19, real, 8, 2, 15, Special::as_ieee},
                                                   {20, real, 8, 2, 16, Special::negative_zero},
                                                   {21, unsigned_integer, 4},
                                                   {22, signed_integer, 4},
                                                   {23, real, 4, 1, 1},
                                                   {24, real, 8, 0, 127},
                                                   {25, unsigned_integer, 2},
                                                   {26, signed_integer, 2}}};
  const auto* found = std::ranges::find(formats, static_cast<int>(type), &Format::code);
  if (found == formats.end())
    throw InputError("element type {} is not supported; export with float32 weights", static_cast<int>(type));
  return *found;
}

float small_number(const Format& format, int pattern) {
  const int sign = 1 << (format.bits - 1);
  if (format.kind == Kind::unsigned_integer) return static_cast<float>(pattern);
  if (format.kind == Kind::signed_integer) return static_cast<float>((pattern ^ sign) - sign);
  if (format.mantissa == 0) return pattern == 255 ? NAN : std::ldexp(1.0F, pattern - format.bias);  // It has no sign.
  const int magnitude = pattern & (sign - 1);
  const int exponent = magnitude >> format.mantissa;
  const int fraction = magnitude - (exponent << format.mantissa);
  float value = std::ldexp(static_cast<float>(fraction + (exponent > 0 ? 1 << format.mantissa : 0)),
                           std::max(exponent, 1) - format.bias - format.mantissa);
  if (format.special == Special::as_ieee && exponent == (sign - 1) >> format.mantissa)
    value = fraction == 0 ? HUGE_VALF : NAN;
  if (format.special == Special::all_ones && magnitude == sign - 1) value = NAN;
  if (format.special == Special::negative_zero && pattern == sign) value = NAN;
  return pattern >= sign ? -value : value;
}

}  // namespace

Index element_bits(Type type) { return format_of(type).bits; }

bool is_integer(Type type) {
  return format_of(type).kind == Kind::signed_integer || format_of(type).kind == Kind::unsigned_integer;
}

bool is_signed(Type type) { return format_of(type).kind != Kind::unsigned_integer; }

std::vector<float> decode_elements(std::string_view bytes, Type type, Index count) {
  const Format& format = format_of(type);
  if (format.bits > 8) return io::decode_numbers<float>(bytes, {format.kind, format.bits / 8});
  std::vector<float> values(std::min(count, std::ssize(bytes) * 8 / format.bits));
  for (size_t i = 0; i < values.size(); ++i) {
    const auto byte = static_cast<unsigned char>(bytes[i * format.bits / 8]);
    values[i] = small_number(format, (byte >> (i * format.bits % 8)) & ((1 << format.bits) - 1));
  }
  return values;
}

}  // namespace geodesica::onnx
