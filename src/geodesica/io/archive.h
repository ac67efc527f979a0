#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "geodesica/io/file.h"

// Compressed files. Errors leave out the file's name.

struct zip;

namespace geodesica::io {

/// Each call gives the next piece of some bytes, which lasts until the next call; at the end, an empty one.
using Pieces = std::function<std::string_view()>;

/// A file of any size, inflated if it is gzip.
[[nodiscard]] Pieces read_pieces(const Path& path);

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

struct NpzArray {
  std::string name;
  std::string header;  ///< From `npy_header`.
  std::string_view values;
};

/// Without compression, so that it opens quickly.
void write_npz(const Path& path, const std::vector<NpzArray>& arrays);

}  // namespace geodesica::io
