#pragma once

namespace geodesica {

/// Limits the threads of all later work; 0 means one for each core. Results do not depend on it.
void set_thread_count(int count);
/// How many threads work may use now.
[[nodiscard]] int thread_count();

}  // namespace geodesica
