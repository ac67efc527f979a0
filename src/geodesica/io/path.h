#pragma once

#include <filesystem>

namespace geodesica::io {

using Path = std::filesystem::path;

}  // namespace geodesica::io
