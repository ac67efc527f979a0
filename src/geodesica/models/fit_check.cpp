#include "geodesica/models/fit_check.h"

#include <fmt/format.h>

#include "geodesica/core/algebra.h"
#include "geodesica/core/indices.h"
#include "geodesica/models/depth.h"

namespace geodesica::models {
namespace {

/// Sound fits reach 0.9 or more, and those that have collapsed or memorized about 0.5 or less.
constexpr double least_explained = 0.75;
/// Principal components of counts also follow single huge counts, so a sound model of those may stay below that.
constexpr double least_explained_of_counts = 0.5;
/// Two seeds differ by less.
constexpr double clear_gain = 0.1;

/// On under 64 rows, most networks that pass the usual check still do worse on new rows than principal components. So
/// there a network has to beat those outright.
bool must_win(const Task& task) { return task.data.rows() < 64 && !models_counts(task.options); }

/// Flat rows in the units of the space's lengths. Counts are brought to one depth, and to about equal noise.
Matrix in_check_units(const Task& task, const Matrix& values) {
  if (models_counts(task.options)) return values * (task.moments.mean.array() + 0.1).rsqrt().matrix().asDiagonal();
  return task.is_standardized ? values * task.scales.cwiseInverse().asDiagonal() : values;
}

Matrix checked_rows(const Task& task, const std::vector<Index>& rows) {
  Matrix values = task.data.read_exactly(rows);
  if (task.depth > 0) values = Vector(task.size_factors(rows)).cwiseMax(0.1).cwiseInverse().asDiagonal() * values;
  return in_check_units(task, values);
}

}  // namespace

double explained_share(const Task& task, const std::vector<Index>& trained, const std::vector<Index>& held_out,
                       const FloatMatrix& rebuilt) {
  const Index count = std::min(task.options.dim, task.size);
  const Matrix some = checked_rows(task, thin_out(trained, std::clamp<Index>((Index{1} << 21) / task.size, 256, 4096)));
  const auto components =
      fitting::principal_components(io::Dataset::of(some.cast<float>()), count, task.options.training.seed, 4);
  const Matrix rows = checked_rows(task, held_out);
  const Matrix centered = rows.rowwise() - components.mean;
  const double total = centered.squaredNorm();
  const RowVector along = product(centered, components.axes.transpose()).colwise().squaredNorm();
  const double noise = count < task.size ? (total - along.sum()) / static_cast<double>(task.size - count) : 0;
  const double linear = (along.array() - noise).sum();
  const double own = total - (rows - in_check_units(task, rebuilt.cast<double>())).squaredNorm();
  if (must_win(task)) return own / along.sum();
  return linear > 0.1 * total ? own / linear : std::nan("");
}

Diagnostics mend(const io::Data& data, const Task& task, Generator& generator) {
  if (!(generator.explained < (must_win(task) ? 1 : least_explained))) return {};
  FitOptions options = task.options;
  const auto finding = [&] {
    return fmt::format("on held-out rows, the network explains {:.0f}% of what principal components do",
                       std::floor(100 * std::max(generator.explained, 0.0)));
  };
  const std::string found = finding();
  const bool is_usual = options.training.epochs == 0 && options.training.learning_rate == 0;
  if (is_usual && options.likelihood == Likelihood::gaussian && options.latent == Latent::flat && options.beta <= 1) {
    generator = fit_principal_components(task);
    return {{found + ", so those are the decoder"}};
  }
  Diagnostics notes;
  options.training.checkpoint.clear();
  for (bool gains = is_usual && task.depth > 0 && options.beta == usual_beta_for_cells;
       gains && options.beta > 1 && generator.explained < least_explained;) {
    options.beta /= 2;
    Generator other = train_autoencoder(Task(data, options));
    gains = other.explained > generator.explained + clear_gain || generator.explained < least_explained_of_counts;
    if (!gains) break;
    generator = std::move(other);
    notes = {{fmt::format("{}, so it was trained again with a beta of {}", found, options.beta), Severity::info}};
  }
  if (models_counts(options) && generator.explained >= least_explained_of_counts) return notes;
  return {{fmt::format("{}; change its {} or its {}", finding(), option("epochs"), option("beta")), Severity::warning}};
}

}  // namespace geodesica::models
