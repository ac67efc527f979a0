#include "geodesica/io/file.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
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

volatile std::sig_atomic_t held_signal = 0;

/// While it lives, a signal that would end the program waits, so that what is half written can be removed.
class HeldSignals {
 public:
  HeldSignals() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action{};
      if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
      std::signal(signal, [](int received) { held_signal = received; });
      held_.push_back(signal);
    }
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    for (const int signal : held_) std::signal(signal, SIG_DFL);
    if (!held_.empty() && held_signal != 0) std::raise(held_signal);
  }

 private:
  std::vector<int> held_;
};

/// Removes what killed runs have left of the names with this start, which the process's number follows.
void clear_leftovers(const Path& folder, const std::string& start) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(start) || !name.ends_with(".partial")) continue;
    pid_t writer = 0;
    const char* const end = std::from_chars(name.data() + start.size(), name.data() + name.size(), writer).ptr;
    if (*end == '-' && writer > 0 && kill(writer, 0) != 0 && errno == ESRCH) fs::remove_all(entry.path(), ignored);
  }
}

/// A hidden name in `folder`. Whatever has it is removed at the end.
class Temporary {
 public:
  Temporary(const Path& folder, const Path& target) {
    static std::atomic<unsigned> count = 0;
    // The target's name may be as long as a name can be.
    const std::string start = fmt::format(".{}.", target.filename().string().substr(0, 200));
    clear_leftovers(folder, start);
    path_ = folder / fmt::format("{}{}-{}.partial", start, getpid(), count++);
  }
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  [[nodiscard]] const Path& path() const { return path_; }

 private:
  HeldSignals signals_;
  Path path_;
};

void require_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// Errors name what the user asked for, not a temporary name.
void writing(const Path& path, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), path.string() + ": cannot write");
  }
}

bool is_mount_point(const Path& path) {
  struct statx status{};
  return statx(AT_FDCWD, path.c_str(), 0, 0, &status) == 0 && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

void write_parts(const Path& path, const std::vector<std::string_view>& parts) {
  const File file(std::fopen(path.c_str(), "wb"));
  require_call(file != nullptr);
  for (const std::string_view part : parts)
    require_call(part.empty() || std::fwrite(part.data(), 1, part.size(), file.get()) == part.size());
  require_call(std::fflush(file.get()) == 0);
}

/// Waits until a file's contents, or the names in a folder, are on the disk.
void sync_to_disk(const Path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  // A folder may be writable but not readable, and some file systems have nothing to sync for one.
  require_call(file ? fsync(fileno(file.get())) == 0 || errno == EINVAL : errno == EACCES);
}

/// Gives `fresh` the owner, the group and the permissions of `old`, as far as the user and the file system allow.
void copy_access(const Path& old, const Path& fresh) {
  struct stat status{};
  if (stat(old.c_str(), &status) != 0) return;
  std::string list(XATTR_SIZE_MAX, '\0');
  for (const char* name : {"system.posix_acl_access", "system.posix_acl_default"}) {
    const ssize_t size = getxattr(old.c_str(), name, list.data(), list.size());
    if (size > 0) setxattr(fresh.c_str(), name, list.data(), size, 0);
  }
  std::ignore = chown(fresh.c_str(), -1, status.st_gid);
  std::ignore = chown(fresh.c_str(), status.st_uid, -1);
  chmod(fresh.c_str(), status.st_mode & ALLPERMS);
}

std::set<std::string> names_in(const Path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

/// Swaps the whole folder in one step, with copies of the user's files. False where the file system cannot.
bool exchange_folders(const Path& fresh, const Path& target, const std::set<std::string>& kept) {
  for (const std::string& name : kept) {
    fs::copy(target / name, fresh / name, fs::copy_options::copy_symlinks);
    if (fs::is_symlink(target / name)) continue;
    fs::last_write_time(fresh / name, fs::last_write_time(target / name));
    sync_to_disk(fresh / name);
    copy_access(target / name, fresh / name);
  }
  sync_to_disk(fresh);
  if (renameat2(AT_FDCWD, fresh.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) != 0) return false;
  sync_to_disk(target.parent_path());
  return true;
}

/// Swaps the files one by one, and takes all back if one fails. The old manifest leaves first and the new one comes
/// last, so that a mixture of old and new files is never taken for a result.
void exchange_files(const Path& fresh, const Path& target, const std::string& manifest,
                    const std::set<std::string>& owned, const std::set<std::string>& kept) {
  const std::set<std::string> written = names_in(fresh);
  // Not a Temporary: if even the way back fails, the old files must stay.
  const Path old = target / (".old" + fresh.filename().string());
  fs::create_directory(old);
  std::vector<std::pair<Path, Path>> moved;
  const auto move = [&](const Path& from, const Path& to, const std::string& name) {
    if (!fs::exists(fs::symlink_status(from / name))) return;
    fs::rename(from / name, to / name);
    moved.emplace_back(from / name, to / name);
  };
  try {
    move(target, old, manifest);
    sync_to_disk(target);
    for (const std::string& name : owned) move(target, old, name);
    for (const std::string& name : written) {
      if (name != manifest && !kept.contains(name)) move(fresh, target, name);
    }
    sync_to_disk(target);
    move(fresh, target, manifest);
    sync_to_disk(target);
  } catch (...) {
    for (; !moved.empty(); moved.pop_back()) fs::rename(moved.back().second, moved.back().first);
    fs::remove(old);
    throw;
  }
  fs::remove_all(old);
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

void replace_file(const Path& path, const std::function<void(const Path&)>& fill) {
  writing(path, [&] {
    require_parent_folder(path);
    if (fs::exists(path) && !fs::is_regular_file(path))
      throw InputError("{}: this is not a plain file; choose another name", path.string());
    const Path target = resolved(path);
    const Temporary temporary(target.parent_path(), target);
    // What replaces a file is private until it has that file's permissions.
    const int created = creat(temporary.path().c_str(), fs::exists(target) ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    require_call(created >= 0 && close(created) == 0);
    fill(temporary.path());
    if (held_signal != 0) throw std::system_error(EINTR, std::generic_category());
    sync_to_disk(temporary.path());
    copy_access(target, temporary.path());
    if (is_mount_point(target)) {  // As a single file that is given to a container. It can only be overwritten.
      const MappedFile whole(temporary.path());
      write_parts(target, {whole.bytes()});
      return sync_to_disk(target);
    }
    fs::rename(temporary.path(), target);
    sync_to_disk(target.parent_path());
  });
}

void write_file(const Path& path, const std::vector<std::string_view>& parts) {
  replace_file(path, [&](const Path& to) { write_parts(to, parts); });
}

void write_folder(const Path& path, const std::string& manifest, std::set<std::string> owned,
                  const std::function<void(const Path&)>& fill) {
  writing(path, [&] {
    const Path target = resolved(path);
    require_parent_folder(target);
    const bool replaces = fs::exists(target);
    std::set<std::string> kept = replaces ? names_in(target) : std::set<std::string>();
    owned.insert(manifest);
    std::erase_if(owned, [&](const std::string& name) { return kept.erase(name) == 0; });
    // Only files are copied into a new folder: a sub-folder may be large, in use, or a mount point itself.
    const auto is_copied = [&](const std::string& name) {
      return fs::is_symlink(target / name) || fs::is_regular_file(target / name);
    };
    const bool in_place =
        replaces && (is_pinned(target) || access(target.c_str(), W_OK) != 0 || !std::ranges::all_of(kept, is_copied));

    const Temporary temporary(in_place ? target : target.parent_path(), target);
    const Path& fresh = temporary.path();
    fs::create_directory(fresh);
    copy_access(target, fresh);
    fill(fresh);
    if (!replaces) {
      fs::rename(fresh, target);
      return sync_to_disk(target.parent_path());
    }
    for (const std::string& name : names_in(fresh)) {
      if (kept.contains(name))
        throw InputError("{}: your file {} would be replaced; move it or choose another folder", path.string(), name);
      copy_access(target / name, fresh / name);
    }
    if (in_place || !exchange_folders(fresh, target, kept)) exchange_files(fresh, target, manifest, owned, kept);
  });
}

Path resolved(const Path& path) {
  Path target = fs::absolute(path);
  for (int links = 0; links < MAXSYMLINKS; ++links) {
    target = fs::weakly_canonical(target);
    if (!target.has_filename()) target = target.parent_path();
    if (!fs::is_symlink(target)) return target;
    target = target.parent_path() / fs::read_symlink(target);
  }
  throw std::system_error(ELOOP, std::generic_category(), path.string());
}

bool is_pinned(const Path& folder) {
  return fs::is_directory(folder) &&
         (fs::equivalent(folder, ".") || is_mount_point(folder) || access((folder / "..").c_str(), W_OK) != 0);
}

bool is_vacant(const Path& folder) {
  return fs::is_directory(folder) && std::ranges::all_of(names_in(folder), [](const std::string& name) {
           return name == "lost+found" || name == inner_checkpoint ||
                  (name.starts_with('.') && name.ends_with(".partial"));
         });
}

void require_parent_folder(const Path& path) {
  const Path folder = (fs::is_symlink(path) ? resolved(path) : path).parent_path();
  if (!folder.empty() && !fs::is_directory(folder))
    throw InputError("{}: the folder {} does not exist; create it first", path.string(), folder.string());
}

std::string extension(const Path& path) { return lower_case(path.extension().string()); }

}  // namespace geodesica::io
