#include "geodesica/io/array_file.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/toml_table.h"
#include "geodesica/latent/space.h"

namespace geodesica {
namespace {

constexpr int format = 1;

bool is_space(const io::Path& folder) { return is_regular_file(folder / "space.toml"); }

/// Every label is quoted and follows its row number, so that any text comes back as it was.
std::string labels_text(const std::vector<std::string>& labels) {
  std::string text = "row,label\n";
  for (size_t row = 0; row < labels.size(); ++row) {
    text += fmt::format("{},\"'", row);
    for (const char c : labels[row]) text.append(c == '"' ? 2 : 1, c);
    text += "\"\n";
  }
  return text;
}

std::vector<std::string> parse_stored_labels(const std::string& text) {
  std::vector<std::string> labels;
  io::RecordReader reader(text, ',');
  io::Record record;
  for (reader.next(record); reader.next(record);) {
    const std::string& cell = record.cells.back();
    labels.push_back(cell.substr(cell.starts_with('\'') ? 1 : 0));
  }
  return labels;
}

}  // namespace

Space Space::load(const io::Path& folder) {
  if (!is_space(folder)) {
    throw InputError("{}: this is not a space folder, as it has no space.toml; make one with 'geodesica import'",
                     folder.string());
  }
  const io::TomlTable manifest = io::open_manifest(folder / "space.toml", format);
  const auto read = [&](std::string_view key) {
    return with_place(manifest.path(key).string(), [&] { return io::read_file(manifest.path(key)); });
  };
  SpaceParts parts{.decoder = read("decoder")};
  if (manifest.has("codes")) parts.codes = to_matrix(io::read_array(manifest.path("codes")));
  if (manifest.has("labels")) parts.labels = parse_stored_labels(read("labels"));
  if (manifest.has("data")) parts.data = io::Dataset::open(manifest.path("data"));
  return with_place(folder.string(), [&] { return Space(std::move(parts)); });
}

void Space::save(const io::Path& folder) const {
  const SpaceParts& parts = *parts_;
  with_place("the data", [&] { parts.data.require_finite(); });
  io::write_folder(folder, is_space, {"space.toml", "decoder.onnx", "codes.npy", "labels.csv", "data.npy"},
                   [&](const io::Path& to) {
                     std::string manifest = fmt::format("format = {}\n", format);
                     const auto list = [&](const io::Path& name) {
                       manifest += fmt::format("{} = \"{}\"\n", name.stem().string(), name.string());
                       return to / name;
                     };
                     io::write_file(list("decoder.onnx"), {parts.decoder});
                     if (parts.codes.size() > 0) io::write_array(list("codes.npy"), to_array(parts.codes));
                     if (!parts.labels.empty()) io::write_file(list("labels.csv"), {labels_text(parts.labels)});
                     if (parts.data.rows() > 0) parts.data.save(list("data.npy"));
                     io::write_file(to / "space.toml", {manifest});
                   });
}

}  // namespace geodesica
