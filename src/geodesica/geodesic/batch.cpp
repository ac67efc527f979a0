#include "geodesica/geodesic/batch.h"

#include <algorithm>

#include "geodesica/core/indices.h"
#include "geodesica/geodesic/table_path.h"

namespace geodesica {
namespace {

/// A pair on the true metric costs about as much as this many cells of a table.
constexpr Index cells_a_pair = 220;
/// Tables come with a narrower estimate than a survey's, so they must meet this share of the tolerance.
constexpr double table_share = 0.7;
constexpr Index chunk_pairs = 16384;
/// A point's whole tree pays once it ends this many pairs.
constexpr Index shared_ends = 8;

bool pays(Index pairs, int level) {
  return pairs * cells_a_pair >= Atlas::table_side(level) * Atlas::table_side(level);
}

/// The roadmap's trees for the points that many pairs share.
class SharedTrees {
 public:
  SharedTrees(const Roadmap& roadmap, ConstMatrixView from, ConstMatrixView to, std::span<const Index> pairs) {
    std::vector<Key> ends;
    for (const Index i : pairs) ends.insert(ends.end(), {key(from.row(i)), key(to.row(i))});
    std::ranges::sort(ends);
    for (Index i = 0; i + shared_ends <= std::ssize(ends) && keys_.size() < 512; ++i) {
      if (ends[i] == ends[i + shared_ends - 1] && (keys_.empty() || keys_.back() != ends[i])) keys_.push_back(ends[i]);
    }
    trees_.resize(keys_.size());
    parallel_for(std::ssize(keys_),
                 [&](Index i) { trees_[i] = roadmap.tree(RowVector{{keys_[i].first, keys_[i].second}}); });
  }

  [[nodiscard]] const Roadmap::Tree* find(ConstRowView point) const {
    const auto found = std::ranges::lower_bound(keys_, key(point));
    return found != keys_.end() && *found == key(point) ? &trees_[found - keys_.begin()] : nullptr;
  }

 private:
  using Key = std::pair<double, double>;
  static Key key(ConstRowView point) { return {point[0], point[1]}; }

  std::vector<Key> keys_;
  std::vector<Roadmap::Tree> trees_;
};

/// Solves pairs on one level, and leaves those that a finer table may yet serve.
void solve_on_tables(const Job& job, int level, ConstMatrixView from, ConstMatrixView to, std::vector<Index>& pairs,
                     std::vector<Path>& paths, Index& done) {
  const MetricTable& coarse = job.atlas.table(level - 1);
  const MetricTable& fine = job.atlas.table(level);
  const Roadmap& roadmap = *job.atlas.roadmap();
  for (Index first = 0; first < std::ssize(pairs) && !job.deadline.passed(); first += chunk_pairs) {
    const auto chunk = std::span(pairs).subspan(first, std::min(chunk_pairs, std::ssize(pairs) - first));
    const SharedTrees trees(roadmap, from, to, chunk);
    parallel_for(std::ssize(chunk), [&](Index k) {
      const Index i = chunk[k];
      const bool reversed = std::ranges::lexicographical_compare(to.row(i), from.row(i));
      const auto a = (reversed ? to : from).row(i);
      const auto b = (reversed ? from : to).row(i);
      Path best{.length = HUGE_VAL, .status = Status::not_finite};
      for (const Route& route :
           roadmap.routes(a, b, Atlas::grid_routes, Atlas::route_slack, trees.find(a), trees.find(b))) {
        if (route.lengths.sum() > Atlas::route_margin * best.length || job.deadline.passed()) break;
        Path path = table_path(fine, coarse, route, table_share * job.options.tolerance);
        if (path.status == Status::not_finite) return;
        if (path.length < best.length) best = std::move(path);
      }
      if (best.status == Status::converged) paths[i] = reversed ? reverse(std::move(best)) : std::move(best);
    });
    done += std::ranges::count_if(chunk, [&](Index i) { return paths[i].points.size() > 0; });
    if (job.options.progress) job.options.progress(done, from.rows());
  }
  std::erase_if(pairs, [&](Index i) { return paths[i].points.size() > 0; });
}

}  // namespace

bool uses_tables(const Job& job, Index pairs) {
  return job.atlas.has_tables() && job.options.start != Start::straight && job.options.tolerance >= 0.003 &&
         pays(pairs * job.repeats, 2);
}

std::vector<Path> connect_all(const Job& job, ConstMatrixView from, ConstMatrixView to) {
  std::vector<Path> paths(from.rows());
  std::vector<Index> rest = index_range(0, from.rows());
  Index done = 0;
  if (uses_tables(job, from.rows()) && !job.deadline.passed()) {
    std::vector<Index> covered = rest;
    std::erase_if(covered, [&](Index i) {
      return !job.atlas.covers(from.row(i)) || !job.atlas.covers(to.row(i)) || from.row(i) == to.row(i);
    });
    for (int level = 2; level < Atlas::table_levels && pays(std::ssize(covered) * job.repeats, level); ++level)
      solve_on_tables(job, level, from, to, covered, paths, done);
    std::erase_if(rest, [&](Index i) { return paths[i].points.size() > 0; });
  }

  const Progress progress = [&](Index solved, Index /*total*/) {
    if (job.options.progress) job.options.progress(done + solved, from.rows());
  };
  std::vector<Path> solved = Lockstep(job.atlas.metric(), progress).solve(std::ssize(rest), [&](Probe& probe, Index k) {
    return connect(probe, job, from.row(rest[k]), to.row(rest[k]));
  });
  for (size_t k = 0; k < rest.size(); ++k) paths[rest[k]] = std::move(solved[k]);
  return paths;
}

}  // namespace geodesica
