#include "geodesica/geodesic/bulk/ranking.h"

#include "geodesica/core/indices.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/watchdog.h"

namespace geodesica {
namespace {

/// Under steering a path can go around what its chord weighs, so it may be the shorter. A candidate is taken to gain
/// up to this factor more than any that has been solved for the same point, on its steered or on its plain chord.
constexpr double unseen_gain = 1.15;
/// The share of the distances that lie under their estimate. Only those that nearly tie with the last neighbour are
/// missed, so the recall falls by far less.
constexpr double overestimated = 0.25;
/// So few open candidates are all solved: that costs little, and a small job has few paths to learn estimates from.
constexpr Index few_candidates = 1024;
/// A line that is longer than this many times its chord climbs a wall, and says no more of the way around it.
constexpr double longest_line = 2;
/// The chords that go to the metric together.
constexpr Index block_chords = Index{1} << 21;

double log_excess(double line, double chord) { return chord > 0 ? std::log(std::min(line / chord, longest_line)) : 0; }

}  // namespace

void Outcomes::set(const Link& link, const NearDistance& outcome) {
  NearDistance& known = known_[key(link.from, link.to)];
  const double line = std::fmax(known.line, outcome.line);
  known = outcome;
  known.line = line;
}

NearDistance Outcomes::of(Index i, Index j) const {
  const auto found = known_.find(key(i, j));
  return found != known_.end() ? found->second : NearDistance{};
}

Ranking::Ranking(const SolverContext& context, ConstMatrixView points, Index count, NeighborLists chords)
    : metric_(context.metric()),
      plain_(metric_.chords_are_bounds() ? metric_ : context.outputs().metric()),
      points_(points),
      count_(count),
      chords_(std::move(chords)),
      nearest_(points.rows()),
      unmeasured_(points.rows()),
      settled_(points.rows()),
      plain_chords_(points.rows()) {
  measure_plainly(index_range(0, points.rows()));
}

void Ranking::update(const Outcomes& outcomes) {
  if (!has_power_) learn_power(outcomes);
  std::vector<Index> open = index_range(0, points_.rows());
  std::erase_if(open, [&](Index i) { return settled_[i] != 0; });
  std::vector<char> is_whole(points_.rows());
  do {
    const Watchdog::Scope unwatched;
    parallel_for(std::ssize(open), [&](Index k) {
      const Index i = open[k];
      const auto is_solved = [&](Index j) { return outcomes.of(i, j).solved(); };
      is_whole[i] = rank(i, outcomes) ? 1 : 0;
      settled_[i] = is_whole[i] != 0 && unmeasured_[i].empty() && std::ranges::all_of(nearest_[i], is_solved) ? 1 : 0;
    });
    std::erase_if(open, [&](Index i) { return is_whole[i] != 0; });
  } while (!open.empty() && in_time([&] { widen(open); }));
}

bool Ranking::drop_estimates(const Outcomes& outcomes) {
  if (power_ == 0 || !metric_.chords_are_bounds()) return false;
  Index open = 0;
  for (Index i = 0; i < points_.rows() && open <= few_candidates; ++i) {
    const double last = outcomes.of(i, nearest_[i].back()).tethered;
    open += std::ranges::count_if(chords_[i], [&](const Candidate& other) {
      return other.distance < last && !outcomes.of(i, other.index).solved();
    });
  }
  if (open > few_candidates) return false;
  power_ = 0;
  has_power_ = true;
  std::ranges::fill(settled_, 0);
  return true;
}

void Ranking::learn_power(const Outcomes& outcomes) {
  std::vector<double> powers;
  for (const Index i : thin_out(index_range(0, points_.rows()), 2048)) {
    for (const auto& [chord, j] : chords_[i]) {
      const NearDistance known = outcomes.of(i, j);
      // A smaller excess is lost in the solver's error, and such a pair may be solved by its line alone.
      if (known.solved() && known.line > 1.04 * chord && known.tethered > 0 && chord > 0)
        powers.push_back(std::log(known.tethered / chord) / log_excess(known.line, chord));
    }
  }
  if (powers.empty()) return;
  has_power_ = true;
  power_ = std::clamp(quantile(Vector::Map(powers.data(), std::ssize(powers)), overestimated), 0.0, 1.0);
}

double Ranking::estimate_by_lines(Index i, std::span<const NearDistance> known, std::vector<Candidate>& list) {
  NearestList measured(count_);
  for (size_t k = 0; k < list.size(); ++k) {
    if (std::isnan(known[k].line)) continue;
    double& distance = list[k].distance;
    distance =
        known[k].solved() ? known[k].tethered : distance * std::exp(power_ * log_excess(known[k].line, distance));
    measured.offer(distance, list[k].index);
  }
  const std::vector<Candidate> best = measured.sorted();
  unmeasured_[i].clear();
  for (Index k = 0; k < std::ssize(list); ++k) {
    if (std::isnan(known[k].line) && (std::ssize(best) < count_ ? k < count_ : list[k] < best.back()))
      unmeasured_[i].push_back(list[k].index);
  }
  return 1;
}

double Ranking::estimate_under_steering(Index i, std::span<const NearDistance> known,
                                        std::vector<Candidate>& list) const {
  double share = 1;
  double stretch = HUGE_VAL;
  for (Index k = 0; k < std::ssize(list); ++k) {
    if (!known[k].solved()) continue;
    if (known[k].tethered < share * list[k].distance) share = known[k].tethered / list[k].distance;
    stretch = std::fmin(stretch, known[k].tethered / plain_chords_[i][k]);
  }
  for (Index k = 0; k < std::ssize(list); ++k) {
    list[k].distance = known[k].solved()
                           ? known[k].tethered
                           : std::fmin(share * list[k].distance, stretch * plain_chords_[i][k]) / unseen_gain;
  }
  return share / unseen_gain;
}

bool Ranking::rank(Index i, const Outcomes& outcomes) {
  std::vector<Candidate> list = chords_[i];
  std::vector<NearDistance> known;
  for (const Candidate& other : list) known.push_back(outcomes.of(i, other.index));
  const double share =
      metric_.chords_are_bounds() ? estimate_by_lines(i, known, list) : estimate_under_steering(i, known, list);
  std::ranges::partial_sort(list, list.begin() + count_, std::less());
  nearest_[i].clear();
  for (const Candidate& other : std::span(list).first(count_)) nearest_[i].push_back(other.index);
  // While nothing is known of the last candidate, it stands for all that the list lacks.
  return std::ssize(list) + 1 >= points_.rows() || (!known.back().solved() && std::isnan(known.back().line)) ||
         !(share * chords_[i].back().distance < list[count_ - 1].distance);
}

// Doubles each list, from the chords to all other points.
void Ranking::widen(std::span<const Index> some) {
  const size_t size = ceil_div(block_chords, points_.rows());
  for (size_t first = 0; first < some.size(); first += size) {
    const std::span block = some.subspan(first, std::min(size, some.size() - first));
    const Matrix chords = chords_between(metric_, points_(block, Eigen::all), points_);
    std::vector<std::vector<Candidate>> wider(block.size());
    parallel_for(std::ssize(block), [&](Index k) {
      NearestList shortest(2 * std::ssize(chords_[block[k]]));
      for (Index j = 0; j < points_.rows(); ++j) {
        if (j != block[k]) shortest.offer(chords(k, j), j);
      }
      wider[k] = shortest.sorted();
    });
    const Watchdog::Scope unwatched;  // A list and its plain chords change together.
    for (Index k = 0; const Index i : block) chords_[i] = std::move(wider[k++]);
    measure_plainly(block);
  }
}

void Ranking::measure_plainly(std::span<const Index> some) {
  if (metric_.chords_are_bounds()) return;
  std::vector<Link> links;
  for (const Index i : some) {
    for (const Candidate& other : chords_[i]) links.push_back({i, other.index});
  }
  const Vector chords = plain_.link_energies(points_, links).cwiseSqrt();
  for (Index taken = 0; const Index i : some) {
    plain_chords_[i] = chords.segment(taken, std::ssize(chords_[i]));
    taken += std::ssize(chords_[i]);
  }
}

}  // namespace geodesica
