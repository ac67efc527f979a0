#include "cli/hdf5/h5ad.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/hdf5/node.h"
#include "geodesica/core/error.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/file.h"

namespace geodesica::cli {
namespace {

using hdf5::Node;

constexpr Index block_entries = Index{1} << 20;

std::string text_attribute(const Node& node, const std::string& name) {
  const std::vector<std::string> texts = node.attribute(name).texts();
  return texts.empty() ? "" : texts[0];
}

/// Texts, or numbers as they are spelled.
std::vector<std::string> spelled(const Node& array) {
  if (array.holds_texts()) return array.texts();
  std::vector<std::string> texts;
  for (const double value : array.numbers<double>())
    texts.push_back(array.holds_truths() ? (value != 0 ? "True" : "False") : fmt::to_string(value));
  return texts;
}

io::Cells cells_of(const std::string& name, const std::vector<std::string>& texts) {
  io::Cells cells(name, 0);
  for (const std::string& text : texts) cells.add(text);
  return cells;
}

io::Cells categorical(const std::string& name, const Node& codes, const Node& categories) {
  const std::vector<std::string> names = spelled(categories.is_group() ? categories / "values" : categories);
  io::Cells cells(name, 0);
  for (const Index code : codes.numbers<Index>()) {
    if (code >= std::ssize(names))
      throw InputError("'{}' names a category that it lacks; save the file again", io::excerpt(codes.path()));
    cells.add(code < 0 ? "" : names[code]);
  }
  return cells;
}

io::Cells read_column(const Node& frame, const std::string& name) {
  const Node column = frame / name;
  if (column.has("codes")) return categorical(name, column / "codes", column / "categories");
  // anndata 0.7 keeps all categories in one group.
  if (column.has_attribute("categories")) return categorical(name, column, frame / "__categories" / name);

  const Node values = column.is_group() ? column / "values" : column;
  const std::vector<Index> missing = column.has("mask") ? (column / "mask").numbers<Index>() : std::vector<Index>();
  const auto masked = [&]<class T>(std::vector<T> all, const T& blank) {
    for (size_t i = 0; i < std::min(all.size(), missing.size()); ++i) {
      if (missing[i] != 0) all[i] = blank;
    }
    return all;
  };
  if (values.holds_texts() || values.holds_truths()) return cells_of(name, masked(spelled(values), std::string()));
  return {name, 0, masked(values.numbers<double>(), std::nan(""))};
}

std::vector<std::string> read_texts(const Node& frame, const std::string& name) {
  const io::Cells column = read_column(frame, name);
  std::vector<std::string> texts(column.size());
  for (Index i = 0; i < column.size(); ++i) texts[i] = column.text(i);
  return texts;
}

std::vector<std::string> read_index(const Node& frame) { return read_texts(frame, text_attribute(frame, "_index")); }

void visit_dense(const Node& matrix, const Shape& shape, const io::EntrySink& take) {
  const Index block = std::max<Index>(block_entries / shape[1], 1);
  for (Index first = 0; first < shape[0]; first += block) {
    for (Index i = 0; const double value : matrix.numbers<double>(first, std::min(block, shape[0] - first))) {
      if (value != 0) take(first + i / shape[1], i % shape[1], value);
      ++i;
    }
  }
}

/// A line is a row of a CSR matrix, or a column of a CSC one.
void visit_compressed(const Node& matrix, Index lines, bool by_rows, const io::EntrySink& take) {
  const std::vector<Index> starts = (matrix / "indptr").numbers<Index>();
  const Node places = matrix / "indices";
  const Node values = matrix / "data";
  if (std::ssize(starts) != lines + 1 || starts[0] != 0 || !std::ranges::is_sorted(starts) ||
      places.shape().size() != 1 || places.shape() != values.shape()) {
    throw InputError("the parts of '{}' do not fit each other; save the file again", io::excerpt(matrix.path()));
  }
  std::vector<std::pair<Index, double>> entries;
  // Entries of one place add up.
  const auto give = [&](Index line) {
    if (!std::ranges::is_sorted(entries)) std::ranges::stable_sort(entries, {}, &std::pair<Index, double>::first);
    for (size_t k = 0; k < entries.size(); ++k) {
      const auto [place, value] = entries[k];
      if (k + 1 < entries.size() && entries[k + 1].first == place) {
        entries[k + 1].second += value;
      } else {
        take(by_rows ? line : place, by_rows ? place : line, value);
      }
    }
    entries.clear();
  };
  for (Index first = 0, line = 0; first < starts.back(); first += block_entries) {
    const Index count = std::min(block_entries, starts.back() - first);
    const std::vector<Index> across = places.numbers<Index>(first, count);
    for (Index i = 0; const double value : values.numbers<double>(first, count)) {
      while (first + i >= starts[line + 1]) ++line;
      entries.emplace_back(across[i], value);
      if (first + ++i == starts[line + 1]) give(line);
    }
  }
}

std::vector<bool> read_marks(const Node& var) {
  std::vector<bool> marks;
  for (const std::string& mark :
       var.has("highly_variable") ? read_texts(var, "highly_variable") : std::vector<std::string>())
    marks.push_back(mark == "1" || io::parse_truth(mark).value_or(false));
  return marks;
}

/// The names of a data frame's columns. One with a slash lies in a group of its own.
std::vector<std::string> column_names(const Node& frame) {
  if (frame.has_attribute("column-order") && frame.attribute("column-order").holds_texts())
    return frame.attribute("column-order").texts();
  std::vector<std::string> names = frame.members();
  std::erase_if(names, [](const std::string& name) { return name == "__categories" || name == "_index"; });
  return names;
}

/// A data frame of numbers.
io::Layer read_frame(const Node& frame) {
  io::Layer layer{.genes = column_names(frame)};
  layer.shape = {std::ssize(read_index(frame)), std::ssize(layer.genes)};
  layer.visit = [frame, names = layer.genes](const io::EntrySink& take) {
    for (Index j = 0; j < std::ssize(names); ++j) {
      const io::Cells column = read_column(frame, names[j]);
      for (Index i = 0; i < column.size(); ++i) take(i, j, column.number(i, '.').value_or(std::nan("")));
    }
  };
  return layer;
}

io::Layer read_layer(const Node& matrix, const std::optional<Node>& var) {
  if (matrix.has_attribute("column-order")) return read_frame(matrix);
  io::Layer layer = var ? io::Layer{.genes = read_index(*var), .variable = read_marks(*var)} : io::Layer();
  if (!matrix.is_group()) {
    layer.shape = matrix.shape();
    layer.visit = [matrix, shape = layer.shape](const io::EntrySink& take) { visit_dense(matrix, shape, take); };
    return layer;
  }
  const std::string kind = text_attribute(matrix, "encoding-type");
  const bool by_rows = kind == "csr_matrix";
  if (!by_rows && kind != "csc_matrix")
    throw InputError("'{}' is a {}; save it as a dense, CSR or CSC matrix", io::excerpt(matrix.path()),
                     io::excerpt(kind));
  layer.shape = matrix.attribute("shape").numbers<Index>();
  layer.visit = [matrix, by_rows, shape = layer.shape](const io::EntrySink& take) {
    visit_compressed(matrix, shape[by_rows ? 0 : 1], by_rows, take);
  };
  return layer;
}

/// Cell Ranger stores a column for each cell. Up to its version 2, the group has the genome's name.
io::Annotated open_cell_ranger(const Node& root) {
  const std::vector<std::string> groups = root.members();
  if (!root.has("matrix") && (groups.size() != 1 || !(root / groups[0]).has("barcodes"))) {
    throw InputError(
        "this HDF5 file is neither anndata's nor Cell Ranger's of one genome: it holds '{}'; save it with write_h5ad",
        io::excerpt(fmt::format("{}", fmt::join(groups, "', '"))));
  }
  const Node matrix = root / (root.has("matrix") ? "matrix" : groups[0]);
  io::Annotated source{.layers = {"X"}, .cells = (matrix / "barcodes").texts()};
  source.layer = [matrix](const std::string& /*name*/) {
    Shape shape = (matrix / "shape").numbers<Index>();
    std::ranges::reverse(shape);
    const auto visit = [matrix, shape](const io::EntrySink& take) { visit_compressed(matrix, shape[0], true, take); };
    return io::Layer{shape, visit,
                     (matrix.has("features") ? matrix / "features" / "name" : matrix / "gene_names").texts()};
  };
  return source;
}

}  // namespace

bool names_h5ad(const std::string& file) { return io::extension(file) == ".h5ad" || io::extension(file) == ".h5"; }

io::Annotated open_h5ad(const std::string& file) {
  const Node root = Node::open(file);
  if (!root.has("obs")) return open_cell_ranger(root);
  const Node obs = root / "obs";
  io::Annotated source{.cells = read_index(obs), .columns = column_names(obs)};
  source.column = [obs](const std::string& name) { return read_column(obs, name); };

  const auto members = [&](const char* group) {
    return root.has(group) ? (root / group).members() : std::vector<std::string>();
  };
  if (root.has("X")) source.layers.emplace_back("X");
  for (const std::string& key : members("layers")) source.layers.push_back(io::layer_name(key));
  if (root.has("raw") && (root / "raw").has("X")) {
    source.layers.emplace_back("raw");
    const std::vector<bool> marks = read_marks(root / "var");
    for (size_t k = 0; const std::string& gene : read_index(root / "var")) {
      if (k < marks.size() && marks[k]) source.marked.push_back(gene);
      ++k;
    }
  }
  for (const std::string& key : members("obsm")) source.layers.push_back("obsm/" + key);
  source.layer = [root](const std::string& name) {
    if (name.starts_with("obsm/")) return read_layer(root / name, std::nullopt);
    if (name == "raw") return read_layer(root / "raw/X", root / "raw/var");
    return read_layer(name == "X" || name.starts_with("layers/") ? root / name : root / "layers" / name, root / "var");
  };
  return source;
}

}  // namespace geodesica::cli
