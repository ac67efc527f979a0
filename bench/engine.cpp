// Usage: engine_bench SPACE PAIRS.npy. Prints what only the library can show, as one row of CSV.

#include <fmt/core.h>

#include "geodesica/core/deadline.h"
#include "geodesica/core/parallel.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/geodesica.h"
#include "geodesica/latent/backends/line_pass.h"
#include "geodesica/latent/embed.h"
#include "geodesica/latent/pull_back.h"
#include "geodesica/net/onnx/lower.h"

namespace bench {
double spin(int rounds);
}  // namespace bench

namespace {

using namespace geodesica;

/// Counts decoder rows. One without an adjoint pass counts half.
class Counted final : public Metric {
 public:
  explicit Counted(const Embedding& embedding) : metric_(embedding) {}

  [[nodiscard]] Index dim() const override { return metric_.dim(); }
  [[nodiscard]] bool has_draft() const override { return metric_.has_draft(); }
  void measure(std::span<Polyline* const> lines) const override {
    for (const Polyline* line : lines) {
      const Index known = line->free_ends || line->memo[0].empty() ? 0 : 2;
      rows += static_cast<double>(line->nodes.rows() - known) * (line->weights.size() > 0 ? 1 : 0.5);
    }
    metric_.measure(lines);
  }
  [[nodiscard]] Matrix tensors(ConstMatrixView points) const override {
    rows += static_cast<double>(points.size());
    return metric_.tensors(points);
  }
  [[nodiscard]] Vector link_energies(ConstMatrixView points, std::span<const Link> links) const override {
    rows += static_cast<double>(points.rows()) / 2;
    return metric_.link_energies(points, links);
  }

  mutable double rows = 0;

 private:
  PullBack metric_;
};

double seconds(const std::function<void()>& work) {
  const Deadline stopwatch(0);
  work();
  return -stopwatch.remaining();
}

/// The multiply-adds a second of forward and adjoint passes on all cores, as a share of the peak.
double share_of_peak(const Embedding& embedding, const Matrix& codes) {
  const LinePrograms programs(embedding);
  const PullBack metric(embedding);
  const auto count = static_cast<Index>(4e9 / programs.map->multiply_adds() / 18) + 2;
  std::vector<Polyline> lines(count, {spread_rows(codes, 18), Vector::Ones(17), true});
  Vector shares(9);
  for (double& share : shares) {
    std::vector<double> done(thread_count());
    const double spun =
        seconds([&] { parallel_for(thread_count(), [&](Index i) { done[i] = bench::spin(10'000'000); }); });
    const double peak = done[0] * thread_count() / spun;
    share = programs.map->multiply_adds() * static_cast<double>(18 * count) /
            seconds([&] { measure_all(metric, lines); }) / peak;
  }
  return median(shares);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const Space space = Space::load(argv[1]);
  const Matrix pairs = io::read_data(argv[2]).rows.read_exactly();
  const Matrix from = pairs.leftCols(space.dim());
  const Matrix to = pairs.rightCols(space.dim());
  const Embedding embedding = embed({onnx::lower(onnx::parse_model(space.parts().decoders[0]))}, space.parts(),
                                    {{}, element_count(space.output_shape()), space.parts().units});
  const auto counted = std::make_shared<Counted>(embedding);
  const MetricManifold manifold(counted, space.codes(), space.tether());
  static_cast<void>(manifold.paths(from, to));
  const double rows = counted->rows / static_cast<double>(pairs.rows());
  Vector alone(std::min<Index>(pairs.rows(), 5));
  for (Index i = 0; i < alone.size(); ++i)
    alone[i] = seconds([&] { static_cast<void>(manifold.paths(from.row(i), to.row(i))); });
  fmt::print("rows,alone,share_of_peak\n{},{},{}\n", rows, alone.mean(), share_of_peak(embedding, space.codes()));
}
