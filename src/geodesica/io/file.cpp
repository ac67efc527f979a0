#include "geodesica/io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>

#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"

namespace geodesica::io {
namespace {
namespace fs = std::filesystem;

struct Close {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

/// A name beside the target, so that renaming stays within one file system. Whatever has it is removed at the end.
class Temporary {
 public:
  explicit Temporary(const Path& target)
      : path_(target.parent_path() / fmt::format(".{}.{}.partial", target.filename().string(), getpid())) {}
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  [[nodiscard]] const Path& path() const { return path_; }

 private:
  Path path_;
};

[[noreturn]] void fail_to_write(const Path& path) {
  throw std::system_error(errno, std::generic_category(), path.string() + ": cannot write");
}

}  // namespace

std::string read_file(const Path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  std::string bytes;
  if (file && fs::is_regular_file(path)) bytes.reserve(fs::file_size(path));
  std::array<char, 65536> chunk{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) throw InputError("cannot read: {}; check the path", std::strerror(errno));
  return bytes;
}

MappedFile::MappedFile(const Path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  const bool is_plain = file && fs::is_regular_file(path);
  size_ = is_plain ? fs::file_size(path) : 0;
  if (is_plain && size_ == 0) return;
  if (file) address_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (!file || address_ == MAP_FAILED) throw InputError("cannot read: {}; check the path", std::strerror(errno));
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(address_, size_);
}

void write_file(const Path& path, const std::vector<std::string_view>& parts) {
  require_parent_folder(path);
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    throw InputError("{}: this is not a plain file; choose another name", path.string());
  }
  const Temporary temporary(path);
  const File file(std::fopen(temporary.path().c_str(), "wb"));
  if (!file) fail_to_write(path);
  for (const std::string_view part : parts) {
    if (!part.empty() && std::fwrite(part.data(), 1, part.size(), file.get()) != part.size()) fail_to_write(path);
  }
  if (std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) fail_to_write(path);
  fs::rename(temporary.path(), path);
}

void write_folder(const Path& path, const std::set<std::string>& owned, const std::function<void(const Path&)>& fill) {
  Path target = fs::weakly_canonical(fs::absolute(path));
  if (!target.has_filename()) target = target.parent_path();
  require_parent_folder(target);
  const Temporary temporary(target);
  fs::create_directory(temporary.path());
  fill(temporary.path());
  if (!fs::exists(target)) return fs::rename(temporary.path(), target);
  for (const fs::directory_entry& entry : fs::directory_iterator(target)) {
    const std::string name = entry.path().filename().string();
    if (owned.contains(name)) continue;
    if (fs::exists(temporary.path() / name)) {
      throw InputError("{}: your file {} would be replaced; move it or choose another folder", path.string(), name);
    }
    fs::copy(entry, temporary.path() / name, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  if (renameat2(AT_FDCWD, temporary.path().c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) return;
  // Network file systems cannot exchange. If the second step fails, the old folder is whole under its side name.
  const Path old = temporary.path().string() + ".old";
  fs::rename(target, old);
  fs::rename(temporary.path(), target);
  fs::remove_all(old);
}

void require_parent_folder(const Path& path) {
  if (path.has_parent_path() && !fs::is_directory(path.parent_path())) {
    throw InputError("{}: the folder {} does not exist; create it first", path.string(), path.parent_path().string());
  }
}

std::string extension(const Path& path) { return lower_case(path.extension().string()); }

}  // namespace geodesica::io
