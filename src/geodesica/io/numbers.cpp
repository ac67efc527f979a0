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
void decode_as(std::string_view bytes, NumberType type, T* out) {
  if (type.bytes != sizeof(Stored)) {
    if constexpr (sizeof...(Others) > 0) return decode_as<T, Others...>(bytes, type, out);
    throw InputError("numbers of {} bytes are not supported; save them as float32 or float64", type.bytes);
  }
  const auto count = static_cast<Index>(bytes.size() / sizeof(Stored));
  if constexpr (std::is_same_v<T, Stored> || sizeof(Stored) == 1) {
    if (!type.big_endian) {
      // Datasets are read a row at a time while training, so the usual types get loops that vectorize.
      if constexpr (sizeof(Stored) == 1)
        std::copy_n(reinterpret_cast<const Stored*>(bytes.data()), count, out);
      else if (count > 0)
        bytes.copy(reinterpret_cast<char*>(out), count * sizeof(T));
      return;
    }
  }
  for (Index i = 0; i < count; ++i) {
    std::array<char, sizeof(Stored)> raw{};
    std::memcpy(raw.data(), bytes.data() + i * sizeof(Stored), sizeof(Stored));
    if (type.big_endian) std::ranges::reverse(raw);
    out[i] = static_cast<T>(std::bit_cast<Stored>(raw));
  }
}

}  // namespace

template <class T>
void decode_numbers(std::string_view bytes, NumberType type, T* out) {
  switch (type.kind) {
    case NumberType::Kind::real: return decode_as<T, float, double, Eigen::half, long double>(bytes, type, out);
    case NumberType::Kind::brain_float: return decode_as<T, Eigen::bfloat16>(bytes, type, out);
    case NumberType::Kind::signed_integer: return decode_as<T, int8_t, int16_t, int32_t, int64_t>(bytes, type, out);
    case NumberType::Kind::text: throw InputError("the array holds text; save it with .astype('float32')");
    case NumberType::Kind::unsigned_integer: break;
  }
  decode_as<T, uint8_t, uint16_t, uint32_t, uint64_t>(bytes, type, out);
}

template void decode_numbers(std::string_view, NumberType, float*);
template void decode_numbers(std::string_view, NumberType, double*);

}  // namespace geodesica::io
