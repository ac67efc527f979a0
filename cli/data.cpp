#include "cli/data.h"

#include "cli/hdf5/h5ad.h"
#include "geodesica/core/error.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/cells.h"
#include "geodesica/io/table_data.h"
#include "geodesica/io/text.h"

namespace geodesica::cli {

std::vector<std::string> split_lists(const std::vector<std::string>& lists) {
  std::vector<std::string> entries;
  for (const std::string& list : lists) {
    io::Record record;
    io::RecordReader(list, ',').next(record);
    entries.insert(entries.end(), record.cells.begin(), record.cells.end());
  }
  return entries;
}

void declare_keep_data(Arguments& arguments, bool& keeps) {
  arguments.optional("--keep-data", keeps,
                     "Store rows of the data in the folder, where anyone who gets it can read them");
}

void declare_encoding(Arguments& arguments, std::string& encoding) {
  arguments.optional("--encoding", encoding, "Of a text file that is not UTF-8, such as cp1252 or UTF-16");
}

TableArguments::TableArguments(Arguments& arguments) {
  declare_encoding(arguments, columns_.encoding);
  arguments.optional("--ignore-column", columns_.ignored, "A column that holds no data; repeatable");
  arguments.optional("--keep-column", columns_.kept, "A column that holds data, though it looks like ids; repeatable");
  arguments.optional("--by-position", columns_.by_position,
                     "Take a model's columns in their order, whatever their names");
  arguments.optional("--missing-values", missing_,
                     "What marks a missing cell, as in NA,-999, in place of the usual marks");
  arguments.after_parse([this, &arguments] {
    if (arguments.given("--missing-values")) columns_.missing_values = split_lists(missing_);
  });
  arguments.choice("--header", header_, {"auto", "yes", "no"}, "Whether a table's first row names its columns");
  arguments.choice("--decimal-mark", decimal_mark_, {"auto", "point", "comma"},
                   "In a table; the other marks thousands");
}

io::TableColumns TableArguments::columns() const {
  io::TableColumns columns = columns_;
  if (header_ != "auto") columns.header = header_ == "yes";
  if (decimal_mark_ != "auto") columns.decimal_mark = decimal_mark_ == "point" ? '.' : ',';
  return columns;
}

DataArguments::DataArguments(Arguments& arguments) : table_(arguments) {
  arguments.optional("--labels", labels_, "A file with one label for each row");
  arguments.optional("--label-column", label_column_,
                     "The table's column of labels, by name or from 1; an array of the .npz; or a column of obs");
  arguments.optional("--classes", classes_, "Keep only the rows with these labels, as in 0,1,7");
  arguments.optional("--image-size", image_size_, "Resize a folder's pictures to a square with this side");
}

void DataArguments::offer_categories(Arguments& arguments) {
  arguments.optional("--categorical", categorical_,
                     "Columns of categories, as in auto or auto,zip; auto is all that hold words, or true and false. "
                     "Cells may then be missing");
}

void DataArguments::offer_cells(Arguments& arguments, bool trains) {
  arguments.optional(
      "--layer", cells_.layer,
      "The layer of a .h5ad file that holds the counts, or raw; by default X, or the one that the space was fitted to");
  arguments.optional("--obsm", obsm_, "The entry of such a file's obsm to take in place of a layer, such as X_pca");
  if (!trains) return;
  arguments.optional("--covariate", cells_.covariates,
                     "A column of a .h5ad file's obs, such as the batch, to keep out of the geometry; repeatable");
  arguments.optional("--genes", cells_.genes,
                     fmt::format("How many of its most variable genes to keep; by default those that var marks, or {}",
                                 io::CellOptions::usual_genes));
}
io::TableColumns DataArguments::columns() const { return table_.columns(); }

io::Data DataArguments::read(const std::string& path, const io::Schema& expected, bool exact) const {
  io::DataOptions options{labels_, table_.columns(), split_lists(classes_), image_size_, exact};
  options.columns.label = label_column_;
  options.columns.categorical = split_lists(categorical_);
  options.columns.expected = expected;
  io::CellOptions cells = cells_;
  if (!obsm_.empty() && !cells.layer.empty()) throw InputError("give only one of --layer and --obsm");
  if (!obsm_.empty()) cells.layer = "obsm/" + obsm_;
  cells.covariates = split_lists(cells.covariates);
  if (!names_h5ad(path) && (!cells.layer.empty() || !cells.covariates.empty() || cells.genes != 0))
    throw InputError("{}: --layer, --obsm, --covariate and --genes are for a .h5ad file; leave them out", path);
  io::Data data = names_h5ad(path)
                      ? with_place(path, [&] { return io::annotated_data(open_h5ad(path), options, cells); })
                      : io::read_data(path, options);
  print_notes(path, data.notes);
  if (!data.schema.takes_missing && !expected.takes_missing) with_place(path, [&] { data.rows.require_finite(); });
  return data;
}

void print_notes(const std::string& file, const Diagnostics& notes) {
  for (Diagnostic note : notes) {
    if (note.severity == Severity::warning) note.text.insert(0, "warning: ");
    fmt::print(stderr, "{}\n", within(file, note).spelled());
  }
}

Array read_numbers(const std::string& file, const io::Schema& expected) {
  io::Points points = io::read_point_file(file, expected);
  print_notes(file, points.notes);
  return std::move(points.array);
}

void warn_of_look_alikes(const std::string& file, const std::vector<std::string>& names) {
  if (const std::string note = io::note_on_look_alikes(names); !note.empty())
    print_notes(file, {{note, Severity::warning}});
}

std::vector<std::string> read_label_file(const std::string& file, Index count) {
  std::vector<std::string> labels = io::read_labels(file, count);
  warn_of_look_alikes(file, labels);
  return labels;
}

}  // namespace geodesica::cli
