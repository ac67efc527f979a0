#include "cli/hdf5/h5ad.h"

#include <fmt/format.h>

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
  for (Index first = 0, line = 0; first < starts.back(); first += block_entries) {
    const Index count = std::min(block_entries, starts.back() - first);
    const std::vector<Index> across = places.numbers<Index>(first, count);
    for (Index i = 0; const double value : values.numbers<double>(first, count)) {
      while (first + i >= starts[line + 1]) ++line;
      take(by_rows ? line : across[i], by_rows ? across[i] : line, value);
      ++i;
    }
  }
}

io::Layer read_layer(const Node& matrix, const Node& var) {
  io::Layer layer{.genes = read_index(var)};
  if (var.has("highly_variable")) {
    for (const std::string& mark : read_texts(var, "highly_variable"))
      layer.variable.push_back(mark == "1" || io::parse_truth(mark).value_or(false));
  }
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

}  // namespace

bool names_h5ad(const std::string& file) { return io::extension(file) == ".h5ad"; }

io::Annotated open_h5ad(const std::string& file) {
  const Node root = Node::open(file);
  const Node obs = root / "obs";
  io::Annotated source{.cells = read_index(obs), .columns = obs.members()};
  std::erase(source.columns, "__categories");
  std::erase(source.columns, "_index");
  source.column = [obs](const std::string& name) { return read_column(obs, name); };

  const std::vector<std::string> layers = root.has("layers") ? (root / "layers").members() : std::vector<std::string>();
  source.layers = layers;
  if (root.has("X")) source.layers.insert(source.layers.begin(), "X");
  if (root.has("raw") && (root / "raw").has("X")) source.layers.emplace_back("raw");
  source.layer = [root, layers](const std::string& name) {
    if (std::ranges::count(layers, name) > 0) return read_layer(root / "layers" / name, root / "var");
    const Node owner = name == "raw" ? root / "raw" : root;
    return read_layer(owner / "X", owner / "var");
  };
  return source;
}

}  // namespace geodesica::cli
