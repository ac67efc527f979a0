#include <fmt/ranges.h>

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/hierarchy/model.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/file.h"
#include "geodesica/io/settings.h"

namespace geodesica {
namespace {

/// A model without labels is still stored as format 1.
constexpr int format = 2;
constexpr const char* manifest = "hierarchy.toml";

}  // namespace

void HierarchyModel::require_output(const io::Path& folder) { io::Settings::require_output(folder, manifest); }

void HierarchyModel::save(const io::Path& folder) const {
  Array links{{std::ssize(hierarchy.links()), 3}};
  for (const auto& [child, parent, weight] : hierarchy.links())
    links.values.insert(links.values.end(), {static_cast<double>(child), static_cast<double>(parent), weight});
  io::Settings stored{{"format", format},
                      {"geometry", hierarchy_geometry_names()[static_cast<size_t>(geometry)]},
                      {"pairs", closed ? "closure" : "links"}};
  stored.set("names", io::Settings::File{".csv", io::stored_texts(hierarchy.names())});
  if (!labels.empty()) stored.set("labels", io::Settings::File{".csv", io::stored_texts(labels)});
  stored.set("links", std::move(links));
  stored.set("vectors", vectors);
  stored.set("translation", Matrix(translation));
  stored.save(folder, manifest);
}

HierarchyModel HierarchyModel::load(const io::Path& folder) {
  const io::Settings stored = io::Settings::open_folder(folder, manifest, format, "hierarchy fit");
  HierarchyModel model;
  model.closed = stored.choice("pairs", {"closure", "links"}) == 0;
  model.geometry = static_cast<HierarchyGeometry>(stored.choice("geometry", hierarchy_geometry_names()));
  model.vectors = to_matrix(stored.array("vectors"));
  model.translation = stored.rows("translation", model.vectors.cols()).row(0);
  const std::vector<std::string> names = io::parse_stored_texts(stored.bytes("names"));
  for (const std::string& name : names) model.hierarchy.add(name);
  if (stored.has("labels")) model.labels = io::parse_stored_texts(stored.bytes("labels"));
  const Matrix links = stored.rows("links", 3);
  if (model.hierarchy.size() != model.vectors.rows() || links.minCoeff() < 0 ||
      (!model.labels.empty() && model.labels.size() != names.size()) ||
      links.leftCols(2).maxCoeff() >= static_cast<double>(names.size()) ||
      (model.is_hyperbolic() && model.vectors.rowwise().squaredNorm().maxCoeff() >= 1)) {
    throw InputError("{}: the names, links and vectors do not fit each other; copy or fit the model again",
                     folder.string());
  }
  for (const auto& link : links.rowwise())
    model.hierarchy.link(names[static_cast<size_t>(link[0])], names[static_cast<size_t>(link[1])], link[2]);
  return model;
}

void HierarchyModel::export_text(const io::Path& file) const {
  if (const std::string kind = io::extension(file); kind == ".csv" || kind == ".tsv")
    throw InputError("{}: word2vec's format is no table, and a spreadsheet could run its names; end it in .txt",
                     file.string());
  std::unordered_map<std::string, Index> taken;
  std::string text = fmt::format("{} {}\n", vectors.rows(), vectors.cols());
  for (Index i = 0; std::string word : hierarchy.names()) {
    std::ranges::replace_if(word, [](unsigned char c) { return c <= ' '; }, '_');
    if (const auto [entry, is_new] = taken.emplace(word, i); !is_new) {
      throw InputError("'{}' and '{}' would both be written as {}; rename one", hierarchy.names()[entry->second],
                       hierarchy.names()[i], word);
    }
    text += fmt::format("{} {:.17g}\n", word, fmt::join(std::span(vectors.row(i++).data(), vectors.cols()), " "));
  }
  io::write_file(file, {text});
}

}  // namespace geodesica
