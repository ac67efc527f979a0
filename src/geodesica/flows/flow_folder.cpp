#include "geodesica/core/error.h"
#include "geodesica/flows/flow.h"
#include "geodesica/flows/parts.h"
#include "geodesica/io/schema_files.h"

namespace geodesica {
namespace {

/// A flow without named columns is still stored as format 1.
constexpr int flow_format = 2;
constexpr const char* flow_manifest = "flow.toml";
/// Stored arrays are finite, so this stands for an open side.
constexpr double open_side = 1e300;

bool fits_together(const flows::Parts& parts) {
  const Index dim = element_count(parts.shape);
  Index context = 0;
  if (!parts.summary.empty()) {
    context = parts.summary.graph().outputs[0]->size;
    const Index given = parts.summary.graph().inputs[0]->size;
    if (!parts.summary.maps(given, {context, parts.landmarks.cols()})) return false;
    if (parts.held_out_given.rows() != parts.held_out.rows()) return false;
  }
  const auto inverts = [&](const flows::Parts::Step& step) {
    return step.network.maps((step.passes > 1 ? 2 : 1) * dim + context, {dim});
  };
  return parts.forward.maps((parts.takes_probe ? 2 : 1) * dim + context, {dim, 1}) && !parts.inverse.empty() &&
         std::ranges::all_of(parts.inverse, inverts) && (parts.bounds.rows() == 0 || parts.bounds.rows() == 2);
}

}  // namespace

const io::Schema& Flow::schema() const { return parts_->schema; }
const io::Schema& Flow::given_schema() const { return parts_->given_schema; }

void Flow::require_output(const io::Path& folder) { io::Settings::require_output(folder, flow_manifest); }

void Flow::save(const io::Path& folder) const {
  const flows::Parts& parts = *parts_;
  const auto file = [](const net::Network& network) { return io::Settings::File{".onnx", network.onnx()}; };
  const bool named = !parts.schema.columns.empty() || !parts.given_schema.columns.empty();
  io::Settings stored{{"format", named ? flow_format : 1}, {"determinant", parts.takes_probe ? "estimated" : "exact"}};
  stored.set_shape("shape", parts.shape);
  stored.set("forward", file(parts.forward));
  if (!parts.summary.empty()) {
    stored.set("summary", file(parts.summary));
    stored.set("landmarks", parts.landmarks);
    stored.set("reach", parts.reach);
  }
  if (parts.bounds.size() > 0) stored.set("bounds", Matrix(parts.bounds.cwiseMax(-open_side).cwiseMin(open_side)));
  if (parts.held_out.size() > 0) stored.set("held_out", parts.held_out);
  if (parts.held_out_given.size() > 0) stored.set("held_out_given", parts.held_out_given);
  for (const flows::Parts::Step& step : parts.inverse) {
    stored.append("inverse", {{"network", file(step.network)}, {"passes", static_cast<double>(step.passes)}});
  }
  io::store_schema(stored, "columns", parts.schema);
  io::store_schema(stored, "given_columns", parts.given_schema);
  stored.save(folder, flow_manifest);
}

Flow Flow::load(const io::Path& folder) {
  const io::Settings stored = io::Settings::open_folder(folder, flow_manifest, flow_format, "flow fit");
  const auto network = [](const io::Settings& table, const char* key) {
    const std::string bytes = table.bytes(key);
    return with_place(table.place(key), [&] { return net::Network(bytes); });
  };
  const auto parts = std::make_shared<flows::Parts>();
  parts->shape = stored.shape("shape");
  const Index dim = element_count(parts->shape);
  parts->takes_probe = stored.choice("determinant", {"exact", "estimated"}) == 1;
  parts->forward = network(stored, "forward");
  if (stored.has("summary")) {
    parts->summary = network(stored, "summary");
    parts->landmarks = to_matrix(stored.array("landmarks"));
    parts->reach = stored.positive("reach");
  }
  if (stored.has("bounds")) parts->bounds = stored.rows("bounds", dim);
  if (stored.has("held_out")) parts->held_out = stored.rows("held_out", dim);
  if (stored.has("held_out_given")) parts->held_out_given = to_matrix(stored.array("held_out_given"));
  for (const io::Settings& step : stored.tables("inverse")) {
    const Index passes = step.integer("passes", 1, 100'000);
    parts->inverse.push_back({network(step, "network"), passes});
  }
  if (!fits_together(*parts))
    throw InputError("{}: the networks do not fit each other; copy or fit the flow again", folder.string());
  parts->schema = io::stored_schema(stored, "columns", dim);
  parts->given_schema = io::stored_schema(stored, "given_columns", Flow(parts).given_size());
  return Flow(parts);
}

}  // namespace geodesica
