#include "geodesica/models/fit.h"

#include <algorithm>

#include "geodesica/core/error.h"
#include "geodesica/core/points.h"
#include "geodesica/io/centering.h"
#include "geodesica/latent/data_summary.h"
#include "geodesica/latent/decoder.h"
#include "geodesica/latent/space_access.h"
#include "geodesica/latent/spread.h"
#include "geodesica/models/columns.h"
#include "geodesica/models/depth.h"
#include "geodesica/models/fit_check.h"
#include "geodesica/models/observation.h"

namespace geodesica {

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
  if (options.standardize == true && (options.likelihood != Likelihood::gaussian || options.scale == Scaling::common))
    throw InputError("only Gaussian columns with their own scales can be standardized; leave one of them out");
  if (options.size_factors && (!models_counts(options) || options.convolutional))
    throw InputError("size factors are for a dense model of counts; choose poisson or negative-binomial");
  if (data.covariates.size() > 0 &&
      (options.convolutional || options.model == Model::wgan || options.model == Model::gplvm))
    throw InputError("covariates are for a dense vae or ae, or for ppca; choose one of those");
  if (data.covariates.size() > 0 && (data.covariates.rows() != data.rows.rows() || !data.covariates.allFinite()))
    throw InputError("the covariates do not fit the data; give a row of finite values for each of its rows");
  if (data.depths.size() > 0 && (data.depths.size() != data.rows.rows() || !data.depths.allFinite()))
    throw InputError("the depths do not fit the data; give a finite one for each of its rows");
  if (!data.schema.takes_missing) data.rows.require_finite();
}

namespace {

/// In the units of the decoder. `whole` is the centred data with a guess for each missing value.
io::Dataset kept_rows(const SpaceParts& parts, const io::Data& given, const io::Dataset& whole) {
  if (parts.depth > 0) return models::at_one_depth(given.rows, models::depths_of(given) / parts.depth);
  if (parts.white <= 1 && !parts.schema.takes_missing) return given.rows;
  const FloatMatrix values = whole.read(0, whole.rows());
  if (parts.schema.origin.size() == 0) return io::Dataset::of(values / std::max(parts.white, 1.0));
  return io::Dataset::of_doubles(to_array(parts.schema.restored(values)));
}

}  // namespace

const std::vector<std::string>& model_names() {
  static const std::vector<std::string> names{"vae", "ae", "wgan", "ppca", "gplvm"};
  return names;
}

Fit fit_space(const io::Data& given, const FitOptions& options) {
  models::validate(given, options);
  // A recipe's numbers are in the data's own units.
  const bool centers = options.likelihood == Likelihood::gaussian && options.metric.keys().empty();
  const io::Data data = centers ? io::centered(given) : given;
  const models::Task task(data, options);
  if (task.moments.variance.sum() == 0) throw InputError("all rows are the same; give data that varies");
  models::require_likelihood(task);
  if (!options.metric.keys().empty() && io::centered(given).schema.origin.size() > 0)
    throw InputError("a column lies too far from 0 to train under a metric; subtract its mean, also in the recipe");
  // A resolution that cannot be is refused before the training.
  static_cast<void>(
      latent::pooling_of({.likelihood = options.likelihood, .resolution = options.resolution}, task.shape));
  constexpr std::array trainers{models::train_autoencoder, models::train_autoencoder, models::train_wgan,
                                models::fit_ppca, models::train_gplvm};
  models::Generator generator = trainers.at(static_cast<size_t>(options.model))(task);

  const Diagnostics remarks = models::mend(data, task, generator);

  SpaceParts& parts = generator.parts;
  parts.source = {data.source.layer,
                  generator.takes_covariates ? data.source.covariates : std::vector<io::Covariate>()};
  if (generator.takes_covariates && parts.source.covariates.empty())
    parts.source.covariates.resize(data.covariates.cols());
  if (options.likelihood == Likelihood::bernoulli) parts.white = models::bernoulli_white(task);
  parts.schema = data.schema;
  parts.depth = task.depth;
  parts.resolution = options.resolution;
  parts.tether = default_tether;
  if (task.is_standardized) parts.units = task.scales;
  if (task.is_picture) parts.kind = DataKind::picture;
  if (!task.is_picture) parts.kind = models::models_counts(options) ? DataKind::counts : DataKind::table;
  Rows codes = Space(parts).encode(given, options.encoding);
  parts.codes = std::move(codes.values);
  parts.labels = data.labels;
  parts.names = data.names;
  const Space bare(parts);
  parts.summary = latent::summary_of(bare, given.rows);
  const io::Dataset rows = data.schema.takes_missing
                               ? models::filled_in(data.rows, SpaceAccess::decoder(bare).means(parts.codes))
                               : data.rows;
  if (generator.wants_std) latent::add_stds(parts, rows, options.training.seed);
  if (task.depth > 0) models::attach_cells(parts, data);
  if (options.keep_data) parts.data = kept_rows(parts, given, rows);
  const auto failed = [](Status status) { return status != Status::converged && status != Status::out_of_range; };
  Fit fit{Space(std::move(parts)), generator.training, std::sqrt(codes.errors.cwiseAbs2().mean()),
          std::ranges::count_if(codes.status, failed), models::notes_on_scales(task)};
  std::ranges::copy(remarks, std::back_inserter(fit.notes));
  std::ranges::copy(fit.space.notes(), std::back_inserter(fit.notes));
  return fit;
}

}  // namespace geodesica
