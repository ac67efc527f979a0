#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>

#include "geodesica/workflows/fitting.h"
#include "geodesica/workflows/importing.h"
#include "geodesica/workflows/trends.h"
#include "python/native/results.h"

namespace geodesica::python {
namespace {

void bind_fitting(nb::module_& module) {
  nb::class_<FitOptions>(module, "FitOptions")
      .def_rw("dim", &FitOptions::dim)
      .def_rw("hidden", &FitOptions::hidden)
      .def_rw("inducing", &FitOptions::inducing)
      .def_rw("metric", &FitOptions::metric)
      .def_rw("standardize", &FitOptions::standardize)
      .def_rw("size_factors", &FitOptions::size_factors)
      .def_rw("resolution", &FitOptions::resolution)
      .def_rw("keep_data", &FitOptions::keep_data);
  nb::class_<FitJob>(module, "FitJob")
      .def(nb::init<>())
      .def_rw("model", &FitJob::model)
      .def_rw("likelihood", &FitJob::likelihood)
      .def_rw("beta", &FitJob::beta)
      .def_rw("latent", &FitJob::latent)
      .def_rw("architecture", &FitJob::architecture)
      .def_rw("scale", &FitJob::scale)
      .def_rw("tether", &FitJob::tether)
      .def_rw("has_cells", &FitJob::has_cells)
      .def_rw("options", &FitJob::options);
  module.def(
      "fit_space",
      [](const io::Data& data, FitJob job, const TrainingOptions& training) {
        job.options.training = training;
        job.options.encoding = [&](Index done, Index total) { training.progress(done, total, 0); };
        FittedSpace found = run_fit_job(data, job);
        Fit& fit = found.fit;
        const FitOptions& used = found.options;
        return std::tuple(std::move(fit.space),
                          std::tuple(fit.training.epochs, fit.training.loss, fit.training.validation_loss, fit.error),
                          std::tuple(model_names()[static_cast<size_t>(used.model)], used.dim,
                                     likelihood_names()[static_cast<size_t>(used.likelihood)], used.beta),
                          fit.unconverged, fit.notes);
      },
      "data"_a, "job"_a, "training"_a, Unlocked());
}

void bind_importing(nb::module_& module) {
  nb::class_<CompletionOptions>(module, "Completion")
      .def(
          "__init__",
          [](CompletionOptions* self, bool fit_std, bool keep_data, std::uint64_t seed, const Progress& show) {
            new (self) CompletionOptions{fit_std, keep_data, seed, watched(show)};
          },
          "fit_std"_a, "keep_data"_a, "seed"_a, "show"_a);
  nb::class_<ImportOptions>(module, "DecoderReading")
      .def_rw("latent", &ImportOptions::latent)
      .def_rw("fix", &ImportOptions::fix)
      .def_rw("mean", &ImportOptions::mean)
      .def_rw("std", &ImportOptions::std)
      .def_rw("variance", &ImportOptions::variance)
      .def_rw("log_variance", &ImportOptions::log_variance);
  nb::class_<SpaceImport>(module, "SpaceImport")
      .def(nb::init<>())
      .def_rw("decoders", &SpaceImport::decoders)
      .def_rw("reading", &SpaceImport::reading)
      .def_rw("logits", &SpaceImport::logits)
      .def_rw("parts", &SpaceImport::parts)
      .def_rw("completion", &SpaceImport::completion);
  nb::class_<Imported>(module, "Imported").def_ro("space", &Imported::space).def_ro("notes", &Imported::notes);
  module.def("import_space", import_space, "job"_a, "data"_a, Unlocked());
  module.def("decoder_space", decoder_space, "job"_a, Unlocked());
  module.def("complete_space", complete_space, "bare"_a, "data"_a, "options"_a, Unlocked());
}

void bind_paths(nb::module_& module) {
  module.def(
      "find_paths",
      [](M m, X codes, X from, X to, X via, std::optional<std::vector<Matrix>> initial, const ThroughData* through_data,
         const Manifold* plain, O options) {
        FoundPaths found = find_paths(m, codes, {from, to, via, std::move(initial), through_data, plain, options});
        return std::pair(unpack_paths(found.paths, from.cols()), std::move(found.notes));
      },
      "manifold"_a, "codes"_a, "starts"_a, "ends"_a, "via"_a, "initial"_a.none(), "through_data"_a.none(),
      "plain"_a.none(), "options"_a, Unlocked());
  module.def(
      "journey",
      [](M m, X codes, std::vector<Index> roots, std::vector<Index> ends, Index paths) {
        PathJob job = journey(m, codes, {std::move(roots), std::move(ends), paths});
        return std::pair(std::move(job.from), std::move(job.to));
      },
      "manifold"_a, "codes"_a, "roots"_a, "ends"_a, "paths"_a, Interruptible());
}

}  // namespace

void bind_workflows(nb::module_& module) {
  bind_fitting(module);
  bind_importing(module);
  bind_paths(module);
}

}  // namespace geodesica::python
