#include "geodesica/io/archive.h"

#include <zip.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "geodesica/core/array.h"
#include "geodesica/core/error.h"
#include "geodesica/core/spelling.h"

namespace geodesica::io {
namespace {

constexpr Index max_inflated = Index{1} << 33;
/// Deflate shrinks nothing more than this.
constexpr Index max_ratio = 1032;

[[noreturn]] void damaged_archive() {
  throw InputError("the compressed data is cut short or damaged; copy or save the file again");
}

void require_size(std::uint64_t bytes) {
  if (bytes > max_inflated)
    throw InputError("this unpacks to more than 8 GB; save it as .npy, which is not read into memory");
}

}  // namespace

std::string read_inflated(const Path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw InputError("cannot read: {}; check the path", std::strerror(errno));
  // In pieces, since a growing string would hold its contents twice.

  std::vector<std::string> pieces;
  std::uint64_t size = 0;
  for (int count = 1; count > 0; require_size(size)) {
    const auto piece_size = static_cast<unsigned>(std::clamp<std::uint64_t>(size, 1U << 12U, 1U << 22U));
    std::string& piece = pieces.emplace_back(piece_size, '\0');
    count = gzread(file.get(), piece.data(), piece_size);
    piece.resize(std::max(count, 0));
    size += piece.size();
  }
  int error = Z_OK;
  gzerror(file.get(), &error);
  if (error == Z_ERRNO) throw InputError("cannot read: {}; check the path", std::strerror(errno));
  if (error != Z_OK) damaged_archive();
  std::string bytes;
  bytes.reserve(size);
  for (std::string& piece : pieces) bytes += std::string(std::move(piece));
  return bytes;
}

Npz::Npz(const Path& path) : archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (!archive_)
    throw InputError("this cannot be read as a NumPy .npz file; check the path, or write it with numpy.savez");
  file_size_ = std::filesystem::file_size(path);
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    const char* const name = zip_get_name(archive_.get(), i, 0);
    if (name == nullptr) damaged_archive();
    names_.emplace_back(name);
    if (names_.back().ends_with(".npy")) names_.back().resize(names_.back().size() - 4);
  }
}

std::string Npz::read(const std::string& name) const {
  const size_t index = find_name(name, names_, "array");
  zip_stat_t entry;
  if (zip_stat_index(archive_.get(), index, 0, &entry) != 0 || entry.size / max_ratio > file_size_) damaged_archive();
  require_size(entry.size);
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive_.get(), index, 0), zip_fclose);
  if (!file) damaged_archive();
  // The claimed size is only reserved. Reading on to the end makes libzip check the sum.
  std::string bytes;
  bytes.reserve(entry.size);
  std::string piece(size_t{1} << 20U, '\0');
  for (zip_int64_t count = 1; count > 0; bytes.append(piece, 0, count)) {
    count = zip_fread(file.get(), piece.data(), piece.size());
    if (count < 0 || bytes.size() + count > entry.size) damaged_archive();
  }
  return bytes;
}

}  // namespace geodesica::io
