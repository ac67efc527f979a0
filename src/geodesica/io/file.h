#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "geodesica/io/path.h"

namespace geodesica::io {

/// The whole file. Throws InputError, without the file's name, if it cannot be read.
[[nodiscard]] std::string read_file(const Path& path);

/// A file mapped into memory. Throws as `read_file` does.
class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }

 private:
  void* address_ = nullptr;
  size_t size_ = 0;
};

// Writing follows a symbolic link, keeps the owner and the permissions of what it replaces, and returns once the result
// is on the disk. A failure throws std::system_error, and leaves the old file or folder as it was.

/// Lets `fill` write a temporary file, then renames it.
void replace_file(const Path& path, const std::function<void(const Path&)>& fill);
void write_file(const Path& path, const std::vector<std::string_view>& parts);

/// Lets `fill` write a temporary folder with a `manifest`, then swaps it in. Of an existing folder, what is neither the
/// manifest nor named in `owned` is kept.
void write_folder(const Path& path, const std::string& manifest, std::set<std::string> owned,
                  const std::function<void(const Path&)>& fill);

/// Where the links in `path` lead, whether or not something is there yet.
[[nodiscard]] Path resolved(const Path& path);

/// Whether this is a folder that no other can take the place of: the current one, a mount point, or one whose parent
/// is read-only.
[[nodiscard]] bool is_pinned(const Path& folder);

/// Where such a folder holds the checkpoint that would lie beside it.
inline constexpr std::string_view inner_checkpoint = ".checkpoint";

/// Whether this is a folder with nothing in it but what a stopped run or a new file system leaves.
[[nodiscard]] bool is_vacant(const Path& folder);

/// Throws InputError unless the folder that would hold `path` exists. Call it before long work.
void require_parent_folder(const Path& path);

/// In lower case, with its dot.
[[nodiscard]] std::string extension(const Path& path);

}  // namespace geodesica::io
