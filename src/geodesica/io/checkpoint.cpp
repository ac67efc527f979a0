#include "geodesica/io/checkpoint.h"

#include <zlib.h>

#include <cstring>

#include "geodesica/core/error.h"
#include "geodesica/io/numbers.h"
#include "geodesica/io/settings.h"
#include "geodesica/io/sparse_rows.h"

namespace geodesica::io {
namespace {

constexpr int checkpoint_format = 1;
constexpr const char* checkpoint_manifest = "checkpoint.toml";

std::string digest_of(const std::vector<std::string_view>& parts) {
  uLong sum = 0;
  size_t size = 0;
  for (const std::string_view part : parts) {
    if (!part.empty()) sum = crc32_z(sum, reinterpret_cast<const Bytef*>(part.data()), part.size());
    size += part.size();
  }
  return fmt::format("{:08x}-{:x}", sum, size);
}

}  // namespace

std::string digest(std::string_view bytes) { return digest_of({bytes}); }

std::string digest(const Dataset& data) {
  const SparsePattern* pattern = data.pattern();
  if (pattern == nullptr) return digest(data.bytes());
  return digest_of({data.bytes(), io::as_bytes(pattern->starts), io::as_bytes(pattern->columns)});
}

Checkpoint::Checkpoint(Path folder, std::string_view identity)
    : folder_(std::move(folder)), identity_(digest(identity)) {
  if (!folder_.empty()) Settings::require_output(folder_, checkpoint_manifest);
}

bool Checkpoint::restore() {
  if (folder_.empty() || !exists(folder_ / checkpoint_manifest)) return false;
  const Settings stored = Settings::open_manifest(folder_ / checkpoint_manifest, checkpoint_format);
  if (stored.text("work") != identity_) return false;
  const MappedFile file = with_place(folder_.string(), [&] { return MappedFile(folder_ / "state.bin"); });
  const std::string_view bytes = file.bytes();
  size_t size = 0;
  for (const std::span<std::byte> part : parts_) size += part.size();
  if (size != bytes.size() || stored.text("digest") != digest(bytes)) {
    throw InputError("{}: the checkpoint is damaged; remove this folder to start again", folder_.string());
  }
  for (const char* next = bytes.data(); const std::span<std::byte> part : parts_) {
    if (!part.empty()) std::memcpy(part.data(), std::exchange(next, next + part.size()), part.size());
  }
  return true;
}

void Checkpoint::save() const {
  if (folder_.empty()) return;
  std::vector<std::string_view> bytes;
  for (const std::span<std::byte> part : parts_)
    bytes.emplace_back(reinterpret_cast<const char*>(part.data()), part.size());
  write_folder(folder_, checkpoint_manifest, {"state.bin"}, [&](const Path& to) {
    write_file(to / "state.bin", bytes);
    write_file(to / checkpoint_manifest, {fmt::format("format = {}\nwork = \"{}\"\ndigest = \"{}\"\n",
                                                      checkpoint_format, identity_, digest_of(bytes))});
  });
}

void Checkpoint::guard(const std::function<void()>& report) {
  try {
    report();
  } catch (...) {
    save();
    throw;
  }
  if (!next_.passed()) return;
  const Deadline stopwatch(0);
  save();
  // Saving takes at most a fiftieth of the time.
  next_ = Deadline(std::max(5.0, -50 * stopwatch.remaining()));
}

void Checkpoint::discard(const Path& folder) {
  if (folder.empty() || !is_regular_file(folder / checkpoint_manifest)) return;
  remove(folder / "state.bin");
  remove(folder / checkpoint_manifest);
  if (is_empty(folder)) remove(folder);
}

}  // namespace geodesica::io
