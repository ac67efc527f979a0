#include <numbers>

#include "geodesica/core/error.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/explain/classifier_parts.h"
#include "geodesica/explain/shapley.h"
#include "geodesica/fitting/gmm.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/centering.h"
#include "geodesica/io/schema_files.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/ops.h"
#include "geodesica/net/onnx/writer.h"

namespace geodesica {
namespace {

constexpr int classifier_format = 4;
constexpr Index block_maps = 32;
constexpr const char* classifier_manifest = "classifier.toml";

void require_rows(const Classifier::Parts& parts, const io::Dataset& data) {
  if (data.row_size() != parts.means.cols()) {
    throw InputError("the rows have shape {}, but the classifier takes {}; give data like that it was trained on",
                     to_string(data.row_shape()), to_string(parts.shape));
  }
  data.require_finite();
}

/// Calls `use(row, evidence, log_det)`, where evidence is −½‖z − mean‖² as (classes, positions).
void weigh_rows(const Classifier::Parts& parts, const io::Dataset& data, Index positions, const Progress& progress,
                const std::function<void(Index, const Matrix&, double)>& use) {
  const Index size = parts.means.cols();
  require_rows(parts, data);
  Matrix evidence(parts.means.rows(), positions);
  RowVector squares(size);
  constexpr Index block = 1024;
  for (Index first = 0; first < data.rows(); first += block) {
    const FloatMatrix rows = data.read(first, std::min(block, data.rows() - first));
    const std::vector<FloatMatrix> mapped = parts.forward({&rows});
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index k = 0; k < evidence.rows(); ++k) {
        squares.head(size) = (parts.means.row(k) - mapped[0].row(i).cast<double>()).cwiseAbs2();
        evidence.row(k) = -0.5 * Matrix::Map(squares.data(), positions, size / positions).rowwise().sum();
      }
      use(first + i, evidence, mapped[1](i, 0));
    }
    if (progress) progress(first + rows.rows(), data.rows());
  }
}

/// For centred rows.
Prediction prediction_for(const Classifier::Parts& parts, const io::Dataset& data, const Progress& progress = {}) {
  Matrix joints(data.rows(), parts.means.rows());
  const double normalizer = 0.5 * std::log(2 * std::numbers::pi) * static_cast<double>(parts.means.cols());
  weigh_rows(parts, data, 1, progress, [&](Index row, const Matrix& evidence, double log_det) {
    joints.row(row) = (evidence.rowwise().sum().transpose() + parts.log_priors).array() + (log_det - normalizer);
  });
  const Vector likelihoods = fitting::log_sum_exp(joints);
  return {joints.colwise() - likelihoods, likelihoods, (likelihoods.array() - parts.typical).abs() / parts.spread};
}

std::string probability_model(const Classifier::Parts& parts) {
  const net::Value x = net::input(parts.shape);
  const RowVector& origin = parts.schema.origin;
  const net::Value row = origin.size() > 0 ? net::flatten(x) - net::as_values(origin) : net::flatten(x);
  return onnx::export_graph({{x}, {net::softmax(parts.logits(row), {0})}}, "x", {"probabilities"});
}

}  // namespace

net::Value Classifier::Parts::logits(const net::Value& row) const {
  return net::dense(net::flatten(net::call(forward.graph(), {row})[0]), net::as_constant(means), true,
                    net::as_values(log_priors - means.rowwise().squaredNorm().transpose() / 2));
}

const std::vector<std::string>& Classifier::classes() const { return parts_->classes; }
const Shape& Classifier::shape() const { return parts_->shape; }
const io::Schema& Classifier::schema() const { return parts_->schema; }
const Shape& Classifier::positions() const { return parts_->positions; }
bool Classifier::maps_latents() const { return parts_->positions.size() == 1 && parts_->references.size() == 0; }

Prediction Classifier::predict(const io::Dataset& data, const Progress& progress) const {
  return prediction_for(*parts_, io::centered(data, parts_->schema), progress);
}

Array Classifier::heat_maps(const io::Dataset& given, const Progress& progress) const {
  const io::Dataset data = io::centered(given, parts_->schema);
  const Index count = parts_->means.rows();
  Array maps{{data.rows(), count}};
  maps.shape.insert(maps.shape.end(), positions().begin(), positions().end());
  maps.values.resize(element_count(maps.shape));
  if (parts_->references.size() > 0) {
    const Matrix totals = prediction_for(*parts_, data).log_posteriors;
    const net::Value x = net::input({data.row_size()});
    const net::Value logits = parts_->logits(x);
    const ShapleyWalks walks({{x}, {logits - net::log_sum_exp(logits, {0})}}, parts_->references);
    Watchdog watchdog(HUGE_VAL, progress);
    for (Index first = 0; first < data.rows(); first += block_maps) {
      parallel_for(std::min(block_maps, data.rows() - first), [&](Index i) {
        const Matrix shares = walks.shares(data.read(first + i, 1), totals.row(first + i));
        std::copy_n(shares.data(), shares.size(), &maps.values[(first + i) * shares.size()]);
      });
      watchdog.report(std::min(first + block_maps, data.rows()), data.rows());
    }
    return maps;
  }
  weigh_rows(*parts_, data, element_count(positions()), progress,
             [&](Index row, const Matrix& evidence, double /*log_det*/) {
               const RowVector joint = evidence.rowwise().sum().transpose() + parts_->log_priors;
               const double whole = fitting::log_sum_exp(joint)[0];
               for (Index k = 0; k < count; ++k) {
                 RowVector rivals = joint;
                 rivals[k] = -HUGE_VAL;
                 rivals = (rivals.array() - rivals.maxCoeff()).exp();
                 Eigen::Map<RowVector> heat(&maps.values[(row * count + k) * evidence.cols()], evidence.cols());
                 heat = evidence.row(k) - (rivals / rivals.sum()).lazyProduct(evidence);
                 heat.array() += (joint[k] - whole - heat.sum()) / static_cast<double>(heat.size());
               }
             });
  return maps;
}

void Classifier::require_output(const io::Path& folder) { io::Settings::require_output(folder, classifier_manifest); }

void Classifier::save(const io::Path& folder) const {
  const Parts& parts = *parts_;
  using File = io::Settings::File;
  io::Settings stored{{"format", classifier_format}, {"typical", parts.typical}, {"spread", parts.spread}};
  stored.set_shape("shape", parts.shape);
  stored.set_shape("positions", parts.positions);
  stored.set("classes", File{".csv", io::stored_texts(parts.classes)});
  stored.set("forward", File{".onnx", parts.forward.onnx()});
  stored.set("classifier", File{".onnx", probability_model(parts)});
  stored.set("means", parts.means);
  stored.set("log_priors", Matrix(parts.log_priors));
  if (parts.references.size() > 0) stored.set("references", parts.references);
  io::store_schema(stored, "columns", parts.schema);
  stored.save(folder, classifier_manifest);
}

Classifier Classifier::load(const io::Path& folder) {
  const io::Settings stored =
      io::Settings::open_folder(folder, classifier_manifest, classifier_format, "classifier fit");
  const auto parts = std::make_shared<Parts>();
  parts->shape = stored.shape("shape");
  parts->positions = stored.shape("positions");
  parts->classes = io::parse_stored_texts(stored.bytes("classes"));
  const std::string forward = stored.bytes("forward");
  parts->forward = with_place(stored.place("forward"), [&] { return net::Network(forward); });
  const Index size = element_count(parts->shape);
  parts->schema = io::stored_schema(stored, "columns", size);
  parts->means = stored.rows("means", size);
  parts->log_priors = stored.rows("log_priors", parts->means.rows()).row(0);
  if (stored.has("references")) parts->references = stored.rows("references", size);
  parts->typical = stored.number("typical");
  parts->spread = stored.positive("spread");
  if (!parts->forward.maps(size, {size, 1}) || std::ssize(parts->classes) != parts->means.rows() ||
      size % element_count(parts->positions) != 0 || (stored.has("references") && parts->positions != Shape{size})) {
    throw InputError("{}: the network and the classes do not fit each other; copy or fit the classifier again",
                     folder.string());
  }
  return Classifier(parts);
}

}  // namespace geodesica
