#pragma once

#include "geodesica/io/npy.h"

// The idx format, in which MNIST and its kin come.

namespace geodesica::io {

[[nodiscard]] bool is_idx(std::string_view bytes);
[[nodiscard]] NpyView view_idx(std::string_view bytes);

}  // namespace geodesica::io
