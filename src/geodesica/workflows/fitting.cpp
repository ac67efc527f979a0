#include "geodesica/workflows/fitting.h"

#include "geodesica/core/spelling.h"
#include "geodesica/models/depth.h"

namespace geodesica {

FitOptions FitJob::named() const {
  validate_tether(tether);
  FitOptions all = options;
  all.model = static_cast<Model>(find_name(model.value_or("vae"), model_names(), "model"));
  all.likelihood =
      static_cast<Likelihood>(find_name(likelihood.value_or("gaussian"), likelihood_names(), "likelihood"));
  all.beta = beta.value_or(1);
  all.latent = static_cast<Latent>(find_name(latent, latent_names(), "latent"));
  all.convolutional = find_name(architecture, {"dense", "conv"}, "architecture") == 1;
  all.scale = static_cast<Scaling>(find_name(scale, {"auto", "columns", "common"}, "scale"));
  return all;
}

FittedSpace run_fit_job(const io::Data& data, const FitJob& job) {
  FitOptions options = job.named();
  if (job.has_cells)
    models::settle_for_cells(options, {job.model.has_value(), job.likelihood.has_value(), job.beta.has_value()}, data);
  Fit fit = fit_space(data, options);
  fit.space = fit.space.with_tether(job.tether);
  const Status status = fit.unconverged > 0 ? Status::iteration_limit : Status::converged;
  return {std::move(fit), std::move(options), status};
}

}  // namespace geodesica
