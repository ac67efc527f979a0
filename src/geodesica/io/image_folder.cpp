#include "geodesica/io/image_folder.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"
#include "geodesica/io/file.h"
#include "geodesica/io/numbers.h"
#include "geodesica/io/picture_file.h"

namespace geodesica::io {
namespace {

/// Relative to the folder, and sorted. Hidden files, such as those that macOS adds, are in neither list.
struct FolderListing {
  std::vector<Path> pictures;
  std::vector<Path> others;
};

FolderListing list_pictures(const Path& folder) {
  FolderListing listing;
  for (auto entry = std::filesystem::recursive_directory_iterator(
           folder, std::filesystem::directory_options::follow_directory_symlink);
       entry != decltype(entry)(); ++entry) {
    const std::string name = entry->path().filename().string();
    const std::string kind = extension(name);
    if (name.starts_with('.') || name == "__MACOSX" || entry.depth() > 16) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory()) {
      const bool is_picture = entry->is_regular_file() && (kind == ".png" || kind == ".jpg" || kind == ".jpeg");
      (is_picture ? listing.pictures : listing.others).push_back(entry->path().lexically_relative(folder));
    }
  }
  std::ranges::sort(listing.pictures);
  std::ranges::sort(listing.others);
  if (listing.pictures.empty()) {
    throw InputError(
        "the folder holds no PNG or JPEG file, and no matrix.mtx; give one with a sub-folder of pictures for each "
        "class, or a 10x folder");
  }
  return listing;
}

/// The form that all pictures get.
PictureHeader common_header(const std::vector<PictureHeader>& headers, const std::vector<Path>& names, Index side) {
  PictureHeader common{headers[0].height, headers[0].width};
  if (side > 0) common = {static_cast<int>(side), static_cast<int>(side)};
  for (size_t i = 0; const PictureHeader& own : headers) {
    if (side == 0 && (own.height != common.height || own.width != common.width)) {
      throw InputError("{} is {} × {}, but {} is {} × {}; give {}", names[i].string(), own.width, own.height,
                       names[0].string(), common.width, common.height, option("image-size"));
    }
    common.channels = std::max(common.channels, own.channels);
    common.has_16_bits = common.has_16_bits || own.has_16_bits;
    ++i;
  }
  return common;
}

/// From 0 to 255, as values of the type `Stored`.
template <class Sample, class Stored>
Dataset read_pictures(const Path& folder, const std::vector<Path>& names, const PictureHeader& common,
                      std::vector<Backdrop>& backdrops) {
  Shape shape{std::ssize(names), common.height, common.width};
  if (common.channels == 3) shape.push_back(3);
  const auto values = std::make_shared<std::vector<Stored>>(element_count(shape));
  parallel_for(shape[0], [&](Index i) {
    const Picture<Sample> picture = with_place(
        names[i].string(), [&] { return read_picture<Sample>(MappedFile(folder / names[i]).bytes(), common); });
    constexpr Stored step = Stored{std::numeric_limits<Sample>::max()} / 255;
    std::ranges::transform(picture.samples, values->begin() + i * std::ssize(picture.samples),
                           [](Sample sample) -> Stored { return sample / step; });
    backdrops[i] = picture.backdrop;
  });
  const auto kind = std::is_integral_v<Stored> ? NumberType::Kind::unsigned_integer : NumberType::Kind::real;
  return {values, as_bytes(*values), {kind, sizeof(Stored)}, shape};
}

/// One line on all that was left out or changed, or none.
Diagnostics picture_notes(const FolderListing& listing, const std::vector<PictureHeader>& headers,
                          const std::vector<Backdrop>& backdrops) {
  std::vector<std::string> remarks;
  const auto remark = [&](Index count, std::string_view text) {
    if (count > 0) remarks.push_back(fmt::format("{} {}", count, text));
  };
  const Index count = std::ssize(headers);
  remark(std::ranges::count(headers, true, &PictureHeader::has_16_bits), "of 16 bits, read as fractions from 0 to 255");
  remark(count - std::ranges::count(headers, 1, &PictureHeader::orientation), "turned upright by their EXIF tag");
  remark(std::ranges::count(backdrops, Backdrop::white), "with transparency, laid on white");
  remark(std::ranges::count(backdrops, Backdrop::black), "white on transparent, laid on black");
  if (const Index grey = std::ranges::count(headers, 1, &PictureHeader::channels); grey < count)
    remark(grey, "grey, read as colour");
  if (!listing.others.empty()) {
    remarks.push_back(
        fmt::format("left out: {} other file(s), such as {}", listing.others.size(), listing.others[0].string()));
  }
  if (remarks.empty()) return {};
  return {{fmt::format("{} PNG or JPEG picture(s); {}", count, fmt::join(remarks, "; "))}};
}

}  // namespace

Data read_image_folder(const Path& folder, Index side) {
  if (side < 0 || side > 4096) throw InputError("the image size is {}; choose from 1 to 4096", side);
  const FolderListing listing = list_pictures(folder);
  const std::vector<Path>& names = listing.pictures;
  std::vector<PictureHeader> headers;
  for (const Path& name : names)
    headers.push_back(
        with_place(name.string(), [&] { return read_picture_header(MappedFile(folder / name).bytes()); }));
  const PictureHeader common = common_header(headers, names, side);
  std::vector<Backdrop> backdrops(names.size());
  Data data{common.has_16_bits ? read_pictures<std::uint16_t, float>(folder, names, common, backdrops)
                               : read_pictures<std::uint8_t, std::uint8_t>(folder, names, common, backdrops)};
  data.pictures = true;
  data.notes = picture_notes(listing, headers, backdrops);
  if (std::ranges::none_of(names, &Path::has_parent_path)) return data;
  for (const Path& name : names) {
    if (!name.has_parent_path())
      throw InputError("{} is in no class; move it into a sub-folder, or out of this one", name.string());
    data.labels.push_back(name.begin()->string());
  }
  return data;
}

}  // namespace geodesica::io
