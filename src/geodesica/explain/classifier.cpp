#include <numbers>

#include "geodesica/core/error.h"
#include "geodesica/core/random.h"
#include "geodesica/explain/classifier_parts.h"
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
constexpr const char* classifier_manifest = "classifier.toml";

void require_rows(const Classifier::Parts& parts, const io::Dataset& data) {
  if (data.row_size() != parts.means.cols()) {
    throw InputError("the rows have shape {}, but the classifier takes {}; give data like that it was trained on",
                     to_string(data.row_shape()), to_string(parts.shape));
  }
  data.require_finite();
}

/// Calls `use(row, evidence, log_det)`, where evidence is −½‖z − mean‖² as (classes, positions).
void weigh_rows(const Classifier::Parts& parts, const io::Dataset& data, const Progress& progress,
                const std::function<void(Index, const Matrix&, double)>& use) {
  const Index size = parts.means.cols();
  require_rows(parts, data);
  const Index positions = element_count(parts.positions);
  constexpr Index block = 1024;
  for (Index first = 0; first < data.rows(); first += block) {
    const FloatMatrix rows = data.read(first, std::min(block, data.rows() - first));
    const std::vector<FloatMatrix> mapped = parts.forward({&rows});
    for (Index i = 0; i < rows.rows(); ++i) {
      const Matrix squares = (parts.means.rowwise() - RowVector(mapped[0].row(i).cast<double>())).cwiseAbs2();
      const Vector sums =
          -0.5 * Eigen::Map<const Matrix>(squares.data(), squares.rows() * positions, size / positions).rowwise().sum();
      use(first + i, Eigen::Map<const Matrix>(sums.data(), squares.rows(), positions), mapped[1](i, 0));
    }
    if (progress) progress(first + rows.rows(), data.rows());
  }
}

/// For centred rows.
Prediction prediction_for(const Classifier::Parts& parts, const io::Dataset& data, const Progress& progress = {}) {
  Matrix joints(data.rows(), parts.means.rows());
  const double normalizer = 0.5 * std::log(2 * std::numbers::pi) * static_cast<double>(parts.means.cols());
  weigh_rows(parts, data, progress, [&](Index row, const Matrix& evidence, double log_det) {
    joints.row(row) = (evidence.rowwise().sum().transpose() + parts.log_priors).array() + (log_det - normalizer);
  });
  const Vector likelihoods = fitting::log_sum_exp(joints);
  return {joints.colwise() - likelihoods, likelihoods, (likelihoods.array() - parts.typical).abs() / parts.spread};
}

/// (classes, columns): each column's Shapley value in the log posteriors, plus an even share of the rest. A walk turns
/// a reference into the row, one column at a time in a random order and then in the reverse one, and credits each
/// column with the change at its step (Štrumbelj and Kononenko, 2014).
Matrix column_shares(const Classifier::Parts& parts, const FloatMatrix& row) {
  const Matrix& references = parts.references;
  constexpr Index usual_steps = 4096;
  const Index size = row.cols();
  const Index walks = 2 * std::clamp<Index>(usual_steps / (2 * size), 1, references.rows());
  Matrix shares = Matrix::Zero(std::ssize(parts.classes), size);
  std::vector<std::vector<Index>> orders;
  for (Index walk = 0; walk < walks; ++walk) {
    orders.push_back(Random(walk / 2).choose(size, size));
    if (walk % 2 == 1) std::ranges::reverse(orders.back());
  }
  // A wide table's walks are taken in parts.
  const Index steps = walks * (size + 1);
  const Index block = std::max<Index>((Index{1} << 22) / size, 1);
  Matrix logs(steps, shares.rows());
  Eigen::RowVectorXf now;
  for (Index first = 0; first < steps; first += block) {
    FloatMatrix points(std::min(block, steps - first), size);
    for (Index i = 0; i < points.rows(); ++i) {
      const auto [walk, step] = std::div(first + i, size + 1);
      if (step == 0) now = references.row(walk / 2).cast<float>();
      if (step > 0) now[orders[walk][step - 1]] = row(0, orders[walk][step - 1]);
      points.row(i) = now;
    }
    logs.middleRows(first, points.rows()) = prediction_for(parts, io::Dataset::of(points)).log_posteriors;
  }
  for (Index i = 0; i < steps; ++i) {
    const auto [walk, step] = std::div(i, size + 1);
    if (step > 0)
      shares.col(orders[walk][step - 1]) += (logs.row(i) - logs.row(i - 1)).transpose() / static_cast<double>(walks);
  }
  return shares.colwise() +
         Vector((logs.row(steps - 1).transpose() - shares.rowwise().sum()) / static_cast<double>(size));
}

std::string probability_model(const Classifier::Parts& parts) {
  const net::Value x = net::input(parts.shape);
  const RowVector& origin = parts.schema.origin;
  const net::Value row = origin.size() > 0 ? net::flatten(x) - net::as_values(origin) : net::flatten(x);
  const net::Value z = net::flatten(net::call(parts.forward.graph(), {row})[0]);
  const net::Value logits =
      net::dense(z, net::as_constant(parts.means), true,
                 net::as_values(parts.log_priors - parts.means.rowwise().squaredNorm().transpose() / 2));
  return onnx::export_graph({{x}, {net::softmax(logits, {0})}}, "x", {"probabilities"});
}

}  // namespace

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
    require_rows(*parts_, data);
    for (Index row = 0; row < data.rows(); ++row) {
      const Matrix shares = column_shares(*parts_, data.read(row, 1));
      std::copy_n(shares.data(), shares.size(), &maps.values[row * shares.size()]);
      if (progress) progress(row + 1, data.rows());
    }
    return maps;
  }
  weigh_rows(*parts_, data, progress, [&](Index row, const Matrix& evidence, double /*log_det*/) {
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
