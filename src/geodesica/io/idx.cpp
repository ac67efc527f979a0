#include "geodesica/io/idx.h"

#include "geodesica/core/error.h"
#include "geodesica/io/numbers.h"

namespace geodesica::io {

bool is_idx(std::string_view bytes) {
  return bytes.size() >= 4 && bytes[0] == 0 && bytes[1] == 0 && bytes[2] >= 8 && bytes[2] <= 14 && bytes[2] != 10 &&
         bytes[3] > 0;
}

NpyView view_idx(std::string_view bytes) {
  using enum NumberType::Kind;
  const int code = static_cast<unsigned char>(bytes[2]);
  const NumberType type{code == 8   ? unsigned_integer
                        : code < 13 ? signed_integer
                                    : real,
                        code < 11    ? 1
                        : code == 11 ? 2
                        : code == 14 ? 8
                                     : 4,
                        code >= 11};
  const Index start = 4 + Index{4} * bytes[3];
  const std::vector<double> extents = decode_numbers<double>(bytes.substr(4, start - 4), {unsigned_integer, 4, true});
  const Shape shape(extents.begin(), extents.end());
  const Index needed = element_count(shape) * type.bytes;
  if (std::ssize(bytes) < start + needed) {
    throw InputError("the file is cut short: shape {} needs {} bytes, and {} are there; copy or download it again",
                     to_string(shape), start + needed, bytes.size());
  }
  return {bytes.substr(start, needed), type, shape, false};
}

}  // namespace geodesica::io
