#include "geodesica/ambient/ambient_metric.h"

#include <fmt/format.h>

#include <algorithm>

#include "geodesica/ambient/ambient_form.h"
#include "geodesica/ambient/shares.h"

namespace geodesica {
namespace {

using io::Settings;

constexpr int format = 2;
constexpr const char* manifest = "fitted.toml";

/// The projection that divides each value by its unit; empty if there are no units.
Matrix unit_projection(const Examples& examples) {
  constexpr Index most = 4096;  // Its square is the size of the largest sample of a term.
  if (examples.units.size() > most) {
    throw InputError(
        "a standardized space of {} values is past the limit of {} for steering; standardize the data itself",
        examples.units.size(), most);
  }
  return examples.units.cwiseInverse().asDiagonal();
}

Matrix fit_projection(const Settings& table, const Examples& examples, std::uint64_t seed) {
  table.allow_only({"matrix", "components", "data", "points"});
  ambient::require_alone(table, "matrix", {"components", "data"});
  const Index size = element_count(examples.shape);
  const Index most = std::min<Index>(size, 1000);
  Matrix matrix = table.has("matrix") ? table.rows("matrix", size) : Matrix();
  const Index count = table.has("matrix") ? matrix.rows()
                                          : table.integer("components", 1, most,
                                                          std::min(most, std::max<Index>(10, 2 * examples.latent_dim)));
  if (count < examples.latent_dim) {
    throw InputError("{}: {} component(s) make the metric of a {}-dimensional latent singular; give at least {}",
                     table.place(table.has("matrix") ? "matrix" : "components"), count, examples.latent_dim,
                     examples.latent_dim);
  }
  if (table.has("matrix")) return matrix;
  Matrix axes = ambient::TermData(examples, unit_projection(examples), seed).principal_axes(table, count);
  if (examples.units.size() > 0) axes.array().rowwise() /= examples.units.array();
  return axes;
}

/// "bandwidth = 0.6, strength = 12", for the numbers that `given` lacks.
std::string describe_choices(const Settings& given, const Settings& fitted) {
  std::vector<std::string> parts;
  for (const std::string& key : fitted.keys()) {
    if (fitted.has_number(key) && !given.has(key)) parts.push_back(fmt::format("{} = {:.4g}", key, fitted.number(key)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Whether the signs of a projection cancel most of the decoder's σ, whose values all rise together off the data.
bool cancels_noise(const Matrix& projection, const Examples& examples) {
  const Matrix noise = examples.noise ? Matrix(examples.noise().cast<double>()) : Matrix();
  return noise.size() > 0 && ambient::in_view(noise, projection).squaredNorm() <
                                 ambient::in_view(noise.cwiseAbs2(), projection.cwiseAbs2()).sum() / 2;
}

/// Divides the weight of each term that is added up by its mean squared stretch, unless they are to stay `raw`. Gives a
/// line on each one's share of the sum.
std::string share_out(Settings::List& terms, const Settings& base, const ambient::TermData& term_data, bool raw) {
  std::vector<size_t> places;
  Settings::List added;
  for (size_t k = 0; k < terms.size(); ++k) {
    if (ambient::kind_of(terms[k]).multiplies || terms[k].number("weight") == 0) continue;
    places.push_back(k);
    added.push_back(terms[k]);
  }
  Vector shares = added.size() > 1 ? ambient::mean_stretches(base, added, term_data).cwiseAbs2() : Vector();
  for (Index k = 0; k < shares.size(); ++k) {
    Settings& term = terms[places[k]];
    if (!raw) term.set("weight", term.number("weight") / shares[k]);
    shares[k] *= term.number("weight");
  }
  std::vector<std::string> parts;
  for (Index k = 0; k < shares.size(); ++k)
    parts.push_back(fmt::format("{} {:.3g}%", added[k].text("kind"), 100 * shares[k] / shares.sum()));
  return parts.empty() ? "" : fmt::format("shares of the sum on the data: {}", fmt::join(parts, ", "));
}

}  // namespace

AmbientMetric AmbientMetric::fit(const Settings& recipe, const Examples& examples, std::uint64_t seed) {
  recipe.allow_only({"projection", "term", "noise", "draws", "weights"});
  AmbientMetric metric;
  Settings& fitted = metric.fitted_;
  fitted.set("size", static_cast<double>(element_count(examples.shape)));
  if (ambient::noise_rule(recipe) == ambient::Noise::sampled) {
    fitted.set("draws", static_cast<double>(recipe.integer("draws", 1, 256, 16)));
    fitted.set("seed", static_cast<double>(seed % 1'000'000'000));
  }
  if (recipe.has("noise")) fitted.set("noise", recipe.text("noise"));

  // The user is told once how a recipe's own data is read, however often that is.
  Examples telling = examples;
  telling.adapt = [&](io::Data& data) {
    Diagnostics notes = examples.adapt ? examples.adapt(data) : Diagnostics();
    notes.insert(notes.begin(), data.notes.begin(), data.notes.end());
    for (const Diagnostic& note : notes) {
      if (std::ranges::count(metric.notes_, note.text, &Diagnostic::text) == 0)
        metric.notes_.push_back(within("data", note));
    }
    return notes;
  };

  Matrix projection;
  for (const Settings& table : recipe.tables("projection")) {
    if (projection.size() > 0) throw InputError("{}: this is a second projection; keep one", table.place());
    projection = fit_projection(table, telling, seed);
    fitted.set("projection", projection);
    if (!table.has("matrix") && !table.has("components"))
      metric.choices_.push_back(fmt::format("projection: components = {}", projection.rows()));
    if (!recipe.has("noise") && cancels_noise(projection, examples)) {
      fitted.set("noise", "exact");
      metric.choices_.emplace_back("noise = exact, since the projection would cancel the decoder's standard deviation");
    }
  }
  if (projection.size() == 0 && examples.units.size() > 0 && recipe.has("term")) {
    projection = unit_projection(examples);
    fitted.set("projection", projection);
  }
  const ambient::TermData term_data(telling, projection, seed);
  const bool raw = recipe.choice("weights", {"shares", "raw"}) == 1;
  Settings::List terms;
  std::optional<double> total;
  for (Index number = 0; const Settings& term : recipe.tables("term")) {
    ++number;
    const ambient::TermKind& kind = ambient::kind_of(term);
    std::vector<std::string> keys = kind.keys;
    keys.insert(keys.end(), {"kind", "weight"});
    term.allow_only(keys);
    const double weight = term.has("weight") ? term.number("weight") : 1;
    if (weight < 0) throw InputError("{}: {} is negative; give a weight of 0 or more", term.place("weight"), weight);
    if (!kind.multiplies) total = total.value_or(0) + weight;
    Settings result = kind.fit(term, term_data);
    if (kind.multiplies && result.keys().empty()) continue;
    const std::string choices = describe_choices(term, result);
    if (!choices.empty()) metric.choices_.push_back(fmt::format("term {} ({}): {}", number, kind.name, choices));
    if (result.has("warning"))
      metric.notes_.push_back(
          {result.text("warning"), Severity::warning, fmt::format("term {} ({})", number, kind.name)});
    if (term.has("label")) {
      const std::vector<std::string> labels = term.texts("label");
      result.set("label", Settings::List(labels.begin(), labels.end()));
    }
    result.set("kind", kind.name);
    result.set("weight", weight);
    terms.push_back(std::move(result));
  }
  if (total == 0) throw InputError("{}: no term has a weight above 0; raise one", recipe.place("term"));
  if (std::string shares = share_out(terms, fitted, term_data, raw); !shares.empty())
    metric.choices_.push_back(std::move(shares));
  for (Settings& term : terms) fitted.append("term", std::move(term));
  return metric;
}

AmbientMetric AmbientMetric::of_fitted(Settings fitted) {
  AmbientMetric metric;
  metric.fitted_ = std::move(fitted);
  metric.fitted_.take_in_files();
  return metric;
}

AmbientMetric AmbientMetric::with_own_cost(std::shared_ptr<const OwnCost> cost) const {
  AmbientMetric metric = *this;
  metric.own_cost_ = std::move(cost);
  return metric;
}

AmbientMetric AmbientMetric::load(const io::Path& folder) {
  if (!exists(folder / manifest)) {
    throw InputError("{}: this folder has no {}; give a recipe file, or a folder from 'geodesica metric'",
                     folder.string(), manifest);
  }
  return of_fitted(Settings::open_manifest(folder / manifest, format));
}

void AmbientMetric::require_output(const io::Path& folder) { Settings::require_output(folder, manifest); }

void AmbientMetric::save(const io::Path& folder) const { fitted_.save(folder, manifest); }

Settings with_wishes(Settings recipe, const Wishes& wishes) {
  if (!(wishes.strength >= 1e-3 && wishes.strength <= 1e3))
    throw InputError("the strength is {}; choose one from 0.001 to 1000", wishes.strength);
  const auto add = [&](Settings term) {
    if (wishes.strength != 1) term.set("boost", wishes.strength);
    recipe.append("term", std::move(term));
  };
  for (const auto& [labels, wish] : {std::pair(wishes.avoid, "avoid"), std::pair(wishes.prefer, "prefer")}) {
    if (!labels.empty())
      add({{"kind", "class"}, {"label", Settings::List(labels.begin(), labels.end())}, {"wish", wish}});
  }
  for (const Settings& examples : wishes.avoid_like) add({{"kind", "likeness"}, {"data", examples}});
  for (const Settings& examples : wishes.prefer_like)
    add({{"kind", "likeness"}, {"data", examples}, {"wish", "prefer"}});
  // Without these two, a path gets away from a class most cheaply through outputs that are like no data, or blurred.
  const bool keeps_to_data = wishes.stay_near_data || !wishes.avoid.empty() || !wishes.prefer.empty();
  if (keeps_to_data) add({{"kind", "nearness"}});
  const double contrast = keeps_to_data ? contrast_near_data : 1;
  if (wishes.typical) {
    recipe.append("term", {{"kind", "contrast"}, {"weight", contrast * std::log2(1 + wishes.strength)}});
  } else if (keeps_to_data) {
    recipe.append("term", {{"kind", "contrast"}, {"weight", contrast}, {"on", "pictures"}});
  }
  return recipe;
}

}  // namespace geodesica
