// The names of docs/cpp.md, as a user of the first release calls them.

#include <geodesica/geodesica.h>

#include <cmath>
#include <fstream>

#include "tests/releases/scratch_folder.h"

namespace {

using namespace geodesica;
using FirstRelease = InScratchFolder;

/// 36 points from −0.5 to 0.5, row after row.
Matrix grid() {
  Matrix points(36, 2);
  for (int i = 0; i < 6; ++i) {
    for (int j = 0; j < 6; ++j) points.row(6 * i + j) << 0.2 * i - 0.5, 0.2 * j - 0.5;
  }
  return points;
}

/// The grid as pictures of 8 × 8 pixels, in three classes.
io::Data pictures() {
  const Matrix points = grid();
  Array pixels{.shape = {36, 8, 8}};
  std::ofstream labels("labels.csv");
  for (int i = 0; i < 36; ++i) {
    for (int k = 0; k < 64; ++k) pixels.values.push_back(points(i, 0) * std::sin(k) + points(i, 1) * std::cos(k));
    labels << i / 12 << '\n';
  }
  labels.close();
  io::write_array("images.npy", pixels);
  return io::read_data("images.npy", {.labels = "labels.csv"});
}

Matrix point(double x, double y) { return Matrix{{x, y}}; }

/// The hyperbolic half-plane, M = I / y². A segment's energy takes the metric at its middle.
class HalfPlane : public Metric {
 public:
  Index dim() const override { return 2; }

  void measure(std::span<Polyline* const> lines) const override {
    for (Polyline* line : lines) {
      line->energies.resize(line->segments());
      if (line->weights.size() > 0) line->gradient.setZero(line->nodes.rows(), 2);
      for (Index i = 0; i < line->segments(); ++i) {
        const RowVector step = line->nodes.row(i + 1) - line->nodes.row(i);
        const double y = height(line->nodes(i, 1) + step[1] / 2), energy = step.squaredNorm() / (y * y);
        line->record(i, energy);
        if (line->weights.size() == 0) continue;
        for (const int end : {0, 1}) {
          line->gradient.row(i + end) += line->weights[i] * (end ? 2 : -2) / (y * y) * step;
          line->gradient(i + end, 1) -= line->weights[i] * energy / y;
        }
      }
    }
  }

  Matrix tensors(ConstMatrixView points) const override { return at(points); }

  static Matrix at(ConstMatrixView points) {
    Matrix result = Matrix::Zero(points.rows(), 4);
    for (Index i = 0; i < points.rows(); ++i) result(i, 0) = result(i, 3) = std::pow(height(points(i, 1)), -2);
    return result;
  }

 private:
  static double height(double y) { return y > 0 ? y : std::nan(""); }
};

/// The decoder z ↦ 2·z, outside the library.
ExternalDecoder doubling(const ExternalPlan& /*plan*/) {
  const auto kept = std::make_shared<std::pair<Matrix, IndexMatrix>>();
  const auto forward = [kept](const Matrix& points, IndexMatrix links, bool keeps) {
    if (links.rows() == 0) {
      links.resize(points.rows() - 1, 2);
      for (Index i = 0; i < links.rows(); ++i) links.row(i) << i, i + 1;
    }
    ExternalDecoder::Pass pass{.steps = Vector(links.rows()), .features = FloatMatrix(points.rows(), 0)};
    for (Index i = 0; i < links.rows(); ++i) {
      pass.steps[i] = 4 * (points.row(links(i, 1)) - points.row(links(i, 0))).squaredNorm();
    }
    if (keeps) *kept = {points, std::move(links)};
    return pass;
  };
  const auto backward = [kept](const Vector& weights, const FloatMatrix& /*cotangents*/) {
    const auto& [points, links] = *kept;
    Matrix gradient = Matrix::Zero(points.rows(), 2);
    for (Index i = 0; i < links.rows(); ++i) {
      const RowVector pull = 8 * weights[i] * (points.row(links(i, 1)) - points.row(links(i, 0)));
      gradient.row(links(i, 1)) += pull;
      gradient.row(links(i, 0)) -= pull;
    }
    return gradient;
  };
  return {.forward = forward, .backward = backward};
}

void expect_length(const Path& path, double length) {
  EXPECT_EQ(to_string(path.status), "converged");
  EXPECT_NEAR(path.length, length, 0.01 * length);
  EXPECT_LE(path.error, 0.01 * path.length);
}

TEST_F(FirstRelease, OwnMetrics) {
  const MetricManifold derived(std::make_shared<HalfPlane>());
  const MetricManifold field(std::make_shared<TensorField>(2, HalfPlane::at));
  const Matrix a = point(-1, 1), b = point(1, 1);
  for (const Manifold* manifold : {&derived, &field}) {
    expect_length(manifold->paths(a, b, {.tolerance = 0.005, .time_limit = 600})[0], std::acosh(3));
    EXPECT_EQ(manifold->tensors(a)(0, 0), 1);
    EXPECT_NEAR(manifold->log_volume(point(0, 2))[0], -std::log(4), 1e-6);
    EXPECT_NEAR(manifold->curvature(a).values[0], -1, 0.02);
    EXPECT_LT((manifold->exp(a, manifold->log(a, b).values).values - b).norm(), 0.05);
    EXPECT_NEAR(manifold->transport(a, b, point(0, 1)).values.norm(), 1, 0.02);
  }

  const ExternalShape shape{.dim = 2, .output = {2}, .has_std = false, .scale = RowVector::Ones(2)};
  const MetricManifold external(external_metric(shape, {}, doubling), grid());
  expect_length(external.paths(point(0, 0), point(0.3, 0.4))[0], 1);
}

TEST_F(FirstRelease, Spaces) {
  const io::Data data = pictures();
  fit_space(data, {.dim = 2, .hidden = {8}, .training = {.epochs = 1}}).space.save("space");
  const Space space = Space::load("space");
  const AmbientMetric metric = space.fit_metric(with_wishes({}, {.avoid = {"2"}}));
  EXPECT_GT(space.manifold(metric)->paths(space.codes().row(0), space.codes().row(15))[0].length, 0);

  EXPECT_EQ(space.parts().labels.size(), 36U);
  EXPECT_EQ(space.encode(data.rows).values.rows(), 36);
  EXPECT_EQ(space.decode(space.sample_prior(3)).shape, (Shape{3, 8, 8}));
  EXPECT_EQ(strip_png(space, grid(), 6).substr(1, 3), "PNG");
  const ReportOptions options{.title = "Mine", .layers = std::vector<std::string>{"traversals"}};
  EXPECT_NE(Report::of_space(space, metric, options).html().find("Mine"), std::string::npos);
  EXPECT_NE(Explorer(space, {}, options).html().find("Mine"), std::string::npos);

  const Classifier classifier = Classifier::fit(data, {.blocks = 2, .hidden = 8, .training = {.epochs = 1}}).first;
  EXPECT_EQ(classifier.predict(data.rows).log_posteriors.cols(), 3);
  classifier.save("classifier");
  EXPECT_EQ(space.classify("classifier/classifier.onnx", grid()).cols(), 3);
  EXPECT_EQ(Similarity::fit(data, {.dim = 4, .training = {.epochs = 1}}).first.encode(data.rows).cols(), 4);
  EXPECT_EQ(disentangle(data, {.blocks = 2, .hidden = 8, .training = {.epochs = 1}}).space.dim(), 64);
}

TEST_F(FirstRelease, Failures) {
  const Space space = Space::of_points(grid());
  EXPECT_THROW((void)Space::load("missing"), InputError);
  struct Cancelled {};
  const SolverOptions options{.progress = [](Index, Index) { throw Cancelled(); }};
  EXPECT_THROW((void)space.manifold()->paths(point(0, 0), point(1, 1), options), Cancelled);
}

TEST_F(FirstRelease, Statistics) {
  const Matrix codes = grid(), points = codes.topRows(12);
  const auto manifold = Space::of_points(codes).manifold();
  const Manifold& plane = *manifold;
  expect_length(paths_via(plane, point(0, 0), point(0.3, 0), point(0.3, 0.4))[0], 0.7);

  EXPECT_NEAR(distances(plane, points, DistanceOptions{.fast = true}).values(0, 5), 1, 0.1);
  for (const int shard : {0, 1}) {
    distances(plane, points, DistanceOptions{.shard = shard, .shards = 2}).save(std::to_string(shard));
  }
  EXPECT_NEAR(merge_shards({"0", "1"}).values(0, 5), 1, 0.01);
  EXPECT_NEAR(plane.neighbors(points, 2).distances(0, 0), 0.2, 0.002);
  EXPECT_NEAR(frechet_mean(plane, points, {.solver = {.tolerance = 0.01}}).point[0], -0.4, 0.01);
  EXPECT_EQ(principal_geodesics(plane, points, 1).directions.rows(), 1);
  EXPECT_EQ(kmeans(plane, points, 2, {.seed = 1}).centers.rows(), 2);
  EXPECT_EQ(kmedoids(plane, points, 2).centers.rows(), 2);
  EXPECT_EQ(fit_lands(plane, points, 1, {.solver = {.tolerance = 0.1, .time_limit = 0.2}}).size(), 1U);
  EXPECT_EQ(fit_gaussians(plane, points, 1).size(), 1U);
  EXPECT_NEAR(kernel_density(plane, point(0, 0), point(0.5, 0), 0.5).values[0], std::exp(-0.5), 0.01);
  EXPECT_EQ(sample_by_metric(plane, codes, 20, {.log_scale = 0}).points.rows(), 20);
  EXPECT_EQ(precision_recall(codes, codes).precision, 1);

  const Concepts concepts = fit_concepts(plane, codes, pictures().labels);
  EXPECT_EQ(concept_activity(plane, concepts, points).cols(), 3);
  EXPECT_NEAR(move_along(plane, concepts, "2", point(0, 0), Vector::Ones(1)).values(0, 0), 0.6, 0.02);
}

TEST_F(FirstRelease, Hierarchies) {
  Hierarchy links;
  for (int i = 2; i < 32; ++i) links.link(std::to_string(i), std::to_string(i / 2));
  EXPECT_GT(split_closure(links).held_out.size(), 0);
  const HierarchyModel model = fit_hierarchy(links, {.dim = 5, .epochs = 20}).model;
  EXPECT_GE(model.score().mean_rank, 1);
  EXPECT_EQ(model.nearest(model.node("16"), 3).size(), 3U);
  EXPECT_GT(model.is_a(model.node("16"), model.node("1")), model.is_a(model.node("1"), model.node("16")));
  model.export_text("vectors.txt");
}

TEST_F(FirstRelease, Flows) {
  const Matrix x = grid();
  io::write_array("data.npy", x);
  const io::Dataset rows = io::read_data("data.npy").rows;
  const Flow flow = fit_flow(rows, {}, {.blocks = 2, .hidden = 8, .training = {.epochs = 1}}).flow;
  EXPECT_EQ(flow.sample(5).values.rows(), 5);
  EXPECT_EQ(flow.log_prob(x).values.size(), 36);
  EXPECT_LT((flow.decode(flow.encode(x)).values - x).norm(), 0.01);
  EXPECT_EQ(calibrate(flow, x).ranks.rows(), 36);
  EXPECT_EQ(rejection_abc(x, x, RowVector::Zero(2), 4).points.rows(), 4);

  flow.export_decoder("decoder.onnx");
  const Space space = Space::complete({.decoders = {import_decoder("decoder.onnx")}, .data = rows}, false);
  EXPECT_EQ(space.codes().rows(), 36);
}

}  // namespace
