#include "geodesica/stats/distances.h"

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/core/random.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/metric_manifold.h"
#include "geodesica/io/checkpoint.h"
#include "geodesica/io/numbers.h"

namespace geodesica {
namespace {

constexpr Index sampled_pairs = 100;

/// Nothing for a space without a tether, so that its jobs keep the names that they had in the first release.
std::string tether_mark(const Manifold& manifold) {
  const auto* learned = dynamic_cast<const MetricManifold*>(&manifold);
  return learned != nullptr && learned->tether() > 0 ? fmt::format(" {}", learned->tether()) : "";
}

/// Works through square blocks, in which the pairs share their ends.
class Blocks {
 public:
  Blocks(const Manifold& manifold, const Matrix& a, const Matrix& b, bool symmetric, const DistanceOptions& options)
      : manifold_(manifold),
        a_(a),
        b_(b),
        symmetric_(symmetric),
        options_(options),
        side_(manifold.dim() == 2 ? std::clamp<Index>(std::max(a.rows(), b.rows()) / 6, 48, 128) : 48) {}

  Distances run() {
    const Deadline limit(options_.solver.time_limit);
    const Index size = element_count(Shape{a_.rows(), b_.rows()});
    result_ = {{}, Vector::Zero(a_.rows()), std::vector(size, Status::converged)};
    const SolverOptions& solver = options_.solver;
    result_.job =
        io::digest(fmt::format("{} {} {} {} {} {}", io::digest(io::as_bytes(a_)), io::digest(io::as_bytes(b_)),
                               symmetric_, options_.fast, solver.tolerance, static_cast<int>(solver.start)) +
                   tether_mark(manifold_));
    const Matrix probes = spread_rows(a_, 16);
    result_.fingerprint = fingerprint(probes);
    result_.shard = options_.shard;
    result_.shards = options_.shards;
    if (manifold_.is_closed_form() && !options_.fast && options_.shards == 1 && use_formulas(limit))
      return std::move(result_);
    result_.values.setConstant(a_.rows(), b_.rows(), std::nan(""));

    std::vector<std::pair<Index, Index>> corners;
    for (Index row = 0, number = 0; row < a_.rows(); row += side_) {
      for (Index column = symmetric_ ? row : 0; column < b_.rows(); column += width()) {
        if (number++ % options_.shards == options_.shard) corners.emplace_back(row, column);
      }
    }
    Index next = 0;
    io::Checkpoint checkpoint(options_.checkpoint, fmt::format("{} {} {} {}", result_.job, result_.fingerprint,
                                                               options_.shard, options_.shards));
    checkpoint.track(std::span(result_.values.data(), size));
    checkpoint.track(std::span(result_.errors.data(), a_.rows()));
    checkpoint.track(result_.status);
    checkpoint.track(std::span(&next, 1));
    checkpoint.restore();
    const Index restored = next;
    bool cut = false;
    const Progress report = [&](Index /*done*/, Index /*total*/) {
      const auto tell = [&] {
        if (solver.progress) solver.progress(next, std::ssize(corners));
      };
      // Results that the time limit cuts short must not be taken over by a later run.
      cut ? tell() : checkpoint.guard(tell);
    };
    const Watchdog watchdog(limit.remaining(), report);
    while (next < std::ssize(corners)) {
      const Block block = solve(corners[next].first, corners[next].second);
      const bool is_late = std::ranges::count(block.found.status, Status::time_limit) > 0;
      if (is_late && !std::exchange(cut, true) && next > restored) checkpoint.save();
      record(block);
      report(++next, 0);
    }
    if (options_.fast) {
      result_.errors.setConstant(std::nan(""));
      in_time([&] { sample_errors(); });
    }
    return std::move(result_);
  }

 private:
  /// Some entries, by their rows and columns.
  struct Block {
    std::vector<Index> starts;
    std::vector<Index> ends;
    Scalars found;
  };

  /// All entries at once. False if the time ran out, or if an entry needs a status of its own.
  bool use_formulas(const Deadline& limit) {
    const Watchdog watchdog(limit.remaining(), options_.solver.progress);
    if (!in_time([&] { result_.values = manifold_.rough_distances(a_, b_); })) return false;
    // The limit on coordinates keeps flat distances finite.
    return manifold_.is_euclidean() || std::isfinite(result_.values.sum());
  }

  /// Rough distances cost a search for each row, however long it is.
  [[nodiscard]] Index width() const { return options_.fast ? 4096 : side_; }

  [[nodiscard]] Matrix directions(const Matrix& points) const {
    if (manifold_.dim() == manifold_.coordinates()) return Random(0).normals(points.rows(), points.cols());
    return manifold_.log(points, points.colwise().reverse()).values;
  }

  [[nodiscard]] double fingerprint(const Matrix& probes) const {
    const Watchdog::Scope unwatched;  // Shards that the time limit cut short must still merge.
    return manifold_.inner(probes, directions(probes), directions(probes))
        .unaryExpr([](double x) { return x > 0 ? std::log(x) : 0; })
        .sum();
  }

  void record(Index i, Index j, double value, double error, Status status) {
    result_.values(i, j) = value;
    result_.status[i * b_.rows() + j] = status;
    if (value > 0) result_.errors[i] = std::max(result_.errors[i], error / value);
  }

  void record(const Block& block) {
    const auto& [starts, ends, found] = block;
    for (Index k = 0; k < found.values.size(); ++k) {
      record(starts[k], ends[k], found.values[k], found.errors[k], found.status[k]);
      if (symmetric_) record(ends[k], starts[k], found.values[k], found.errors[k], found.status[k]);
    }
  }

  [[nodiscard]] Block solve(Index row, Index column) {
    const Index rows = std::min(side_, a_.rows() - row);
    const Index columns = std::min(width(), b_.rows() - column);
    std::vector<Index> starts;
    std::vector<Index> ends;
    for (Index i = row; i < row + rows; ++i) {
      for (Index j = symmetric_ ? std::max(i, column) : column; j < column + columns; ++j) {
        starts.push_back(i);
        ends.push_back(j);
      }
    }
    const Vector unknown = Vector::Constant(std::ssize(starts), std::nan(""));
    Scalars found{unknown, Vector::Zero(unknown.size()), std::vector(starts.size(), Status::time_limit)};
    if (options_.fast) {
      in_time([&] {
        const Matrix block = manifold_.rough_distances(a_.middleRows(row, rows), b_.middleRows(column, columns));
        for (Index k = 0; k < found.values.size(); ++k) {
          found.values[k] = block(starts[k] - row, ends[k] - column);
          found.status[k] = std::isfinite(found.values[k]) ? Status::rough : Status::not_finite;
        }
      });
    } else if (!std::exchange(late_, Watchdog::expired())) {
      found = manifold_.distance(a_(starts, Eigen::all), b_(ends, Eigen::all),
                                 {.tolerance = options_.solver.tolerance, .start = options_.solver.start});
    }
    return {std::move(starts), std::move(ends), std::move(found)};
  }

  void sample_errors() {
    Random random(0);
    std::vector<Index> starts;
    std::vector<Index> ends;
    for (Index tries = 0; tries < 20 * sampled_pairs * options_.shards && std::ssize(starts) < sampled_pairs; ++tries) {
      const Index i = random.below(a_.rows());
      const Index j = random.below(b_.rows());
      if (!(result_.values(i, j) > 0)) continue;
      starts.push_back(i);
      ends.push_back(j);
    }
    const Vector solved =
        manifold_.distance(a_(starts, Eigen::all), b_(ends, Eigen::all), {options_.solver.tolerance}).values;
    Watchdog::check();
    std::vector<double> shares;
    for (Index k = 0; k < solved.size(); ++k) {
      if (solved[k] > 0) shares.push_back(result_.values(starts[k], ends[k]) / solved[k] - 1);
    }
    result_.sampled_errors = Eigen::Map<Vector>(shares.data(), std::ssize(shares));
  }

  const Manifold& manifold_;
  const Matrix& a_;
  const Matrix& b_;
  bool symmetric_;
  const DistanceOptions& options_;
  Index side_;
  bool late_ = false;  ///< Whether a block has been begun past the time limit, for the last batch.
  Distances result_;
};

Distances checked(const Manifold& manifold, const Matrix& a, const Matrix& b, bool symmetric,
                  const DistanceOptions& options) {
  manifold.require(a, "the points");
  manifold.require(b, "the other points");
  validate(options.solver);
  if (options.shards < 1 || options.shards > 100'000 || options.shard < 0 || options.shard >= options.shards) {
    throw InputError("shard {} of {} does not exist; give one of up to 100000", options.shard, options.shards);
  }
  return Blocks(manifold, a, b, symmetric, options).run();
}

}  // namespace

bool Distances::is_cut_short() const { return std::ranges::count(status, Status::time_limit) > 0; }

Distances distances(const Manifold& manifold, const Matrix& points, const DistanceOptions& options) {
  return checked(manifold, points, points, true, options);
}

Distances distances(const Manifold& manifold, const Matrix& a, const Matrix& b, const DistanceOptions& options) {
  return checked(manifold, a, b, false, options);
}

}  // namespace geodesica
