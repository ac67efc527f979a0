#include "geodesica/latent/draft.h"

#include <algorithm>
#include <set>

#include "geodesica/core/algebra.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/fitting/products.h"
#include "geodesica/io/picture.h"
#include "geodesica/latent/own_cost.h"
#include "geodesica/net/cpu/kernel.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/constants.h"
#include "geodesica/net/graph/operators.h"
#include "geodesica/net/onnx/writer.h"

namespace geodesica::latent {
namespace {

using net::Value;

/// In values read and written. A cheaper decoder solves a path in the time that a draft takes to fit.
constexpr double least_work = 3e7;
/// The share of the work that a draft may take, and of the variance of held-out pictures that it may miss. Its path is
/// only a start, so a rough one serves (bench/generators.py).
constexpr double draft_work = 0.125;
constexpr double most_missed = 0.4;
constexpr size_t tried_cuts = 8;
constexpr Index fitted_pictures = 32;
constexpr Index held_out_pictures = 8;
constexpr Index most_features = 1024;
/// Of a measured picture. A linear head cannot give finer detail.
constexpr Index most_values = Index{3} * 128 * 128;

/// About the time that it takes to compute a value from the graph's input, as the executor reckons it.
double work_of(const Value& value) {
  double work = 0;
  for (const Value& step : net::topological_order({value})) {
    if (step->op && !net::is<net::op::Reshape>(step))
      work += static_cast<double>(step->size) + net::multiply_adds_of(step) / 32;
  }
  return work;
}

/// The last maps of features, (1, height, width, channels), before so much work is done.
net::Values cuts_of(const Value& picture, const io::FrameLayout& layout, double work) {
  const net::Values order = net::topological_order({picture});
  std::set<Shape> shapes;
  for (const Value& value : order) {
    if (net::is<net::op::Convolve>(value)) shapes.insert({value->shape, value->inputs[0]->shape});
  }
  std::vector<std::pair<double, Value>> cuts;
  for (const Value& value : order) {
    const Shape& shape = value->shape;
    if (!value->op || !shapes.contains(shape) || shape.size() != 4 || shape[0] != 1 || shape[3] > most_features)
      continue;
    if (shape[1] > layout.height || shape[2] > layout.width) continue;
    if (const double own = work_of(value);
        own <= work && std::ranges::all_of(net::topological_order({value}), onnx::can_write))
      cuts.emplace_back(own, value);
  }
  std::ranges::stable_sort(cuts, std::greater(), &std::pair<double, Value>::first);
  net::Values last;
  for (size_t k = 0; k < std::min(cuts.size(), tried_cuts); ++k) last.push_back(cuts[k].second);
  return last;
}

/// A picture as a row for each place in a map of features, with the block of pixels that lies there.
struct Blocks {
  io::FrameLayout layout;
  Index rows;
  Index columns;

  [[nodiscard]] Index high() const { return ceil_div(layout.height, rows); }
  [[nodiscard]] Index wide() const { return ceil_div(layout.width, columns); }

  [[nodiscard]] Value of(const Value& picture) const {
    const auto [height, width, channels, channels_first] = layout;
    Value x = channels_first ? net::transpose(net::reshape(picture, {channels, height, width}), {1, 2, 0})
                             : net::reshape(picture, {height, width, channels});
    x = stretched(stretched(x, 0, rows * high()), 1, columns * wide());
    x = net::transpose(net::reshape(x, {rows, high(), columns, wide() * channels}), {0, 2, 1, 3});
    return net::reshape(x, {rows * columns, high() * wide() * channels});
  }

  [[nodiscard]] Value picture(const Value& blocks) const {
    const auto [height, width, channels, channels_first] = layout;
    Value x = net::transpose(net::reshape(blocks, {rows, columns, high(), wide() * channels}), {0, 2, 1, 3});
    x = stretched(stretched(net::reshape(x, {rows * high(), columns * wide(), channels}), 0, height), 1, width);
    return net::flatten(channels_first ? net::transpose(x, {2, 0, 1}) : x);
  }
};

/// Least squares from the features at each place to its block, both less their mean at that place.
class Head {
 public:
  Head(Value cut, const io::FrameLayout& layout)
      : cut_(std::move(cut)), blocks_{layout, cut_->shape[1], cut_->shape[2]} {}

  /// A row for each place: its features, then its block.
  [[nodiscard]] Value table(const Value& picture) const {
    return net::concatenate({features(), blocks_.of(picture)}, 1);
  }

  // About the first picture, so that float32 keeps the digits of the differences.
  void add(const FloatMatrix& table) {
    if (count_++ == 0) {
      first_ = table;
      sums_.setZero(table.rows(), table.cols());
      products_.setZero(table.cols(), table.cols());
    }
    const FloatMatrix offsets = table - first_;
    sums_ += offsets;
    products_ += fitting::times(offsets.transpose(), offsets).cast<double>();
  }

  /// The flat picture, up to a constant.
  [[nodiscard]] Value picture() const {
    const Index width = cut_->shape[3];
    const Matrix moments = products_ - fitting::times(sums_.transpose(), sums_).cast<double>() / count_;
    const Matrix lower = cholesky(moments.topLeftCorner(width, width), 1e-3);
    const Matrix weights = from_frame(lower, whiten(lower, moments.bottomLeftCorner(moments.rows() - width, width)));
    return blocks_.picture(net::dense(features(), net::as_constant(weights), true));
  }

 private:
  [[nodiscard]] Value features() const { return net::reshape(cut_, {blocks_.rows * blocks_.columns, cut_->shape[3]}); }

  Value cut_;
  Blocks blocks_;
  double count_ = 0;
  FloatMatrix first_;
  FloatMatrix sums_;
  Matrix products_;
};

/// Where paths run: between the codes, and a little beside them.
Matrix probes_among(const Matrix& codes, Index count, std::uint64_t seed) {
  Random random(seed);
  Matrix points = 0.25 * random.normals(count, codes.cols()) * latent_scale(codes, codes.cols()).asDiagonal();
  for (Index i = 0; i < count; ++i) {
    const std::vector<Index> ends = random.choose(2, codes.rows());
    const double share = random.uniform();
    points.row(i) += (1 - share) * codes.row(ends[0]) + share * codes.row(ends[1]);
  }
  return points;
}

double spread_of(const FloatMatrix& rows) {
  return (rows.rowwise() - rows.colwise().mean()).cast<double>().squaredNorm();
}

}  // namespace

std::string fit_draft(const net::Graph& decoder, const Matrix& codes, std::uint64_t seed, const Progress& progress) {
  const Value& z = decoder.inputs[0];
  const Value& picture = decoder.outputs[0];
  const std::optional<io::FrameLayout> layout = io::frame_layout(picture->shape);
  const double work = work_of(picture);
  if (!layout || work < least_work || picture->size > most_values) return {};
  std::vector<Head> heads;
  net::Values tables{picture};
  for (const Value& cut : cuts_of(picture, *layout, draft_work * work))
    tables.push_back(heads.emplace_back(cut, *layout).table(picture));
  if (heads.empty()) return {};

  const Matrix points = probes_among(codes, fitted_pictures + held_out_pictures, seed);
  const FloatMatrix inputs = points.cast<float>();
  FloatMatrix pictures(points.rows(), picture->size);
  const auto program = net::compile({z}, {tables});
  const net::Runner runner(*program, 1);
  std::vector<FloatMatrix> own;
  for (const Value& table : std::span(tables).subspan(1)) own.emplace_back(table->shape[0], table->shape[1]);
  for (Index i = 0; i < points.rows(); ++i) {
    std::vector<float*> outputs{pictures.row(i).data()};
    for (FloatMatrix& table : own) outputs.push_back(table.data());
    runner.run({inputs.row(i).data()}, outputs, 1);
    if (!pictures.row(i).allFinite()) return {};
    for (size_t k = 0; k < heads.size() && i < fitted_pictures; ++k) heads[k].add(own[k]);
    if (progress) progress(i + 1, points.rows());
  }

  net::Graph drafts{{z}};
  for (const Head& head : heads) drafts.outputs.push_back(head.picture());
  const std::vector<FloatArray> found = net::evaluate(drafts, {inputs.data()}, inputs.rows());
  Value best;
  double least = most_missed * spread_of(pictures.bottomRows(held_out_pictures));
  for (size_t k = 0; k < heads.size(); ++k) {
    const FloatMatrix missed = pictures - as_rows(found[k]);
    if (!missed.allFinite()) continue;
    const double miss = spread_of(missed.bottomRows(held_out_pictures));
    if (miss >= least) continue;
    least = miss;
    best = drafts.outputs[k] + net::as_values(missed.cast<double>().colwise().mean());
  }
  return best ? onnx::export_graph({{z}, {net::reshape(best, picture->shape)}}, "z", {"mean"}) : "";
}

}  // namespace geodesica::latent
