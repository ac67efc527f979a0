#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "geodesica/core/deadline.h"
#include "geodesica/core/progress.h"
#include "geodesica/io/file.h"
#include "geodesica/io/numbers.h"

namespace geodesica::io {

class Dataset;

/// A short text that changes with the bytes.
[[nodiscard]] std::string digest(std::string_view bytes);
[[nodiscard]] std::string digest(const Dataset& data);

/// Keeps the state of long work in a folder, so that the work can go on after it was stopped or killed.
class Checkpoint {
 public:
  /// With an empty `folder`, nothing is kept. `identity` tells this work from any other.
  Checkpoint(Path folder, std::string_view identity);

  /// Adds memory to the state. It must hold plain numbers, and outlive this object.
  template <class Range>
  void track(Range&& range) {
    parts_.push_back(std::as_writable_bytes(std::span(std::forward<Range>(range))));
  }
  /// Fills the state from the folder, if that holds this work's.
  bool restore();
  /// Call it whenever the state is consistent. It runs `report`, and saves if that throws or enough time has passed.
  void guard(const std::function<void()>& report);
  /// Saves at once. The state must be consistent.
  void save() const;

  /// Removes the folder if it is a checkpoint. Call it once the result is stored.
  static void discard(const Path& folder);

 private:
  Path folder_;
  std::string identity_;
  std::vector<std::span<std::byte>> parts_;
  Deadline next_{2};
};

}  // namespace geodesica::io
