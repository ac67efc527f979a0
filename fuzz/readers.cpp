// A libFuzzer target for each reader; the variable READER chooses. Any input may be refused with an InputError, and
// with nothing else. fuzz/run.py starts it in a scratch folder.

#include <cstdlib>
#include <map>

#include "geodesica/core/spelling.h"
#include "geodesica/geodesica.h"
#include "geodesica/io/archive.h"
#include "geodesica/io/file.h"
#include "geodesica/io/idx.h"
#include "geodesica/io/label_table.h"
#include "geodesica/io/matrix_market.h"
#include "geodesica/io/npy.h"
#include "geodesica/io/picture_file.h"
#include "geodesica/io/table_data.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/differentiate.h"
#include "geodesica/net/onnx/lower.h"

namespace {

using namespace geodesica;

constexpr Index max_values = 100'000;

bool is_small(const net::Graph& graph, Index rows) {
  Index size = 0;
  for (const net::Value& value : net::topological_order(graph.outputs)) size += value->size;
  return size <= max_values / rows;
}

/// Importing runs the model on its batch. One that is large, but within the limits, takes too long under the
/// sanitizers.
bool is_quick_to_import(const onnx::Model& model) {
  try {
    const net::Graph graph = onnx::lower(model);
    return is_small(graph, std::max<Index>(model.graph.inputs[0].shape.value_or(Shape{1})[0], 1));
  } catch (const InputError&) {
    return true;
  }
}

void read_onnx(const std::string& bytes) {
  const bool imports = bytes.size() % 2 == 0 && is_quick_to_import(onnx::parse_model(bytes));
  if (imports) io::write_file("model.onnx", {bytes});
  net::Graph graph = onnx::lower(onnx::parse_model(imports ? import_decoder("model.onnx", {.dim = 3}) : bytes));
  if (!is_small(graph, 1)) return;
  // The input serves as its own tangent, and the tangents as cotangents.
  const net::Values tangents = net::jvp(graph, graph.inputs);
  graph.outputs.push_back(net::vjp(graph, tangents)[0]);
  const std::vector<float> zeros(graph.inputs[0]->size);
  static_cast<void>(net::evaluate(graph, {zeros.data()}, 1));
}

void read_npy(const std::string& bytes) {
  const io::NpyView view = io::view_npy(bytes);
  static_cast<void>(io::parse_npy<double>(bytes));
  static_cast<void>(io::labels_of(view, element_count(view.shape)));
}

void read_idx(const std::string& bytes) {
  if (!io::is_idx(bytes)) return;
  const io::NpyView view = io::view_idx(bytes);
  const io::Dataset data(nullptr, view.bytes, view.type, view.shape);
  static_cast<void>(data.read(0, data.rows()));
}

void use_rows(const io::Dataset& rows) {
  if (rows.rows() <= max_values) rows.require_finite();
  static_cast<void>(rows.select(std::array{rows.rows() - 1}).read(0, 1));
}

/// Each array is a name, a zero, a .npy file and the word ARRAY. No mutation would pass the sums of an archive.
void read_sparse(const std::string& bytes) {
  std::map<std::string, std::string> members;
  for (size_t at = 0, end = 0; (end = bytes.find("ARRAY", at)) != std::string::npos; at = end + 5) {
    const std::string member = bytes.substr(at, end - at);
    const std::string name = member.substr(0, member.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
    if (name.size() < member.size()) members[name] = member.substr(name.size() + 1);
  }
  std::vector<io::NpzArray> arrays;
  for (const auto& [name, npy] : members) arrays.push_back({name, "", npy});
  if (arrays.empty()) return;
  io::write_npz("matrix.npz", arrays);
  use_rows(io::Dataset::open("matrix.npz"));
}

void read_mtx(const std::string& bytes) { use_rows(io::parse_matrix_market(bytes, bytes.size() % 2 == 0).rows); }

void read_picture(const std::string& bytes) {
  const io::PictureHeader own = io::read_picture_header(bytes);
  if (Index{own.height} * own.width > max_values) return;
  static_cast<void>(io::read_picture<std::uint8_t>(bytes, own));
  static_cast<void>(io::read_picture<std::uint16_t>(bytes, {3, 3, 3}));
}

void read_table(const std::string& bytes) {
  if (bytes.size() % 3 == 0) static_cast<void>(io::parse_points(bytes));
  if (bytes.size() % 3 == 1)
    static_cast<void>(io::parse_data(bytes, {.categorical = std::vector<std::string>(bytes.size() % 2, "auto")}));
  if (bytes.size() % 3 == 2) static_cast<void>(io::parse_labels(bytes, 3));
}

void read_edges(const std::string& bytes) {
  io::write_file("edges.tsv", {bytes});
  static_cast<void>(split_closure(Hierarchy::read("edges.tsv"), 0.5));
}

void use_space(const Space& space, const io::Dataset& rows) {
  const Matrix point = Matrix::Ones(1, 2);
  static_cast<void>(space.manifold()->tensors(point));
  static_cast<void>(space.encode(rows));
  static_cast<void>(space.sample_prior(1));
  static_cast<void>(space.manifold(space.fit_metric(with_wishes({}, {.avoid = {"=a"}})))->tensors(point));
}

void use_hierarchy(const HierarchyModel& model) {
  static_cast<void>(model.score());
  static_cast<void>(model.nearest(0, 3, true));
  static_cast<void>(Report::of_hierarchy(model).html());
}

void use_flow(const Flow& flow) {
  const Matrix given = Matrix::Ones(1, flow.given_size());
  static_cast<void>(flow.doubt(given));
  static_cast<void>(flow.log_prob(flow.sample(1, given).values, given));
  static_cast<void>(flow.encode(flow.held_out(), flow.held_out_given()));
  static_cast<void>(flow.probabilities(given));
}

void use_folder(const io::Path& folder) {
  const std::string name = folder.filename();
  const io::Dataset rows = io::Dataset::of(FloatMatrix::Ones(1, 3));
  if (name == "space" || name == "gp" || name == "sparse") use_space(Space::load(folder), rows);
  if (name == "metric")
    static_cast<void>(Space::load("space").manifold(AmbientMetric::load(folder))->tensors(Matrix::Ones(1, 2)));
  if (name == "shard1") static_cast<void>(merge_shards({"shard1", "shard2"}));
  if (name == "hierarchy" || name == "disk") use_hierarchy(HierarchyModel::load(folder));
  if (name == "flow" || name == "posterior" || name == "models") use_flow(Flow::load(folder));
  if (name == "classifier") static_cast<void>(Report::of_classifier(Classifier::load(folder), {rows}).html());
  if (name == "similarity") static_cast<void>(Similarity::load(folder).encode(rows));
}

/// The first line names a file of the stored samples, and the rest takes its place.
void read_folder(const std::string& bytes) {
  const std::filesystem::path file = bytes.substr(0, bytes.find('\n'));
  static const std::set<io::Path> samples = [] {
    std::set<io::Path> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(".")) {
      if (entry.is_regular_file()) files.insert(entry.path().lexically_normal());
    }
    return files;
  }();
  if (!samples.contains(file) || file.native().size() == bytes.size()) return;
  const std::string whole = io::read_file(file);
  io::write_file(file, {std::string_view(bytes).substr(file.native().size() + 1)});
  const std::shared_ptr<void> restore(nullptr, [&](void* /*nothing*/) { io::write_file(file, {whole}); });
  use_folder(file.parent_path());
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  static const auto read = [] {
    set_thread_count(1);
    const char* const name = std::getenv("READER");
    const std::array readers{read_onnx,   read_npy,    read_idx, read_table,  read_edges,
                             read_folder, read_sparse, read_mtx, read_picture};
    return readers.at(find_name(name != nullptr ? name : "",
                                {"onnx", "npy", "idx", "table", "edges", "folder", "sparse", "mtx", "picture"},
                                "reader"));
  }();
  try {
    read({reinterpret_cast<const char*>(data), size});
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
