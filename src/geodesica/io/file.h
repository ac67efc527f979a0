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

/// Writes the parts under a temporary name and renames it, so that an older file survives any failure.
void write_file(const Path& path, const std::vector<std::string_view>& parts);

/// Lets `fill` write a temporary folder, then swaps it in. Files of an existing folder that `owned` does not name are
/// carried over.
void write_folder(const Path& path, const std::set<std::string>& owned, const std::function<void(const Path&)>& fill);

/// Throws InputError unless the folder that would hold `path` exists. Call it before long work.
void require_parent_folder(const Path& path);

/// In lower case, with its dot.
[[nodiscard]] std::string extension(const Path& path);

}  // namespace geodesica::io
