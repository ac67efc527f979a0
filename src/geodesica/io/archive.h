#pragma once

#include <memory>
#include <string>
#include <vector>

#include "geodesica/io/file.h"

// Compressed files. Errors leave out the file's name.

struct zip;

namespace geodesica::io {

/// The whole file, inflated if it is gzip.
[[nodiscard]] std::string read_inflated(const Path& path);

/// A NumPy .npz file.
class Npz {
 public:
  explicit Npz(const Path& path);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// The bytes of one array's .npy file.
  [[nodiscard]] std::string read(const std::string& name) const;

 private:
  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
  std::uint64_t file_size_;
};

}  // namespace geodesica::io
