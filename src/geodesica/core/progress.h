#pragma once

#include <functional>

#include "geodesica/core/array.h"

namespace geodesica {

/// Called now and then on the caller's thread. To cancel the work, throw from it.
using Progress = std::function<void(Index done, Index total)>;

}  // namespace geodesica
