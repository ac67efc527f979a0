#include "geodesica/io/image_folder.h"

#include <stb_image.h>
#include <stb_image_resize.h>

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/parallel.h"
#include "geodesica/io/file.h"

namespace geodesica::io {
namespace {

constexpr Index max_pixels = Index{1} << 26;

struct Header {
  int height = 0;
  int width = 0;
  int channels = 0;
};

[[noreturn]] void unreadable(const Path& name) {
  throw InputError("{}: this is no readable PNG or JPEG picture; save it again or remove it", name.string());
}

/// Relative to the folder. Hidden files, such as those that macOS adds, are left out.
std::vector<Path> list_pictures(const Path& folder) {
  std::vector<Path> names;
  for (auto entry = std::filesystem::recursive_directory_iterator(
           folder, std::filesystem::directory_options::follow_directory_symlink);
       entry != decltype(entry)(); ++entry) {
    const std::string name = entry->path().filename().string();
    const std::string kind = extension(name);
    if (name.starts_with('.') || name == "__MACOSX" || entry.depth() > 16) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && (kind == ".png" || kind == ".jpg" || kind == ".jpeg")) {
      names.push_back(entry->path().lexically_relative(folder));
    }
  }
  if (names.empty())
    throw InputError("the folder holds no PNG or JPEG file; give one with a sub-folder of pictures for each class");
  std::ranges::sort(names);
  return names;
}

/// The size that all pictures get.
Header common_header(const Path& folder, const std::vector<Path>& names, Index side) {
  Header common{static_cast<int>(side), static_cast<int>(side), 1};
  for (const Path& name : names) {
    Header own;
    if (stbi_info((folder / name).c_str(), &own.width, &own.height, &own.channels) == 0) unreadable(name);
    if (Index{own.height} * own.width > max_pixels)
      throw InputError("{}: {} × {} is past the limit of 2^26 pixels; shrink it", name.string(), own.width, own.height);
    // No PNG or JPEG file holds this many pixels in a byte.
    if (Index{own.height} * own.width / 10'000 > static_cast<Index>(file_size(folder / name))) unreadable(name);
    if (common.height == 0) common = {own.height, own.width, 1};
    if (side == 0 && (own.height != common.height || own.width != common.width)) {
      throw InputError("{} is {} × {}, but {} is {} × {}; give --image-size", name.string(), own.width, own.height,
                       names[0].string(), common.width, common.height);
    }
    if (own.channels >= 3) common.channels = 3;
  }
  return common;
}

}  // namespace

Data read_image_folder(const Path& folder, Index side) {
  if (side < 0 || side > 4096) throw InputError("the image size is {}; choose from 1 to 4096", side);
  const std::vector<Path> names = list_pictures(folder);
  const Header size = common_header(folder, names, side);
  Shape shape{std::ssize(names), size.height, size.width};
  if (size.channels == 3) shape.push_back(3);
  const auto pixels = std::make_shared<std::string>(element_count(shape), '\0');
  const Index frame = std::ssize(*pixels) / shape[0];
  parallel_for(shape[0], [&](Index i) {
    Header own;
    const std::unique_ptr<stbi_uc, void (*)(void*)> picture(
        stbi_load((folder / names[i]).c_str(), &own.width, &own.height, &own.channels, size.channels), stbi_image_free);
    if (!picture) unreadable(names[i]);
    auto* const out = reinterpret_cast<stbi_uc*>(pixels->data() + i * frame);
    if (own.height == size.height && own.width == size.width) {
      std::copy_n(picture.get(), frame, out);
    } else {
      stbir_resize_uint8(picture.get(), own.width, own.height, 0, out, size.width, size.height, 0, size.channels);
    }
  });
  Data data{{pixels, *pixels, {NumberType::Kind::unsigned_integer, 1}, shape}};
  if (std::ranges::none_of(names, &Path::has_parent_path)) return data;
  for (const Path& name : names) {
    if (!name.has_parent_path())
      throw InputError("{} is in no class; move it into a sub-folder, or out of this one", name.string());
    data.labels.push_back(name.begin()->string());
  }
  return data;
}

}  // namespace geodesica::io
