#include "geodesica/io/archive.h"

#include <zip.h>
#include <zlib.h>

#include <algorithm>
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

Pieces read_pieces(const Path& path) {
  gzFile opened = gzopen(path.c_str(), "rb");
  if (opened == nullptr) throw InputError("cannot read: {}; check the path", std::strerror(errno));
  return [file = std::shared_ptr<gzFile_s>(opened, gzclose), piece = std::string()]() mutable {
    piece.resize(std::clamp<size_t>(2 * piece.size(), 1U << 12U, 1U << 22U));
    const int count = gzread(file.get(), piece.data(), piece.size());
    int error = Z_OK;
    gzerror(file.get(), &error);
    if (error == Z_ERRNO) throw InputError("cannot read: {}; check the path", std::strerror(errno));
    if (error != Z_OK) damaged_archive();
    return std::string_view(piece.data(), std::max(count, 0));
  };
}

std::string read_inflated(const Path& path) {
  // In pieces, since a growing string would hold its contents twice.
  const Pieces next = read_pieces(path);
  std::vector<std::string> pieces;
  std::uint64_t size = 0;
  while (!pieces.emplace_back(next()).empty()) require_size(size += pieces.back().size());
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

void write_npz(const Path& path, const std::vector<NpzArray>& arrays) {
  replace_file(path, [&](const Path& to) {
    std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(to.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr),
                                                     zip_discard);
    if (!archive) throw std::system_error(errno, std::generic_category());
    const auto require = [&](bool done) {
      if (done) return;
      const int cause = zip_error_code_system(zip_get_error(archive.get()));
      throw std::system_error(cause != 0 ? cause : EIO, std::generic_category());
    };
    const auto fragment = [](std::string_view bytes) {
      return zip_buffer_fragment_t{reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
    };
    for (const auto& [name, header, values] : arrays) {
      std::vector parts{fragment(header), fragment(values)};
      // libzip 1.7 reads out of bounds after an empty fragment.
      std::erase_if(parts, [](const zip_buffer_fragment_t& part) { return part.length == 0; });
      zip_source_t* const source = zip_source_buffer_fragment(archive.get(), parts.data(), parts.size(), 0);
      const zip_int64_t index = zip_file_add(archive.get(), (name + ".npy").c_str(), source, 0);
      // The first day that a zip file knows, so that the same arrays give the same bytes.
      constexpr zip_uint16_t day = 1U << 5U | 1U;
      require(index >= 0 && zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0 &&
              zip_file_set_dostime(archive.get(), index, 0, day, 0) == 0);
    }
    require(zip_close(archive.get()) == 0);
    std::ignore = archive.release();
  });
}

}  // namespace geodesica::io
