#include "geodesica/io/numbers.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "geodesica/core/error.h"

namespace geodesica::io {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Decodes as the first of the stored types whose size fits.
template <class T, class Stored, class... Others>
std::vector<T> decode_as(std::string_view bytes, NumberType type) {
  if (type.bytes != sizeof(Stored)) {
    if constexpr (sizeof...(Others) > 0) return decode_as<T, Others...>(bytes, type);
    throw InputError("numbers of {} bytes are not supported; save them as float32 or float64", type.bytes);
  }
  std::vector<T> values(bytes.size() / sizeof(Stored));
  for (size_t i = 0; i < values.size(); ++i) {
    std::array<char, sizeof(Stored)> raw{};
    std::memcpy(raw.data(), bytes.data() + i * sizeof(Stored), sizeof(Stored));
    if (type.big_endian) std::ranges::reverse(raw);
    values[i] = static_cast<T>(std::bit_cast<Stored>(raw));
  }
  return values;
}

}  // namespace

template <class T>
std::vector<T> decode_numbers(std::string_view bytes, NumberType type) {
  switch (type.kind) {
    case NumberType::Kind::real: return decode_as<T, float, double, Eigen::half, long double>(bytes, type);
    case NumberType::Kind::brain_float: return decode_as<T, Eigen::bfloat16>(bytes, type);
    case NumberType::Kind::signed_integer: return decode_as<T, int8_t, int16_t, int32_t, int64_t>(bytes, type);
    case NumberType::Kind::unsigned_integer: break;
  }
  return decode_as<T, uint8_t, uint16_t, uint32_t, uint64_t>(bytes, type);
}

template std::vector<float> decode_numbers(std::string_view, NumberType);
template std::vector<double> decode_numbers(std::string_view, NumberType);

}  // namespace geodesica::io
