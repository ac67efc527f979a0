#include "geodesica/net/train/supervision.h"

namespace geodesica::net {

Supervised supervise(const Supervision& supervision, Index rows, const TrainingOptions& options) {
  const Values parameters = parameters_of({supervision.objective.outputs[0]});
  Learner learner(supervision.objective, parameters, options.batch, supervision.adam);
  const auto filling = [&](std::span<const Index> chosen, const Random& random) {
    return [&supervision, chosen, random](Index row, std::span<float* const> inputs) {
      Random draws = random.fork(row);
      supervision.fill(chosen[row], draws, inputs);
    };
  };

  Supervised result;
  Lesson lesson{parameters, {learner.adam().state()}, supervision.identity};
  lesson.starts_fitted = supervision.starts_fitted;
  lesson.tops_up = supervision.tops_up;
  lesson.averages = true;
  lesson.learn = [&](const Batch& batch) {
    const double loss =
        learner.step(batch.number, batch.rate, std::ssize(batch.rows), filling(batch.rows, batch.random))[0];
    if (supervision.constrain) supervision.constrain();
    return loss;
  };
  lesson.assess = [&](std::span<const Index> held_out) {
    return learner.evaluate(std::ssize(held_out), filling(held_out, Random(options.seed))).tail(1)[0];
  };
  result.report = train(lesson, rows, options);
  if (std::isfinite(result.report.validation_loss))
    result.held_out = split_rows(rows, options, supervision.tops_up).second;
  return result;
}

}  // namespace geodesica::net
