#include "geodesica/models/fit.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/io/sparse_rows.h"
#include "geodesica/latent/spread.h"
#include "geodesica/models/columns.h"
#include "geodesica/models/depth.h"
#include "geodesica/models/observation.h"

namespace geodesica {

bool models::is_storable(const io::Dataset& rows) {
  constexpr size_t max_bytes = size_t{64} << 20;
  return rows.bytes().size() + (rows.pattern() != nullptr ? rows.pattern()->columns.size_bytes() : 0) <= max_bytes;
}

void models::validate(const io::Data& data, const FitOptions& options) {
  geodesica::validate(options.training);
  const std::string& name = model_names().at(static_cast<size_t>(options.model));
  if (options.dim < 1 || options.dim > 1024)
    throw InputError("the dimension is {}; choose from 1 to 1024", options.dim);
  if (options.hidden.size() > 16 ||
      std::ranges::any_of(options.hidden, [](Index width) { return width < 1 || width > 8192; })) {
    throw InputError("the hidden layers are out of range; give up to 16 widths from 1 to 8192");
  }
  if (!(options.beta >= 0 && options.beta <= 1e6)) throw InputError("beta is {}; choose from 0 to 1e6", options.beta);
  if (options.inducing < 2 || options.inducing > 1000)
    throw InputError("{} inducing points; choose from 2 to 1000", options.inducing);
  if (options.model != Model::vae && options.model != Model::autoencoder &&
      (options.likelihood != Likelihood::gaussian || !options.metric.keys().empty())) {
    throw InputError("a {} takes no likelihood and no metric; leave that out, or choose vae or ae", name);
  }
  if ((options.model == Model::ppca || options.model == Model::gplvm) &&
      (options.convolutional || !options.hidden.empty())) {
    throw InputError("a {} has no layers; leave them out, or choose vae, ae or wgan", name);
  }
  if (options.latent != Latent::flat && (options.model != Model::vae || options.dim > 32)) {
    throw InputError("a curved latent is for a vae of up to 32 dimensions; choose that, or a flat latent");
  }
  if (data.rows.rows() < 2) throw InputError("the data has one row; give a row for each of many points");
  if (!data.labels.empty() && std::ssize(data.labels) != data.rows.rows()) {
    throw InputError("{} labels, but {} rows; give one label for each", data.labels.size(), data.rows.rows());
  }
  if ((data.schema.takes_missing || data.schema.has_categories()) &&
      ((options.model != Model::vae && options.model != Model::autoencoder) || !options.metric.keys().empty() ||
       options.likelihood != Likelihood::gaussian || options.convolutional)) {
    throw InputError("categories and missing cells need a dense vae or ae; leave out the model, likelihood and metric");
  }
  if (options.standardize && (options.likelihood != Likelihood::gaussian || options.scale == Scaling::common))
    throw InputError("only Gaussian columns with their own scales can be standardized; leave one of them out");
  if ((options.size_factors || data.covariates.size() > 0) && (!models_counts(options) || options.convolutional))
    throw InputError(
        "size factors and covariates are for a dense model of counts; choose poisson or negative-binomial");
  if (data.covariates.size() > 0 && (data.covariates.rows() != data.rows.rows() || !data.covariates.allFinite()))
    throw InputError("the covariates do not fit the data; give a row of finite values for each of its rows");
  if (data.depths.size() > 0 && (data.depths.size() != data.rows.rows() || !data.depths.allFinite()))
    throw InputError("the depths do not fit the data; give a finite one for each of its rows");
  if (!data.schema.takes_missing) data.rows.require_finite();
}

namespace {

/// A decoder gives float32. Past this ratio of a column's mean to its spread, its rounding is over 1% of the spread.
constexpr double farthest_offset = 1e5;

void require_digits(const models::Task& task, const io::Schema& schema) {
  for (Index j = 0; j < task.size && task.shape.size() == 1; ++j) {
    const double mean = task.moments.mean[j];
    const double spread = std::sqrt(task.moments.variance[j]);
    if (spread == 0 || std::abs(mean) < farthest_offset * spread) continue;
    const bool is_named = !schema.names().empty() && !schema.has_categories();
    throw InputError("column {} varies by {:.3g} around {:.7g}, which float32 cannot tell apart; subtract that from it",
                     is_named ? "'" + schema.columns[j].name + "'" : std::to_string(j + 1), spread, mean);
  }
}

}  // namespace

const std::vector<std::string>& model_names() {
  static const std::vector<std::string> names{"vae", "ae", "wgan", "ppca", "gplvm"};
  return names;
}

Fit fit_space(const io::Data& data, const FitOptions& options) {
  models::validate(data, options);
  const models::Task task(data, options);
  if (task.moments.variance.sum() == 0) throw InputError("all rows are the same; give data that varies");
  models::require_likelihood(task);
  require_digits(task, data.schema);
  // A resolution that cannot be is refused before the training.
  static_cast<void>(
      latent::pooling_of({.likelihood = options.likelihood, .resolution = options.resolution}, task.shape));
  constexpr std::array trainers{models::train_autoencoder, models::train_autoencoder, models::train_wgan,
                                models::fit_ppca, models::train_gplvm};
  models::Generator generator = trainers.at(static_cast<size_t>(options.model))(task);

  SpaceParts& parts = generator.parts;
  if (options.likelihood == Likelihood::bernoulli) parts.white = models::bernoulli_white(task);
  parts.schema = data.schema;
  parts.depth = task.depth;
  parts.resolution = options.resolution;
  parts.tether = default_tether;
  if (task.is_standardized) parts.units = task.scales;
  Rows codes = Space(parts).encode(data.rows, options.encoding);
  parts.codes = std::move(codes.values);
  parts.labels = data.labels;
  parts.names = data.names;
  const io::Dataset rows =
      data.schema.takes_missing ? models::filled_in(data.rows, as_rows(Space(parts).decode(parts.codes))) : data.rows;
  if (generator.wants_std) latent::add_stds(parts, rows, options.training.seed);
  // Stored data has the units of the decoder.
  if (task.depth > 0) {
    models::attach_cells(parts, data);
  } else if (parts.white <= 1 && models::is_storable(rows)) {
    parts.data = rows;
  }
  const auto failed = [](Status status) { return status != Status::converged && status != Status::out_of_range; };
  Fit fit{Space(std::move(parts)), generator.training, std::sqrt(codes.errors.cwiseAbs2().mean()),
          std::ranges::count_if(codes.status, failed), models::notes_on_scales(task)};
  std::ranges::copy(fit.space.notes(), std::back_inserter(fit.notes));
  return fit;
}

}  // namespace geodesica
