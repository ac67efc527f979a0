#include "geodesica/io/sparse_npz.h"

#include <algorithm>
#include <array>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/io/npy.h"
#include "geodesica/io/sparse_rows.h"

namespace geodesica::io {
namespace {

bool has_array(const Npz& file, const char* name) { return std::ranges::count(file.names(), name) > 0; }

void require_fitting_parts(bool fit) {
  if (!fit)
    throw InputError("the parts of the sparse matrix do not fit each other; save it with scipy.sparse.save_npz");
}

/// One array of the file, in its stored type.
struct SparsePart {
  SparsePart(const Npz& file, const std::string& name)
      : owner(std::make_shared<std::string>(file.read(name))),
        view(with_place(name, [&] { return view_npy(*owner); })),
        size(element_count(view.shape)) {}

  /// In row-major order.
  [[nodiscard]] double value(Index i) const {
    if (view.fortran_order) {
      Index place = 0;
      for (size_t axis = view.shape.size(); axis-- > 0; i /= view.shape[axis])
        place = place * view.shape[axis] + i % view.shape[axis];
      i = place;
    }
    double number = 0;
    decode_numbers(view.bytes.substr(i * view.type.bytes, view.type.bytes), view.type, &number);
    return number;
  }

  [[nodiscard]] Index index(Index i) const {
    const double number = value(i);
    if (!(std::abs(number) <= max_elements))
      throw InputError("the size or index {} is past the limit of {}; save the matrix again", number, max_elements);
    require_fitting_parts(number == std::floor(number));
    return static_cast<Index>(number);
  }

  [[nodiscard]] std::vector<Index> indices() const {
    std::vector<Index> all = index_range(0, size);
    for (Index& i : all) i = index(i);
    return all;
  }

  std::shared_ptr<const std::string> owner;
  NpyView view;
  Index size;
};

/// Whether `indptr` runs over the columns. Parts that were saved by hand have no `format`, but their length may tell.
bool is_by_column(const Npz& file, const Shape& shape, Index lines) {
  if (has_array(file, "format")) {
    // A name of three letters, as bytes or as UTF-32, ends that array's file.
    std::string text = file.read("format");
    std::erase(text, '\0');
    return text.ends_with("csc");
  }
  if (shape[0] == shape[1]) {
    throw InputError(
        "the square sparse matrix has no array 'format' to tell CSR from CSC; save it with scipy.sparse.save_npz");
  }
  return lines == shape[1];
}

/// CSR, CSC, and BSR, which is CSR with a block in the place of each value.
Data read_compressed(const Npz& file, const Shape& shape, const SparsePart& values, bool exact) {
  const SparsePart indices(file, "indices");
  const auto pattern = std::make_shared<SparsePattern>(SparsePattern{SparsePart(file, "indptr").indices()});
  const std::vector<Index>& starts = pattern->starts;
  const Index lines = std::ssize(starts) - 1;
  const bool blocked = values.view.shape.size() == 3;
  const Index height = blocked ? values.view.shape[1] : 1;
  const Index width = blocked ? values.view.shape[2] : 1;
  const bool by_column = !blocked && is_by_column(file, shape, lines);
  require_fitting_parts(shape.size() == 2 && lines * height == shape[by_column ? 1 : 0] && starts[0] == 0 &&
                        std::ranges::is_sorted(starts) && starts.back() <= indices.size &&
                        values.size == indices.size * height * width);

  // What SciPy usually writes is used as it is.
  const char* const first = indices.view.bytes.data();
  if (!blocked && !by_column && values.view.shape.size() == 1 && indices.view.shape.size() == 1 &&
      npy_descriptor(indices.view.type) == "<i4" && reinterpret_cast<std::uintptr_t>(first) % 4 == 0) {
    pattern->columns = {reinterpret_cast<const std::int32_t*>(first), static_cast<size_t>(indices.size)};
    pattern->owner = indices.owner;
    if (pattern->is_canonical(shape, values.size)) {
      Data data{{values.owner, values.view.bytes, values.view.type, shape, pattern}};
      data.notes = {{describe_sparse(data.rows), Severity::info}};
      return data;
    }
  }
  const auto visit = [&](const EntrySink& take) {
    for (Index line = 0, next = 0; line < lines; ++line) {
      for (Index i = starts[line]; i < starts[line + 1]; ++i) {
        const Index corner = indices.index(i) * width;
        for (Index along = line * height; along < (line + 1) * height; ++along) {
          for (Index across = corner; across < corner + width; ++across)
            take(by_column ? across : along, by_column ? along : across, values.value(next++));
        }
      }
    }
  };
  return gather_sparse(shape, visit, exact);
}

Data read_coordinates(const Npz& file, const Shape& shape, const SparsePart& values, bool exact) {
  const bool joined = has_array(file, "coords");
  const SparsePart first(file, joined ? "coords" : "row");
  const SparsePart others = joined ? first : SparsePart(file, "col");
  require_fitting_parts(joined ? first.view.shape == Shape{std::ssize(shape), values.size}
                               : shape.size() == 2 && first.size == values.size && others.size == values.size);
  const auto visit = [&](const EntrySink& take) {
    for (Index i = 0; i < values.size; ++i) {
      Index column = 0;
      for (Index axis = 1; axis < std::ssize(shape); ++axis) {
        const Index place = others.index(joined ? axis * values.size + i : i);
        require_fitting_parts(place >= 0 && place < shape[axis]);
        column = column * shape[axis] + place;
      }
      take(first.index(i), column, values.value(i));
    }
  };
  return gather_sparse(shape, visit, exact);
}

/// Each row of `values` is a diagonal, with its entries in their own columns.
Data read_diagonals(const Npz& file, const Shape& shape, const SparsePart& values, bool exact) {
  const std::vector<Index> offsets = SparsePart(file, "offsets").indices();
  const Shape& stored = values.view.shape;
  require_fitting_parts(shape.size() == 2 && stored.size() == 2 && stored[0] == std::ssize(offsets));
  const auto visit = [&](const EntrySink& take) {
    for (Index i = 0; i < stored[0]; ++i) {
      const Index end = std::min({stored[1], shape[1], shape[0] + offsets[i]});
      for (Index column = std::max<Index>(offsets[i], 0); column < end; ++column)
        take(column - offsets[i], column, values.value(i * stored[1] + column));
    }
  };
  return gather_sparse(shape, visit, exact);
}

}  // namespace

bool holds_sparse(const Npz& file) {
  const auto has = [&](const char* name) { return has_array(file, name); };
  return has("data") && ((has("indptr") && has("indices")) ||
                         (has("shape") && (has("offsets") || has("coords") || (has("row") && has("col")))));
}

Data read_sparse_npz(const Npz& file, bool exact) {
  if (!has_array(file, "shape"))
    throw InputError("these are parts of a sparse matrix without its 'shape'; save it with scipy.sparse.save_npz");
  const Shape shape = SparsePart(file, "shape").indices();
  require_sparse_shape(shape);
  if (has_array(file, "fill_value")) {
    const SparsePart fill(file, "fill_value");
    if (fill.size != 1 || fill.value(0) != 0)
      throw InputError("the sparse array's fill value is not 0; save it as a dense array");
  }
  const SparsePart values(file, "data");
  if (has_array(file, "indptr")) return read_compressed(file, shape, values, exact);
  return (has_array(file, "offsets") ? read_diagonals : read_coordinates)(file, shape, values, exact);
}

void write_sparse_npz(const Path& path, const Dataset& rows) {
  const SparsePattern& pattern = *rows.pattern();
  const Shape count{std::ssize(pattern.columns)};
  const std::array shape{rows.rows(), rows.row_size()};
  write_npz(path, {{"format", npy_header({}, "|S3"), "csr"},
                   {"shape", npy_header({2}, "<i8"), io::as_bytes(shape)},
                   {"indptr", npy_header({rows.rows() + 1}, "<i8"), io::as_bytes(pattern.starts)},
                   {"indices", npy_header(count, "<i4"), io::as_bytes(pattern.columns)},
                   {"data", npy_header(count, npy_descriptor(rows.type())), rows.bytes()}});
}

}  // namespace geodesica::io
