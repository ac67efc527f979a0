#include "geodesica/io/cells.h"
#include "geodesica/io/covariates.h"
#include "geodesica/io/schema_files.h"
#include "geodesica/latent/callback_decoder.h"
#include "geodesica/latent/space_access.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/network.h"

namespace geodesica {
namespace {

constexpr int format = 3;

constexpr const char* manifest_name = "space.toml";

using File = io::Settings::File;

SpaceParts stored_parts(const io::Settings& manifest) {
  SpaceParts parts;
  if (manifest.has("decoder")) parts.decoders = {manifest.bytes("decoder")};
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
  if (manifest.has("kind")) parts.kind = static_cast<DataKind>(manifest.choice("kind", data_kind_names()));
  for (const io::Settings& summary : manifest.tables("summary")) parts.summary = summary;
  parts.summary.take_in_files();
  parts.source = io::stored_source(manifest);
  return parts;
}

io::Settings manifest_of(const SpaceParts& parts) {
  with_place("the data", [&] { parts.data.require_finite(); });
  io::Settings manifest{{"format", format}};
  for (const std::string& model : parts.decoders) {
    if (manifest.has("decoder")) {
      manifest.append("member", {{"decoder", File{".onnx", model}}});
    } else {
      manifest.set("decoder", File{".onnx", model});
    }
  }
  manifest.set("kind", data_kind_names()[static_cast<size_t>(parts.kind.value_or(DataKind::table))]);
  io::store_source(manifest, parts.source);
  if (!parts.summary.keys().empty()) manifest.set("summary", parts.summary);
  if (parts.codes.size() > 0) manifest.set("codes", parts.codes);
  if (!parts.labels.empty()) manifest.set("labels", File{".csv", io::stored_texts(parts.labels)});
  if (parts.data.rows() > 0) manifest.set("data", parts.data);
  manifest.set("likelihood", likelihood_names()[static_cast<size_t>(parts.likelihood)]);
  if (parts.dispersion.size() > 0) manifest.set("dispersion", Matrix(parts.dispersion));
  manifest.set("latent", latent_names()[static_cast<size_t>(parts.latent)]);
  manifest.set("tether", parts.tether.value_or(0));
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
  return manifest;
}

io::Settings open_space(const io::Path& folder) {
  return io::Settings::open_folder(folder, manifest_name, format, "import' or 'fit");
}

}  // namespace

Space Space::load(const io::Path& folder) {
  SpaceParts parts = stored_parts(open_space(folder));
  parts.graph_folder = absolute(folder) / "graph.cache";
  return with_place(folder.string(), [&] { return Space(std::move(parts)); });
}

void Space::save(const io::Path& folder) const {
  if (parts_->decoders.empty()) throw InputError("saving needs a decoder that was exported; pickle this space instead");
  manifest_of(*parts_).save(folder, manifest_name);
}

void SpaceAccess::save_called(const Space& space, const io::Path& folder) {
  io::Settings manifest = manifest_of(space.parts());
  if (const std::optional<net::Graph>& std = callback(space)->std_graph())
    manifest.set("std", File{".onnx", net::Network(*std, {"std"}).onnx()});
  manifest.save(folder, manifest_name);
}

Space SpaceAccess::load_called(const io::Path& folder, std::shared_ptr<const latent::CallbackDecoder> callback) {
  const io::Settings manifest = open_space(folder);
  SpaceParts parts = stored_parts(manifest);
  if (manifest.has("std")) {
    const std::optional<latent::Pooling> pooling = latent::pooling_of(parts, callback->shape());
    const net::Values inputs{net::input({callback->dim()}), net::input(pooling ? pooling->to() : callback->shape())};
    const net::Value both = net::concatenate({inputs[0], net::flatten(inputs[1])}, 0);
    const net::Value std = net::call(net::Network(manifest.bytes("std")).graph(), {both})[0];
    callback = callback->with_std({inputs, {net::reshape(std, inputs[1]->shape)}}, pooling);
  }
  return of(std::move(parts), std::move(callback));
}

void Space::require_output(const io::Path& folder) { io::Settings::require_output(folder, manifest_name); }

}  // namespace geodesica
