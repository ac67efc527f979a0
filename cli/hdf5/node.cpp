#include "cli/hdf5/node.h"

#include <hdf5.h>
#include <liblzf/lzf.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "geodesica/core/error.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/file.h"

namespace geodesica::cli::hdf5 {
namespace {

/// Only names and columns are read whole, and those have an entry for each of up to 2²⁴ cells or genes.
constexpr Index max_whole = (Index{1} << 24) + 1;
/// A block of a matrix is read at a time. The chunks that it cuts wait in this cache for the next one.
constexpr size_t cache_bytes = size_t{64} << 20;

template <class T>
hid_t native_type() {
  return std::is_same_v<T, double> ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64;
}

/// The number under which h5py has registered its filter.
constexpr H5Z_filter_t lzf_filter = 32000;

/// The filter's third setting is the size of a chunk, unless that holds texts. Gives 0 if it fails.
size_t unpack_lzf(unsigned /*flags*/, size_t count, const unsigned* settings, size_t bytes, size_t* capacity,
                  void** buffer) {
  // Three bytes of LZF stand for at most 264.
  const size_t most = std::min<size_t>(88 * bytes, UINT32_MAX);
  for (const size_t room : {std::min<size_t>(count > 2 ? settings[2] : 0, most), most}) {
    void* const chunk = room > 0 ? H5allocate_memory(room, false) : nullptr;
    const size_t size = chunk != nullptr
                            ? lzf_decompress(*buffer, static_cast<unsigned>(bytes), chunk, static_cast<unsigned>(room))
                            : 0;
    H5free_memory(size > 0 ? std::exchange(*buffer, chunk) : chunk);
    if (size == 0) continue;
    *capacity = room;
    return size;
  }
  return 0;
}

/// Throws InputError if the last failure came from a layout that this HDF5 does not know yet.
void refuse_newer_layout() {
  const auto finds_version = [](unsigned /*depth*/, const H5E_error2_t* error, void* found) {
    const std::string_view text = error->desc != nullptr ? error->desc : "";
    if (text.find("version") != std::string_view::npos) *static_cast<bool*>(found) = true;
    return 0;
  };
  bool found = false;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, finds_version, &found);
  if (found) {
    throw InputError(
        "the file's layout is newer than HDF5 {}.{} reads; save it with write_h5ad and without libver, or use Python",
        H5_VERS_MAJOR, H5_VERS_MINOR);
  }
}

}  // namespace

class Node::Handle {
 public:
  explicit Handle(hid_t own) : id(own) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id); }

  hid_t id;
};

Node::Node(Id id, std::string path) : handle_(std::make_shared<Handle>(id)), path_(std::move(path)) { checked(id); }

Node::Id Node::id() const { return handle_->id; }

Node::Id Node::checked(Id result) const {
  if (result < 0) refuse_newer_layout();
  if (result < 0) throw InputError("cannot read '{}'; the file is damaged, so save it again", io::excerpt(path_));
  return result;
}

Node Node::open(const std::string& file) {
  static_cast<void>(io::MappedFile(file));  // Tells why a file cannot be opened.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // A plug-in would be linked to another copy of the library.
  H5PLset_loading_state(0);
  const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, lzf_filter, 0, 1, "lzf", nullptr, nullptr, unpack_lzf};
  H5Zregister(&lzf);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_cache(access.id, 0, 10007, cache_bytes, 1);
  H5Pset_file_locking(access.id, false, true);
  const Handle opened(H5Fopen(file.c_str(), H5F_ACC_RDONLY, access.id));
  if (opened.id < 0) refuse_newer_layout();
  if (opened.id < 0)
    throw InputError("this is no whole HDF5 file; copy it again, or save it with anndata's write_h5ad");
  return {H5Gopen2(opened.id, "/", H5P_DEFAULT), ""};
}

bool Node::is_group() const { return H5Iget_type(id()) == H5I_GROUP; }
bool Node::is_attribute() const { return H5Iget_type(id()) == H5I_ATTR; }

std::vector<std::string> Node::members() const {
  std::vector<std::string> names;
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* list) {
    if (link->type != H5L_TYPE_EXTERNAL) static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  if (is_group()) checked(H5Literate(id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  return names;
}

bool Node::has(const std::string& member) const { return std::ranges::count(members(), member) > 0; }

Node Node::operator/(const std::string& member) const {
  if (const size_t slash = member.rfind('/'); slash != std::string::npos)
    return *this / member.substr(0, slash) / member.substr(slash + 1);
  const std::string path = path_.empty() ? member : path_ + '/' + member;
  if (!has(member)) throw InputError("'{}' is missing; save the file with anndata 0.8 or later", io::excerpt(path));
  return {H5Oopen(id(), member.c_str(), H5P_DEFAULT), path};
}

bool Node::has_attribute(const std::string& name) const { return H5Aexists(id(), name.c_str()) > 0; }

Node Node::attribute(const std::string& name) const {
  if (!has_attribute(name))
    throw InputError("'{}' lacks its {}; save the file with anndata 0.8 or later", io::excerpt(path_), name);
  return {H5Aopen(id(), name.c_str(), H5P_DEFAULT), path_ + '.' + name};
}

Node::Handle Node::type() const { return Handle(checked(is_attribute() ? H5Aget_type(id()) : H5Dget_type(id()))); }
Node::Handle Node::extent() const { return Handle(checked(is_attribute() ? H5Aget_space(id()) : H5Dget_space(id()))); }

Shape Node::shape() const {
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const Id rank = checked(H5Sget_simple_extent_dims(extent().id, extents.data(), nullptr));
  return {extents.begin(), extents.begin() + rank};
}

Index Node::size() const {
  const Index count = checked(H5Sget_simple_extent_npoints(extent().id));
  if (count > max_whole)
    throw InputError("'{}' is past the limit of {} entries; give fewer", io::excerpt(path_), max_whole);
  return count;
}

void Node::read(Id memory_type, void* out, Id memory_space, Id file_space) const {
  if (is_attribute()) return static_cast<void>(checked(H5Aread(id(), memory_type, out)));
  const Handle layout(checked(H5Dget_create_plist(id())));
  if (H5Pall_filters_avail(layout.id) <= 0) {
    throw InputError(
        "'{}' has a compression that needs a plug-in, such as zstd or blosc; save the file with compression='gzip'",
        io::excerpt(path_));
  }
  if (H5Pget_external_count(layout.id) != 0 || H5Pget_layout(layout.id) == H5D_VIRTUAL)
    throw InputError("'{}' is kept in other files; save the data as one file", io::excerpt(path_));
  checked(H5Dread(id(), memory_type, memory_space, file_space, H5P_DEFAULT, out));
}

bool Node::holds_texts() const { return H5Tget_class(type().id) == H5T_STRING; }
bool Node::holds_truths() const { return H5Tget_class(type().id) == H5T_ENUM; }

std::vector<std::string> Node::texts() const {
  const Index count = size();
  if (count == 0) return {};
  if (!holds_texts()) throw InputError("'{}' holds no names; save it as text", io::excerpt(path_));
  const Handle own(checked(H5Tget_native_type(type().id, H5T_DIR_DEFAULT)));
  std::vector<std::string> texts;
  if (H5Tis_variable_str(own.id) > 0) {
    std::vector<char*> pointers(count);
    read(own.id, static_cast<void*>(pointers.data()));
    for (char* const pointer : pointers) {
      texts.emplace_back(pointer != nullptr ? pointer : "");
      H5free_memory(pointer);
    }
    return texts;
  }
  const size_t width = H5Tget_size(own.id);
  std::string letters(element_count(Shape{count, static_cast<Index>(width)}), 0);
  read(own.id, letters.data());
  for (Index i = 0; i < count; ++i) {
    const std::string_view text = std::string_view(letters).substr(i * width, width);
    texts.emplace_back(text.substr(0, text.find('\0')));
  }
  return texts;
}

template <class T>
std::vector<T> Node::numbers() const {
  std::vector<T> values(size());
  if (!values.empty()) read(native_type<T>(), values.data());
  return values;
}

template <class T>
std::vector<T> Node::numbers(Index first, Index count) const {
  Shape block = shape();
  if (block.empty() || first < 0 || first + count > block[0]) checked(-1);
  block[0] = count;
  std::vector<T> values(element_count(block));
  const std::vector<hsize_t> extents(block.begin(), block.end());
  std::vector<hsize_t> start(block.size());
  start[0] = first;
  const Handle file_space = extent();
  const Handle memory_space(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
  checked(H5Sselect_hyperslab(file_space.id, H5S_SELECT_SET, start.data(), nullptr, extents.data(), nullptr));
  read(native_type<T>(), values.data(), memory_space.id, file_space.id);
  return values;
}

template std::vector<double> Node::numbers() const;
template std::vector<Index> Node::numbers() const;
template std::vector<double> Node::numbers(Index, Index) const;
template std::vector<Index> Node::numbers(Index, Index) const;

}  // namespace geodesica::cli::hdf5
