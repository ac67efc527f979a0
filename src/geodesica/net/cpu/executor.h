#pragma once

#include "geodesica/kernels/buffer.h"
#include "geodesica/net/cpu/kernel.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/cpu/schedule.h"

namespace geodesica::net {

/// Runs a schedule's kernels. Threads share the rows of a small program, and each step of a `heavy` one.
[[nodiscard]] std::unique_ptr<Executor> make_executor(const Schedule& schedule, const std::vector<Kernel>& kernels,
                                                      Index max_rows, bool heavy);

}  // namespace geodesica::net
