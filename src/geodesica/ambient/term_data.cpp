#include "geodesica/ambient/term_data.h"

#include <algorithm>
#include <map>
#include <set>

#include "geodesica/core/algebra.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/spelling.h"
#include "geodesica/fitting/pca.h"
#include "geodesica/fitting/products.h"
#include "geodesica/io/array_file.h"
#include "geodesica/io/matrix_market.h"
#include "geodesica/io/picture.h"
#include "geodesica/io/text.h"

namespace geodesica::ambient {
namespace {

constexpr Index max_values = Index{1} << 24;
constexpr Index fewest_of_a_class = 64;

Matrix axes_of(const Matrix& points, Index count, std::uint64_t seed) {
  const FloatMatrix offsets = (points.rowwise() - points.row(0)).cast<float>();
  return fitting::principal_components(io::Dataset::of(offsets), count, seed, 3).axes;
}

RowVector deviations_of(const Matrix& points) {
  return (points.rowwise() - RowVector(points.colwise().mean())).colwise().stableNorm() / std::sqrt(points.rows());
}

std::vector<std::string> labels_of(const io::Settings& term, Index count) {
  if (term.has_text("labels"))
    return with_place(term.place("labels"), [&] { return io::read_labels(term.path("labels"), count); });
  std::vector<std::string> labels = term.texts("labels");
  if (std::ssize(labels) != count)
    throw InputError("{}: {} labels for {} rows; give one for each", term.place("labels"), labels.size(), count);
  return labels;
}

void require_labels(const io::Settings& term, std::string_view key, const std::vector<std::string>& wanted,
                    const std::vector<std::string>& labels) {
  if (labels.empty()) {
    throw InputError("{}: the points have no labels; import the space with {}, or give the term 'data' and 'labels'",
                     term.place(key), option("labels"));
  }
  const std::set distinct(labels.begin(), labels.end());
  for (const std::string& label : wanted) {
    with_place(term.place(key), [&] { find_name(label, {distinct.begin(), distinct.end()}, "label"); });
  }
}

}  // namespace

// About the first row, so that float32 keeps the digits of data at an offset.
Matrix TermData::project(const Matrix& rows) const {
  if (projection_.size() == 0 || rows.rows() == 0) return rows;
  const FloatMatrix offsets = (rows.rowwise() - rows.row(0)).cast<float>();
  return fitting::times_transposed(offsets, projection_.cast<float>()).cast<double>().rowwise() +
         product(rows.topRows(1), projection_.transpose()).row(0);
}

Sample TermData::read(const io::Settings& term, bool selects, bool decodes, const Reduce& reduce,
                      Index image_size) const {
  const Index size = element_count(shape());
  const auto read_pictures = [&] { return io::read_data(term.path("data"), {.image_size = image_size}); };
  io::Data own = image_size > 0     ? with_place(term.place("data"), read_pictures)
                 : term.has("data") ? term.data("data", examples_.schema)
                                    : io::Data{examples_.data};
  if (term.has("data") && examples_.adapt) with_place(term.place("data"), [&] { return examples_.adapt(own); });
  const io::Dataset& data = own.rows;
  const bool tells_apart = !selects && decodes;
  decodes = !term.has("data") && examples_.codes > 0 && (decodes || data.rows() == 0);
  const Index count = decodes ? examples_.codes : data.rows();
  if (count == 0)
    throw InputError("{}: the space has neither codes nor data; import it with either, or give 'data'", term.place());
  if (!decodes && data.row_size() != size) {
    throw InputError("{}: the rows have shape {}; give rows of {} values, as the decoder does", term.place("data"),
                     to_string(data.row_shape()), size);
  }
  std::vector<std::string> labels = term.has("data") ? std::vector<std::string>() : examples_.labels;
  if (term.has("labels")) labels = labels_of(term, count);

  std::vector<Index> rows = index_range(0, count);
  const Index most = term.integer("points", 1, 1'000'000, std::clamp<Index>(max_values / dim(), 256, 8192));
  std::vector<Index> chosen;
  if (term.has("label")) {
    std::vector<std::string> wanted = term.texts("label");
    for (const std::string& label : std::set(labels.begin(), labels.end()))
      std::ranges::replace_if(wanted, [&](const std::string& name) { return io::same_name(name, label); }, label);
    require_labels(term, "label", wanted, labels);
    std::ranges::copy_if(rows, std::back_inserter(chosen),
                         [&](Index row) { return std::ranges::count(wanted, labels[row]) > 0; });
    if (selects) rows = chosen;
  }
  rows = thin_out(rows, most);
  // A rare class must not be thinned out of a sample that is to tell it from the others.
  if (tells_apart && std::ssize(chosen) * most < count * fewest_of_a_class) {
    std::vector<Index> both;
    std::ranges::set_union(rows, thin_out(chosen, fewest_of_a_class), std::back_inserter(both));
    rows = both;
  }
  Sample sample;
  const Index block = std::max<Index>(1, max_values / 4 / size);
  for (Index first = 0; first < std::ssize(rows); first += block) {
    const std::vector<Index> some(rows.begin() + first, rows.begin() + std::min(first + block, std::ssize(rows)));
    const Matrix whole = decodes ? examples_.decode(some) : data.read_exactly(some);
    const Matrix kept = reduce ? reduce(whole) : project(whole);
    if (first == 0) sample.points.resize(std::ssize(rows), kept.cols());
    sample.points.middleRows(first, kept.rows()) = kept;
  }
  if (!sample.points.allFinite())
    throw InputError("{}: the points hold NaN or infinity; remove those rows", term.place("data"));
  for (size_t i = 0; i < rows.size() && !labels.empty(); ++i) sample.labels.push_back(labels[rows[i]]);
  return sample;
}

Sample TermData::sample(const io::Settings& term) const { return read(term, true, false); }

Matrix TermData::rendered(const io::Settings& term) const { return read(term, true, true).points; }

std::pair<Sample, Matrix> TermData::rendered_in_view(const io::Settings& term, Index count, bool selects) const {
  Sample sample = read(term, selects, true);
  count = term.integer("components", 1, 1000, count);
  const Matrix view = count < dim() ? axes_of(sample.points, count, seed_) : Matrix();
  sample.points = in_view(sample.points, view);
  return {std::move(sample), view};
}

Matrix TermData::examples(const io::Settings& term, const Reduce& reduce) const {
  const std::optional<io::FrameLayout> layout = io::frame_layout(shape());
  const bool resizes = layout && layout->height == layout->width && term.has_text("data") &&
                       is_directory(term.path("data")) && io::find_matrix_market(term.path("data")).empty();
  return read(term, true, true, reduce, resizes ? layout->width : 0).points;
}

Matrix TermData::typical(Index count, const Reduce& reduce) const {
  if (!has_points())
    throw InputError("the space has neither codes nor data to show what is typical; import it with either");
  return read({{"points", static_cast<double>(count)}}, false, true, reduce).points;
}

Matrix TermData::some_points() const {
  const Index count = std::clamp<Index>((Index{1} << 20) / element_count(shape()), 8, 256);
  return has_points() ? typical(count, std::identity()) : Matrix(0, element_count(shape()));
}

RowVector TermData::deviations(const std::vector<Index>& columns) const {
  return has_points() ? deviations_of(some_points()(Eigen::all, columns)) : RowVector::Zero(std::ssize(columns));
}

double TermData::spread(const Matrix& view) const {
  return has_points() ? deviations_of(in_view(project(some_points()), view)).stableNorm() : std::nan("");
}

std::vector<std::string> TermData::column_names() const {
  std::vector<std::string> names;
  if (examples_.schema.names().empty()) return names;
  for (const io::Column& column : examples_.schema.columns) {
    if (column.categories.empty()) names.push_back(column.name);
    for (const std::string& category : column.categories) names.push_back(column.name + "=" + category);
  }
  return names;
}

Matrix TermData::centers(const io::Settings& term) const {
  return project(term.rows("centers", element_count(shape())));
}

std::vector<Index> TermData::classes(const io::Settings& term, Sample& sample) const {
  require_labels(term, "kind", {}, sample.labels);
  std::map<std::string, Index> numbers;
  if (term.has("groups")) {
    for (Index number = 0; const std::vector<std::string>& group : term.groups("groups")) {
      require_labels(term, "groups", group, sample.labels);
      for (const std::string& label : group) {
        if (!numbers.emplace(label, number).second)
          throw InputError("{}: '{}' is there twice; keep one", term.place("groups"), label);
      }
      ++number;
    }
  } else {
    for (const std::string& label : sample.labels) numbers.emplace(label, std::ssize(numbers));
  }
  std::vector<Index> kept;
  std::vector<Index> classes;
  for (Index i = 0; i < sample.points.rows(); ++i) {
    if (!numbers.contains(sample.labels[i])) continue;
    kept.push_back(i);
    classes.push_back(numbers[sample.labels[i]]);
  }
  if (classes.empty() || std::ranges::max(classes) == 0)
    throw InputError("{}: there is one class; give at least two", term.place("groups"));
  sample = {sample.points(kept, Eigen::all)};
  return classes;
}

Matrix TermData::principal_axes(const io::Settings& term, Index count) const {
  return axes_of(read(term, false, false).points, count, seed_);
}

Matrix TermData::view(const io::Settings& term) const {
  const Index usual = term.has("bandwidth") || term.has("centers") || dim() <= 32
                          ? dim()
                          : std::clamp<Index>(examples_.latent_dim, 16, 64);
  const Index count = term.integer("components", 1, 1000, usual);
  return count < dim() ? principal_axes(term, count) : Matrix();
}

Matrix in_view(const Matrix& points, const Matrix& view) {
  return view.size() > 0 ? product(points, view.transpose()) : points;
}

}  // namespace geodesica::ambient
