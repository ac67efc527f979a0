#include "geodesica/explain/classifier.h"
#include "geodesica/explain/concepts.h"
#include "geodesica/explain/disentangle.h"
#include "geodesica/explain/similarity.h"
#include "python/native/bindings.h"
#include "python/native/results.h"
#include "python/native/training.h"

namespace geodesica::python {
namespace {

void bind_classifier(nb::module_& module) {
  nb::class_<Classifier>(module, "Classifier")
      .def_static(
          "fit",
          [](const io::Data& data, double beta, Index blocks, Index hidden, bool keep_data,
             const TrainingOptions& training) {
            const auto [classifier, report] = Classifier::fit(data, {beta, blocks, hidden, training, keep_data});
            return std::tuple(classifier, figures_of(report));
          },
          Unlocked())
      .def_static("load", &Classifier::load, Unlocked())
      .def("save", &Classifier::save, Unlocked())
      .def_prop_ro("schema", &Classifier::schema)
      .def_prop_ro("classes", &Classifier::classes)
      .def_prop_ro("maps_latents", &Classifier::maps_latents)
      .def_prop_ro("positions", &Classifier::positions)
      .def(
          "predict",
          [](const Classifier& classifier, const io::Data& data, const Progress& show) {
            Prediction found = classifier.predict(data.rows, watched(show));
            return std::tuple(std::move(found.log_posteriors), std::move(found.log_likelihoods),
                              std::move(found.outlier_scores));
          },
          Unlocked())
      .def(
          "heat_maps",
          [](const Classifier& classifier, const io::Data& data, const Progress& show) {
            return to_matrix(classifier.heat_maps(data.rows, watched(show)));
          },
          Unlocked());
}

void bind_similarity(nb::module_& module) {
  nb::class_<Similarity>(module, "Similarity")
      .def_static(
          "fit",
          [](const io::Data& data, const Matrix& triplets, Index dim, bool hyperbolic, bool convolutional,
             const Shape& hidden, const TrainingOptions& training) {
            const IndexMatrix rows = triplets.size() > 0 ? as_triplets(triplets) : IndexMatrix();
            const auto [similarity, report] =
                Similarity::fit(data, {dim, hyperbolic, convolutional, hidden, rows, training});
            return std::tuple(similarity, figures_of(report));
          },
          Unlocked())
      .def_static("load", &Similarity::load, Unlocked())
      .def("save", &Similarity::save, Unlocked())
      .def_prop_ro("schema", &Similarity::schema)
      .def("space", &Similarity::space)
      .def(
          "encode",
          [](const Similarity& similarity, const io::Data& data, const Progress& show) {
            return similarity.encode(data.rows, watched(show));
          },
          Unlocked());
}

}  // namespace

void bind_explain(nb::module_& module) {
  bind_classifier(module);
  bind_similarity(module);
  module.def(
      "disentangle",
      [](const io::Data& data, Index blocks, Index hidden, const TrainingOptions& training) {
        const Disentangled fit = disentangle(data, {blocks, hidden, training});
        return std::tuple(fit.space, fit.spreads, figures_of(fit.training));
      },
      Unlocked());

  nb::class_<Concepts>(module, "Concepts")
      .def_ro("names", &Concepts::names)
      .def_ro("accuracies", &Concepts::accuracies);
  module.def("fit_concepts", fit_concepts, Unlocked());
  module.def("concept_activity", concept_activity, Unlocked());
  module.def(
      "move_along",
      [](const Manifold& manifold, const Concepts& concepts, const std::string& name, const Matrix& points,
         const Vector& amounts, bool straight, const SolverOptions& options) {
        return unpack(move_along(manifold, concepts, name, points, amounts, straight, options));
      },
      Unlocked());
}

}  // namespace geodesica::python
