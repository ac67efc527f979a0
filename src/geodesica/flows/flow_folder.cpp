#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/flows/flow.h"
#include "geodesica/flows/parts.h"
#include "geodesica/io/schema_files.h"

namespace geodesica {
namespace {

constexpr int flow_format = 4;
constexpr const char* flow_manifest = "flow.toml";
/// Stored arrays are finite, so this stands for an open side of the bounds, and for a missing value.
constexpr double stand_in = 1e300;

bool fits_together(const flows::Parts& parts) {
  const Index dim = element_count(parts.shape) - parts.levels.size();
  Index context = 0;
  if (!parts.summary.empty()) {
    context = parts.summary.graph().outputs[0]->size;
    if (!parts.summary.maps(parts.observed.input_size(), {context, parts.landmarks.cols()})) return false;
    if (parts.held_out_given.rows() != parts.held_out.rows() || parts.rank_places.rows() != parts.ranks.rows())
      return false;
    if (parts.ranks.size() > 0 && parts.rank_places.cols() != context + parts.landmarks.cols()) return false;
  }
  if (parts.rank_centers.size() > 0 && parts.rank_centers.rows() != parts.ranks.rows()) return false;
  if (!(parts.ranks.array() >= 0 && parts.ranks.array() < 1).all()) return false;
  if (const flows::Levels& levels = parts.levels; levels.size() > 0) {
    const Index next = levels.network.graph().outputs.back()->size;
    if (!levels.network.maps(levels.size() + context, {levels.before(levels.size()), next})) return false;
    context = next;
  }
  if (!parts.schema.columns.empty() && std::ssize(parts.schema.columns) != element_count(parts.shape)) return false;
  if (dim == 0) return parts.inverse.empty();
  const auto inverts = [&](const flows::Parts::Step& step) {
    return step.network.maps((step.passes > 1 ? 2 : 1) * dim + context, {dim});
  };
  return parts.forward.maps((parts.takes_probe ? 2 : 1) * dim + context, {dim, 1}) && !parts.inverse.empty() &&
         std::ranges::all_of(parts.inverse, inverts) && (parts.bounds.rows() == 0 || parts.bounds.rows() == 2);
}

io::Settings::File file_of(const net::Network& network) { return {".onnx", network.onnx()}; }

net::Network stored_network(const io::Settings& table, const char* key) {
  const std::string bytes = table.bytes(key);
  return with_place(table.place(key), [&] { return net::Network(bytes); });
}

void store_warp(io::Settings& table, const flows::Warp& warp) {
  if (warp.empty()) return;
  table.set("centers", Matrix(warp.centers));
  table.set("knees", Matrix(warp.knees));
}

flows::Warp stored_warp(const io::Settings& table, Index columns) {
  if (!table.has("centers")) return {};
  return {table.rows("centers", columns).row(0), table.rows("knees", columns).row(0)};
}

io::Settings table_of(const flows::Observed& form) {
  io::Settings table{{"kind", summary_names()[static_cast<size_t>(form.kind)]},
                     {"least_members", static_cast<double>(form.least_members)},
                     {"may_lack", Matrix(form.may_lack)}};
  table.set_shape("shape", {form.members, form.channels});
  store_warp(table, form.warp);
  return table;
}

flows::Observed stored_form(const io::Settings& table) {
  // The stored values of `may_lack` bear out the shape, before that takes any memory.
  const Shape shape = table.shape("shape");
  if (shape.size() != 2)
    throw InputError("{}: this is no shape of observations; give two numbers", table.place("shape"));
  const auto kind = static_cast<Summary>(table.choice("kind", summary_names()));
  if (kind == Summary::vector && shape[0] != 1)
    throw InputError("{}: a vector has one member; give 1 as the first number", table.place("shape"));
  const Matrix may_lack = table.rows("may_lack", shape[1]);
  flows::Observed form = with_place(table.place("shape"), [&] { return flows::Observed::of_shape(shape, kind); });
  form.least_members = table.integer("least_members", 1, form.members);
  form.may_lack = may_lack.row(0);
  form.warp = stored_warp(table, form.channels);
  return form;
}

Matrix stored_observations(const io::Settings& manifest, const char* key, Index size) {
  if (!manifest.has(key)) return {};
  const Matrix rows = manifest.rows(key, size);
  return (rows.array() == stand_in).select(std::nan(""), rows);
}

}  // namespace

const io::Schema& Flow::schema() const { return parts_->schema; }
const io::Schema& Flow::given_schema() const { return parts_->given_schema; }

void Flow::require_output(const io::Path& folder) { io::Settings::require_output(folder, flow_manifest); }

void Flow::save(const io::Path& folder) const {
  const flows::Parts& parts = *parts_;
  io::Settings stored{{"format", flow_format}, {"determinant", parts.takes_probe ? "estimated" : "exact"}};
  stored.set_shape("shape", parts.shape);
  if (parts.stratifies) stored.set("draws", "stratified");
  if (!parts.forward.empty()) stored.set("forward", file_of(parts.forward));
  store_warp(stored, parts.warp);
  if (parts.whole.size() > 0) stored.set("whole", Matrix(parts.whole));
  if (parts.levels.size() > 0) stored.set("levels", file_of(parts.levels.network));
  for (const flows::Levels::Column& column : parts.levels.columns)
    stored.append("discrete", {{"column", static_cast<double>(column.place)}, {"values", Matrix(column.values)}});
  if (!parts.summary.empty()) {
    stored.set("summary", file_of(parts.summary));
    stored.set("observed", table_of(parts.observed));
    stored.set("landmarks", parts.landmarks);
    stored.set("reach", parts.reach);
  }
  if (parts.bounds.size() > 0) stored.set("bounds", Matrix(parts.bounds.cwiseMax(-stand_in).cwiseMin(stand_in)));
  if (parts.held_out.size() > 0) stored.set("held_out", parts.held_out);
  if (parts.held_out_given.size() > 0) stored.set("held_out_given", nan_to(stand_in, parts.held_out_given));
  if (parts.ranks.size() > 0) stored.set("ranks", parts.ranks);
  if (parts.rank_places.size() > 0) stored.set("rank_places", parts.rank_places);
  if (parts.rank_centers.size() > 0) stored.set("rank_centers", parts.rank_centers);
  if (parts.rank_status != Status::converged) stored.set("rank_status", std::string(to_string(parts.rank_status)));
  if (parts.example.size() > 0) stored.set("example", nan_to(stand_in, parts.example));
  if (parts.observation.size() > 0) stored.set("observation", nan_to(stand_in, parts.observation));
  for (const flows::Parts::Step& step : parts.inverse) {
    stored.append("inverse", {{"network", file_of(step.network)}, {"passes", static_cast<double>(step.passes)}});
  }
  io::store_schema(stored, "columns", parts.schema);
  io::store_schema(stored, "given_columns", parts.given_schema);
  stored.save(folder, flow_manifest);
}

Flow Flow::load(const io::Path& folder) {
  const io::Settings stored = io::Settings::open_folder(folder, flow_manifest, flow_format, "flow fit");
  const auto parts = std::make_shared<flows::Parts>();
  parts->shape = stored.shape("shape");
  const Index dim = element_count(parts->shape);
  parts->stratifies = stored.choice("draws", {"independent", "stratified"}) == 1;
  parts->takes_probe = stored.choice("determinant", {"exact", "estimated"}) == 1;
  for (const io::Settings& column : stored.tables("discrete")) {
    const Index first = parts->levels.size() > 0 ? parts->levels.columns.back().place + 1 : 0;
    const Index count = std::ssize(column.array("values").values);
    parts->levels.columns.push_back({column.integer("column", first, dim - 1), column.rows("values", count).row(0)});
  }
  if (parts->levels.size() > 0) parts->levels.network = stored_network(stored, "levels");
  const Index others = dim - parts->levels.size();
  if (others > 0) parts->forward = stored_network(stored, "forward");
  parts->warp = stored_warp(stored, others);
  if (stored.has("whole")) parts->whole = stored.rows("whole", others).row(0);
  if (stored.has("summary")) {
    parts->summary = stored_network(stored, "summary");
    parts->observed = stored.has("observed")
                          ? stored_form(stored.tables("observed").at(0))
                          : flows::Observed::of_shape(parts->summary.graph().inputs[0]->shape, Summary::vector);
    parts->landmarks = to_matrix(stored.array("landmarks"));
    parts->reach = stored.positive("reach");
  }
  if (stored.has("bounds")) parts->bounds = stored.rows("bounds", others);
  if (stored.has("held_out")) parts->held_out = stored.rows("held_out", dim);
  parts->held_out_given = stored_observations(stored, "held_out_given", parts->observed.size());
  if (stored.has("ranks")) parts->ranks = stored.rows("ranks", dim + 1);
  if (stored.has("rank_places")) parts->rank_places = to_matrix(stored.array("rank_places"));
  if (stored.has("rank_centers")) parts->rank_centers = stored.rows("rank_centers", dim);
  constexpr std::array statuses{Status::converged, Status::iteration_limit, Status::not_finite};
  parts->rank_status = statuses.at(stored.choice("rank_status", {"converged", "iteration_limit", "not_finite"}));
  parts->example = stored_observations(stored, "example", parts->observed.size());
  parts->observation = stored_observations(stored, "observation", parts->observed.size());
  for (const io::Settings& step : stored.tables("inverse")) {
    const Index passes = step.integer("passes", 1, 100'000);
    parts->inverse.push_back({stored_network(step, "network"), passes});
  }
  parts->schema = io::stored_schema(stored, "columns");
  if (!fits_together(*parts))
    throw InputError("{}: the networks do not fit each other; copy or fit the flow again", folder.string());
  parts->given_schema = io::stored_schema(stored, "given_columns", Flow(parts).given_size());
  return Flow(parts);
}

}  // namespace geodesica
