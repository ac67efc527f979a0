#include "geodesica/io/annotated.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/spelling.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/covariates.h"
#include "geodesica/io/features.h"
#include "geodesica/io/label_table.h"
#include "geodesica/io/numbers.h"
#include "geodesica/io/variable_genes.h"

namespace geodesica::io {
namespace {

/// Logarithms of counts stay below 20 even per million, and the cycles of a qPCR below 40.
constexpr double greatest_logarithm = 100;

bool is_obsm(const std::string& name) { return name.starts_with("obsm/"); }

Layer open_layer(const Annotated& source, const std::string& name) {
  std::vector<std::string> names = source.layers;
  std::erase_if(names, [&](const std::string& other) { return is_obsm(other) != is_obsm(name); });
  if (names.empty()) throw InputError("there is no '{}'; save the data with it", excerpt(name));
  Layer layer = source.layer(names[find_name(name, names, is_obsm(name) ? "entry" : "layer")]);
  if (layer.shape.size() != 2) throw InputError("'{}' is no matrix; give one with a row for each cell", excerpt(name));
  require_sparse_shape(layer.shape);
  while (is_obsm(name) && std::ssize(layer.genes) < layer.shape[1])
    layer.genes.push_back(fmt::format("{}_{}", name.substr(5), layer.genes.size() + 1));
  if (name == "raw" && !source.marked.empty()) {
    const std::set marked(source.marked.begin(), source.marked.end());
    layer.variable.clear();
    for (const std::string& gene : layer.genes) layer.variable.push_back(marked.contains(gene));
  }
  if (layer.shape != Shape{std::ssize(source.cells), std::ssize(layer.genes)} ||
      (!layer.variable.empty() && layer.variable.size() != layer.genes.size())) {
    throw InputError("{} has the shape {}, but {} cells and {} genes are named; save the data again", name,
                     to_string(layer.shape), source.cells.size(), layer.genes.size());
  }
  return layer;
}

Cells open_column(const Annotated& source, const std::string& name) {
  if (source.columns.empty()) throw InputError("obs has no columns, and so no '{}'; leave it out", excerpt(name));
  Cells column = source.column(source.columns[find_name(name, source.columns, "column")]);
  if (column.size() != std::ssize(source.cells)) {
    throw InputError("'{}' has {} values for {} cells; save the data again", excerpt(name), column.size(),
                     source.cells.size());
  }
  return column;
}

/// The layer with only some cells and genes, each in the given order.
Layer part_of(const Layer& layer, const std::vector<Index>& cells, const std::vector<Index>& genes) {
  const auto places_of = [](const std::vector<Index>& chosen, Index count) {
    std::vector<Index> places(count, -1);
    for (Index place = 0; const Index i : chosen) places[i] = place++;
    return places;
  };
  const auto visit = [visit = layer.visit, rows = places_of(cells, layer.shape[0]),
                      columns = places_of(genes, layer.shape[1])](const EntrySink& take) {
    visit([&](Index cell, Index gene, double value) {
      if (cell < 0 || cell >= std::ssize(rows) || gene < 0 || gene >= std::ssize(columns))
        throw InputError("an entry at [{}, {}] lies outside the matrix; save the data again", cell, gene);
      if (rows[cell] >= 0 && columns[gene] >= 0) take(rows[cell], columns[gene], value);
    });
  };
  Layer part{{std::ssize(cells), std::ssize(genes)}, visit};
  for (const Index gene : genes) {
    part.genes.push_back(layer.genes[gene]);
    if (!layer.variable.empty()) part.variable.push_back(layer.variable[gene]);
  }
  return part;
}

struct LayerSurvey {
  Totals totals;
  std::string no_counts;  ///< Why the values are no counts; empty if they are.
  double least = 0;
  double most = 0;
};

LayerSurvey survey_layer(const Layer& layer) {
  LayerSurvey survey{{Vector::Zero(layer.shape[0]), Vector::Zero(layer.shape[1])}};
  double& most = survey.most;
  layer.visit([&](Index cell, Index gene, double value) {
    if (!std::isfinite(value)) {
      throw InputError("'{}' is {} in cell {} (from 0); remove that cell or replace the value",
                       excerpt(layer.genes[gene]), value, cell);
    }
    survey.totals.cells[cell] += value;
    survey.totals.genes[gene] += value;
    survey.least = std::min(survey.least, value);
    most = std::max(most, value);
    if ((value < 0 || value != std::floor(value)) && survey.no_counts.empty())
      survey.no_counts = fmt::format("'{}' is {:.4g} in cell {}", excerpt(layer.genes[gene]), value, cell);
  });
  // log(1 + x) stays below 15 up to counts per million.
  if (!survey.no_counts.empty())
    survey.no_counts += survey.least < 0 ? ", as after scaling"
                        : most < 15      ? ", as after log1p"
                                         : ", as after normalizing";
  return survey;
}

/// Throws InputError if another layer holds counts.
void point_to_counts(const Annotated& source, const std::string& name, const std::string& reason) {
  for (const std::string& other : source.layers) {
    if (other == name || is_obsm(other)) continue;
    const Layer layer = open_layer(source, other);
    if (survey_layer(part_of(layer, index_range(0, layer.shape[0]), index_range(0, layer.shape[1]))).no_counts.empty())
      throw InputError("the values of {} are not counts: {}; give {}, whose values are, or {} for these", name, reason,
                       option("layer", other), option("likelihood", "gaussian"));
  }
}

/// Whether the values are taken as counts. Throws InputError if they must be, and cannot.
bool takes_counts(const Annotated& source, const std::string& name, const LayerSurvey& survey,
                  const CellOptions& wanted, Diagnostics& notes) {
  using enum CellOptions::Values;
  if (wanted.values == any || (wanted.values == told && is_obsm(name))) return false;
  if (survey.no_counts.empty()) return true;
  const bool is_refused = wanted.values == counts || (wanted.values == as_counts && survey.least < 0);
  if (is_refused || (wanted.values == told && wanted.layer.empty())) point_to_counts(source, name, survey.no_counts);
  if (is_refused) throw InputError("the values of {} are not counts: {}; give the raw counts", name, survey.no_counts);
  if (wanted.values == told && (survey.least < 0 || survey.most < greatest_logarithm)) return false;
  notes.push_back(wanted.values == told
                      ? Diagnostic{fmt::format(
                            "the values are not counts: {}; they are no logarithms either, and are modelled as counts",
                            survey.no_counts)}
                      : Diagnostic{"the values are not counts: " + survey.no_counts, Severity::warning});
  return true;
}

/// In the order of the layer.
std::vector<Index> choose_genes(const Layer& layer, const LayerSurvey& survey, const std::vector<std::string>& kept,
                                const CellOptions& wanted, bool counts, std::vector<std::string>& remarks) {
  const Index count = wanted.genes > 0 ? wanted.genes : CellOptions::usual_genes;
  std::vector<Index> genes = index_range(0, layer.shape[1]);
  if (wanted.genes == 0 && std::ranges::count(layer.variable, true) > 0) {
    std::erase_if(genes, [&](Index gene) { return !layer.variable[gene]; });
    remarks.push_back(fmt::format("of {} genes, those that var marks as highly_variable are kept", layer.shape[1]));
  } else if (count < layer.shape[1]) {
    const Vector variances = counts ? excess_dispersions(layer, survey.totals) : plain_variances(layer, survey.totals);
    std::ranges::stable_sort(genes, std::greater(), [&](Index gene) { return variances[gene]; });
    genes.resize(count);
    remarks.push_back(fmt::format("of {} genes, the {} most variable are kept", layer.shape[1], count));
  }
  for (const std::string& name : kept) genes.push_back(static_cast<Index>(find_name(name, layer.genes, "gene")));
  std::ranges::sort(genes);
  genes.erase(std::ranges::unique(genes).begin(), genes.end());
  return genes;
}

std::vector<std::string> labels_of_cells(const Annotated& source, const DataOptions& options) {
  if (!options.labels.empty()) return read_labels(options.labels, std::ssize(source.cells), source.cells);
  if (options.columns.label.empty()) return {};
  const Cells column = open_column(source, options.columns.label);
  std::vector<std::string> labels(column.size());
  for (Index cell = 0; cell < column.size(); ++cell) labels[cell] = column.text(cell);
  std::ranges::replace(labels, std::string(), std::string("NA"));
  return labels;
}

}  // namespace

void visit_entries(const Dataset& rows, const EntrySink& take) {
  const SparsePattern* const pattern = rows.pattern();
  const Index bytes = rows.type().bytes;
  std::vector<double> values(rows.row_size());
  for (Index row = 0; row < rows.rows(); ++row) {
    Watchdog::check();
    const Index first = pattern != nullptr ? pattern->starts[row] : row * rows.row_size();
    const Index count = pattern != nullptr ? std::ssize(pattern->of(row)) : rows.row_size();
    decode_numbers(rows.bytes().substr(first * bytes, count * bytes), rows.type(), values.data());
    for (Index i = 0; i < count; ++i) {
      if (values[i] != 0) take(row, pattern != nullptr ? pattern->columns[first + i] : i, values[i]);
    }
  }
}

Data annotated_data(const Annotated& source, const DataOptions& options, const CellOptions& wanted) {
  if (wanted.genes < 0) throw InputError("{} genes are asked for; give a positive number", wanted.genes);
  if (!options.columns.categorical.empty() || options.image_size != 0)
    throw InputError("cells have no categories among their genes, and no size of picture; leave that option out");
  const std::string name = !wanted.layer.empty()            ? wanted.layer
                           : !wanted.expected.layer.empty() ? wanted.expected.layer
                                                            : "X";
  if (wanted.layer.empty() && name != "X" && std::ranges::count(source.layers, name) == 0) {
    throw InputError("the model was fitted to '{}', which these cells lack; add it, or name theirs with {}",
                     excerpt(name), option(is_obsm(name) ? "obsm" : "layer"));
  }
  const Layer whole = open_layer(source, name);

  const std::vector<std::string> labels = labels_of_cells(source, options);
  const std::vector<Index> cells =
      options.classes.empty() ? index_range(0, whole.shape[0]) : rows_of_classes(labels, options.classes);
  FloatMatrix covariates;
  Diagnostics notes;
  std::vector<Covariate> given = wanted.expected.covariates;
  for (const std::string& column : wanted.covariates)
    notes.push_back({describe(given.emplace_back(covariate_of(open_column(source, column), cells))), Severity::info});
  for (const Covariate& covariate : given)
    with_place("the model's covariates",
               [&] { add_covariate(covariate, open_column(source, covariate.name), cells, covariates); });

  TableColumns columns = options.columns;
  columns.by_position = columns.by_position || is_obsm(name);
  FeatureChoice choice = choose_features(whole.genes, columns);
  std::vector<Index> genes(choice.schema.columns.size());
  for (Index gene = 0; const Index place : choice.places) {
    if (place >= 0) genes[place] = gene;
    ++gene;
  }
  Layer layer = part_of(whole, cells, genes);
  layer.genes = choice.schema.names();

  const LayerSurvey survey = survey_layer(layer);
  const bool holds_counts = takes_counts(source, name, survey, wanted, notes);
  if (options.columns.expected.columns.empty() && !is_obsm(name)) {
    layer = part_of(layer, index_range(0, layer.shape[0]),
                    choose_genes(layer, survey, options.columns.kept, wanted, holds_counts || survey.no_counts.empty(),
                                 choice.remarks));
  }

  Data data = gather_sparse(layer.shape, layer.visit, false);
  for (const std::string& gene : layer.genes) data.schema.columns.push_back({gene});
  for (const Index cell : cells) {
    data.names.push_back(source.cells[cell]);
    if (!labels.empty()) data.labels.push_back(labels[cell]);
  }
  data.covariates = std::move(covariates);
  data.source = {name, std::move(given)};
  data.holds_counts = holds_counts;
  data.depths = survey.totals.cells;
  data.notes[0].text.insert(0, name + " is read as ");
  for (const std::string& remark : choice.remarks) data.notes[0].text += "; " + remark;
  data.notes.insert(data.notes.end(), notes.begin(), notes.end());
  return data;
}

}  // namespace geodesica::io
