#include "geodesica/models/depth.h"

#include "geodesica/core/quantile.h"
#include "geodesica/models/generator.h"

namespace geodesica::models {
namespace {

/// From here on, a binomial draw is near enough to a normal one.
constexpr float many_counts = 16;
/// The depths within one data set span about a factor of 5.
constexpr double least_share = 0.2;

}  // namespace

Vector depths_of(const io::Data& data) {
  if (data.depths.size() > 0) return data.depths;
  Vector depths = Vector::Zero(data.rows.rows());
  io::visit_entries(data.rows, [&](Index row, Index /*column*/, double count) { depths[row] += count; });
  return depths;
}

double median_depth(const Vector& depths) {
  std::vector<double> positive(depths.begin(), depths.end());
  std::erase_if(positive, [](double depth) { return !(depth > 0); });
  return positive.empty() ? 1 : median(Eigen::Map<const Vector>(positive.data(), std::ssize(positive)));
}

io::Dataset at_one_depth(const io::Dataset& counts, const Vector& size_factors) {
  const auto visit = [&](const io::EntrySink& take) {
    io::visit_entries(counts, [&](Index row, Index column, double count) {
      if (size_factors[row] > 0) take(row, column, count / size_factors[row]);
    });
  };
  return io::gather_sparse({counts.rows(), counts.row_size()}, visit, false).rows;
}

bool has_fractions(const io::Dataset& counts) {
  bool found = false;
  io::visit_entries(counts, [&](Index /*row*/, Index /*column*/, double count) { found |= count > std::floor(count); });
  return found;
}

void attach_cells(SpaceParts& parts, const io::Data& cells) {
  std::tie(parts.names, parts.labels, parts.schema) = std::tie(cells.names, cells.labels, cells.schema);
  parts.fractional = has_fractions(cells.rows);
}

void thin(std::span<const float> counts, Random& random, float* out) {
  const double share = std::lerp(least_share, 1.0, random.uniform());
  for (const float count : counts) {
    double kept = 0;
    if (count >= many_counts) {
      kept = std::clamp<double>(count * share + random.normal() * std::sqrt(count * share * (1 - share)), 0, count);
    } else {
      for (int unit = 0; static_cast<float>(unit) < count; ++unit)
        kept += random.uniform() < share ? std::min(count - static_cast<float>(unit), 1.0F) : 0;
    }
    *out++ = static_cast<float>(kept);
  }
}

io::CellOptions::Values values_for(const FitOptions& options, bool chose_likelihood) {
  using enum io::CellOptions::Values;
  if (!chose_likelihood && (options.model == Model::vae || options.model == Model::autoencoder)) return told;
  return models_counts(options) ? as_counts : any;
}

void settle_for_cells(FitOptions& options, const Chosen& chosen, const io::Data& cells) {
  if (!chosen.likelihood && cells.holds_counts) options.likelihood = Likelihood::negative_binomial;
  if (models_counts(options) && !chosen.beta && options.model == Model::vae) options.beta = usual_beta_for_cells;
  const bool wants_network = chosen.model || chosen.beta || !options.hidden.empty() || options.convolutional ||
                             options.latent != Latent::flat || !options.metric.keys().empty();
  if (options.likelihood != Likelihood::gaussian || wants_network) return;
  options.model = Model::ppca;
  options.dim = std::min({options.dim, cells.rows.row_size(), std::max<Index>(cells.rows.rows() - 1, 1)});
}

io::CellOptions reading_for(const Space& space) {
  using enum io::CellOptions::Values;
  const SpaceParts& parts = space.parts();
  const bool has_counts = models_counts({.likelihood = parts.likelihood});
  return {.values = !has_counts ? any : parts.fractional ? as_counts : counts, .expected = parts.source};
}

}  // namespace geodesica::models
