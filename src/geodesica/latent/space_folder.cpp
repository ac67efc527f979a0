#include "geodesica/io/cells.h"
#include "geodesica/io/schema_files.h"
#include "geodesica/latent/space.h"

namespace geodesica {
namespace {

constexpr int format = 3;

constexpr const char* manifest_name = "space.toml";

}  // namespace

Space Space::load(const io::Path& folder) {
  const io::Settings manifest = io::Settings::open_folder(folder, manifest_name, format, "import' or 'fit");
  SpaceParts parts{.decoders = {manifest.bytes("decoder")}};
  for (const io::Settings& member : manifest.tables("member")) parts.decoders.push_back(member.bytes("decoder"));
  if (manifest.has("codes")) parts.codes = to_matrix(manifest.array("codes"));
  if (manifest.has("labels")) parts.labels = io::parse_stored_texts(manifest.bytes("labels"));
  if (manifest.has("data")) parts.data = manifest.dataset("data");
  parts.likelihood = static_cast<Likelihood>(manifest.choice("likelihood", likelihood_names()));
  if (manifest.has("dispersion")) parts.dispersion = to_matrix(manifest.array("dispersion")).reshaped();
  parts.latent = static_cast<Latent>(manifest.choice("latent", latent_names()));
  if (manifest.has("encoder")) parts.encoder = manifest.bytes("encoder");
  if (manifest.has("white")) parts.white = manifest.positive("white");
  if (manifest.has("scales")) parts.scales = to_matrix(manifest.array("scales")).reshaped();
  if (manifest.has("units")) parts.units = to_matrix(manifest.array("units")).reshaped();
  if (manifest.has("depth")) parts.depth = manifest.positive("depth");
  parts.fractional = manifest.choice("counts", {"whole", "fractional"}) == 1;
  if (manifest.has("names")) parts.names = io::parse_stored_texts(manifest.bytes("names"));
  parts.schema = io::stored_schema(manifest, "columns");
  if (manifest.number("format") >= 2) parts.tether = manifest.number("tether");
  parts.resolution = manifest.integer("resolution", 0, max_elements, 0);
  if (manifest.has("draft")) parts.draft = manifest.bytes("draft");
  for (const io::Settings& gp : manifest.tables("gp")) {
    parts.process = {to_matrix(gp.array("inducing")), gp.positive("length"), to_matrix(gp.array("factor")),
                     to_matrix(gp.array("scales")).reshaped()};
  }
  return with_place(folder.string(), [&] { return Space(std::move(parts)); });
}

void Space::save(const io::Path& folder) const {
  const SpaceParts& parts = *parts_;
  if (parts.decoders.empty()) throw InputError("saving needs a decoder that was exported; pickle this space instead");
  with_place("the data", [&] { parts.data.require_finite(); });
  using File = io::Settings::File;
  io::Settings manifest{{"format", format}, {"decoder", File{".onnx", parts.decoders[0]}}};
  for (const std::string& model : std::span(parts.decoders).subspan(1))
    manifest.append("member", {{"decoder", File{".onnx", model}}});
  if (parts.codes.size() > 0) manifest.set("codes", parts.codes);
  if (!parts.labels.empty()) manifest.set("labels", File{".csv", io::stored_texts(parts.labels)});
  if (parts.data.rows() > 0) manifest.set("data", parts.data);
  manifest.set("likelihood", likelihood_names()[static_cast<size_t>(parts.likelihood)]);
  if (parts.dispersion.size() > 0) manifest.set("dispersion", Matrix(parts.dispersion));
  manifest.set("latent", latent_names()[static_cast<size_t>(parts.latent)]);
  manifest.set("tether", tether());
  if (parts.resolution > 0) manifest.set("resolution", static_cast<double>(parts.resolution.value_or(0)));
  if (!parts.draft.empty()) manifest.set("draft", File{".onnx", parts.draft});
  if (!parts.encoder.empty()) manifest.set("encoder", File{".onnx", parts.encoder});
  if (parts.white > 0) manifest.set("white", parts.white);
  if (parts.scales.size() > 0) manifest.set("scales", Matrix(parts.scales));
  if (parts.units.size() > 0) manifest.set("units", Matrix(parts.units));
  if (parts.depth > 0) manifest.set("depth", parts.depth);
  if (parts.fractional) manifest.set("counts", "fractional");
  if (!parts.names.empty()) manifest.set("names", File{".csv", io::stored_texts(parts.names)});
  io::store_schema(manifest, "columns", parts.schema);
  if (const auto& gp = parts.process)
    manifest.set(
        "gp",
        {{"inducing", gp->inducing}, {"length", gp->length}, {"factor", gp->factor}, {"scales", Matrix(gp->scales)}});
  manifest.save(folder, manifest_name);
}

void Space::require_output(const io::Path& folder) { io::Settings::require_output(folder, manifest_name); }

}  // namespace geodesica
