#include "geodesica/net/train/training.h"

#include <algorithm>
#include <cmath>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/progress.h"
#include "geodesica/io/checkpoint.h"
#include "geodesica/io/numbers.h"
#include "geodesica/net/train/adam.h"

namespace geodesica {

void validate(const TrainingOptions& options) {
  if (options.epochs < 0 || options.epochs > 1'000'000)
    throw InputError("the epochs are {}; choose from 1 to 1000000", options.epochs);
  if (options.batch < 0 || options.batch > 16384)
    throw InputError("the batch is {}; choose from 1 to 16384", options.batch);
  if (!(options.learning_rate >= 0 && options.learning_rate <= 1))
    throw InputError("the learning rate is {}; choose one above 0 and up to 1", options.learning_rate);
  if (!(options.validation >= 0 && options.validation <= 0.5))
    throw InputError("the validation share is {}; choose from 0 to 0.5", options.validation);
}

namespace net {
namespace {

constexpr Index assessments = 24;
/// Training stops after this many assessments without a gain.
constexpr Index patience = 8;
/// Fewer held-out rows would choose weights by chance.
constexpr Index least_held_out = 32;
/// Rows that were learned by heart leave about twice the error on new ones, which so few can show.
constexpr Index enough_to_check = 8;

/// What the best of many assessments gains over a right fit by chance, summed over the held-out rows.
constexpr double chance_gain = 4;

std::vector<float> weights_of(const Values& parameters) {
  std::vector<float> all;
  for (const Value& value : parameters) all.insert(all.end(), value->fixed(), value->fixed() + value->size);
  return all;
}

class Run {
 public:
  Run(const Lesson& lesson, Index rows, const TrainingOptions& options)
      : lesson_(lesson),
        options_(options),
        random_(options.seed),
        best_(weights_of(lesson.parameters)),
        checkpoint_(options.checkpoint, fmt::format("{} {} {} {} {} {} {} {}", lesson.identity, rows, options.epochs,
                                                    options.batch, options.learning_rate, options.validation,
                                                    options.seed, io::digest(io::as_bytes(best_)))) {
    std::tie(rows_, held_out_) = split_rows(
        rows, lesson.assess ? options : TrainingOptions{.validation = 0, .seed = options.seed}, lesson.tops_up);
    batches_ = ceil_div(std::ssize(rows_), options.batch);
    steps_ = batches_ * options.epochs;
    for (const Value& value : lesson.parameters) checkpoint_.track(value->parameter->values);
    for (const std::span<float> state : lesson.optimizer_state) checkpoint_.track(state);
    checkpoint_.track(best_);
    if (lesson.averages) average_ = best_;
    checkpoint_.track(average_);
    checkpoint_.track(std::span(&place_, 1));
  }

  TrainingReport run() {
    if (checkpoint_.restore()) mark_changed();
    const Index resumed_at = place_.step;
    if (resumed_at == 0 && lesson_.starts_fitted && !held_out_.empty()) {
      place_.best_loss = lesson_.assess(held_out_) - chance_gain / static_cast<double>(held_out_.size());
    }
    while (place_.step < steps_ && place_.misses < patience) {
      learn();
      update_average();
      assess();
      checkpoint_.guard([&] {
        if (options_.progress) options_.progress(place_.step, steps_, place_.loss);
      });
    }
    if (std::isfinite(place_.best_loss)) set_weights(best_);
    return {place_.step, steps_,
            resumed_at,  static_cast<double>(place_.step) / static_cast<double>(batches_),
            place_.loss, std::isfinite(place_.best_loss) ? place_.best_loss : std::nan("")};
  }

 private:
  [[nodiscard]] double done() const { return static_cast<double>(place_.step) / static_cast<double>(steps_); }

  void mark_changed() const {
    for (const Value& value : lesson_.parameters) ++value->parameter->version;
  }

  void set_weights(const std::vector<float>& all) const {
    for (const float* next = all.data(); const Value& value : lesson_.parameters) {
      std::copy_n(std::exchange(next, next + value->size), value->size, value->parameter->values.begin());
    }
    mark_changed();
  }

  /// Over about the steps between two assessments.
  void update_average() {
    constexpr Index period = 4;
    if (!lesson_.averages || (place_.step % period != 0 && place_.step < steps_)) return;
    const float share = std::min(1.0F, static_cast<float>(period * assessments) / static_cast<float>(steps_));
    for (float* next = average_.data(); const Value& value : lesson_.parameters) {
      Eigen::Map<Eigen::ArrayXf> average(std::exchange(next, next + value->size), value->size);
      average += share * (Eigen::Map<const Eigen::ArrayXf>(value->fixed(), value->size) - average);
    }
  }

  void learn() {
    const Index batch = place_.step % batches_;
    if (batch == 0 || order_.empty()) order_ = random_.fork(1).fork(place_.step / batches_).shuffled(rows_);
    // Batches of equal size, since a small last one would take a noisy step.
    const Index first = batch * std::ssize(order_) / batches_;
    const auto rows = std::span(order_).subspan(first, (batch + 1) * std::ssize(order_) / batches_ - first);
    const double loss = lesson_.learn(
        {rows, place_.step, done(), options_.learning_rate * rate_schedule(done()), random_.fork(2).fork(place_.step)});
    if (!std::isfinite(loss)) {
      throw InputError("the loss is not finite at step {}; give a learning rate below {}", place_.step,
                       options_.learning_rate);
    }
    place_.loss += (loss - place_.loss) / static_cast<double>(std::min<Index>(++place_.step, 32));
  }

  void assess() {
    if (held_out_.empty()) return;
    // A short run assesses no more than a quarter as many rows as it learns from.
    const Index count =
        std::clamp<Index>(options_.epochs * std::ssize(rows_) / (4 * std::ssize(held_out_)), 1, assessments);
    if (place_.step * count / steps_ == (place_.step - 1) * count / steps_) return;
    const std::vector<float> present = weights_of(lesson_.parameters);
    if (lesson_.averages) set_weights(average_);
    const double loss = lesson_.assess(held_out_);
    if (lesson_.averages) set_weights(present);
    place_.misses += done() < lesson_.warm_up ? 0 : 1;
    // Few rows would choose by chance, so there the later weights win unless they are clearly worse.
    const double slack = lesson_.tops_up && std::ssize(held_out_) <= least_held_out
                             ? chance_gain / static_cast<double>(held_out_.size())
                             : 0;
    if (!(loss < place_.best_loss + slack)) return;
    place_.best_loss = std::min(loss, place_.best_loss);
    place_.misses = 0;
    std::ranges::copy(lesson_.averages ? average_ : present, best_.begin());
  }

  struct Place {
    Index step = 0;
    Index misses = 0;
    double loss = 0;
    double best_loss = HUGE_VAL;
  };

  const Lesson& lesson_;
  const TrainingOptions& options_;
  Random random_;
  std::vector<float> best_;
  std::vector<float> average_;
  io::Checkpoint checkpoint_;
  std::vector<Index> rows_;
  std::vector<Index> held_out_;
  std::vector<Index> order_;
  Index batches_;
  Index steps_;
  Place place_;
};

}  // namespace

TrainingOptions with_defaults(TrainingOptions options, Index rows, Index batch, double rate, Index least_steps) {
  options.batch = std::min(options.batch > 0 ? options.batch : batch, rows);
  if (options.learning_rate == 0) options.learning_rate = rate;
  const Index batches = ceil_div(rows, options.batch);
  if (options.epochs == 0) options.epochs = ceil_div(std::clamp(10 * batches, least_steps, 2 * least_steps), batches);
  return options;
}

std::pair<std::vector<Index>, std::vector<Index>> split_rows(Index rows, const TrainingOptions& options, bool tops_up) {
  const std::vector<Index> all = Random(options.seed).fork(0).shuffled(index_range(0, rows));
  const Index count = std::min<Index>(std::lround(options.validation * static_cast<double>(rows)), 4096);
  const Index few =
      tops_up && options.validation > 0 ? std::clamp(rows / 8, std::min(rows / 4, enough_to_check), least_held_out) : 0;
  const auto cut = all.end() - (count >= least_held_out ? count : few);
  return {{all.begin(), cut}, {cut, all.end()}};
}

TrainingReport train(const Lesson& lesson, Index rows, const TrainingOptions& options) {
  return Run(lesson, rows, options).run();
}

}  // namespace net
}  // namespace geodesica
