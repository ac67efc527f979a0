#include "geodesica/trajectory/trends.h"

#include <algorithm>
#include <map>

#include "geodesica/core/error.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/points.h"
#include "geodesica/core/quantile.h"
#include "geodesica/core/spelling.h"
#include "geodesica/fitting/neighbors.h"
#include "geodesica/geodesic/context/solver_context.h"
#include "geodesica/latent/fisher_rao.h"
#include "geodesica/net/cpu/program.h"
#include "geodesica/net/graph/ops.h"

namespace geodesica {
namespace {

constexpr Index most_frames = 1000;
/// The codes beside a path are the nearest to each of its marks.
constexpr Index marks_a_path = 200;
constexpr Index codes_a_mark = 15;
constexpr Index most_marked_paths = 64;

/// Coordinates in which each feature's steps are as long as the plain metric takes them to be.
Matrix in_lengths(const SpaceParts& parts, const Matrix& means) {
  const net::Value mean = net::input({means.cols()});
  const net::Value place = parts.schema.has_categories()
                               ? with_root_probabilities(parts.schema, mean)
                               : fisher_rao_coordinates(parts.likelihood, mean, parts.dispersion);
  Matrix places = means;
  if (parts.schema.has_categories() || parts.likelihood != Likelihood::gaussian) {
    const FloatMatrix inputs = means.cast<float>();
    places = as_rows(net::evaluate({{mean}, {place}}, {inputs.data()}, means.rows())[0]).cast<double>();
  }
  if (parts.units.size() > 0) places.array().rowwise() /= parts.units.array();
  return places;
}

void place_codes(const Space& space, std::span<const Path> paths, Trends& trends) {
  const Matrix& codes = space.codes();
  const auto manifold = space.manifold();
  const SolverContext context({manifold, &manifold->metric()}, codes, manifold->tether());
  const ConstantMetric flat = context.flattening(codes);
  std::vector<Path> some;
  for (const Index i : thin_out(index_range(0, std::ssize(paths)), most_marked_paths)) some.push_back(paths[i]);
  const fitting::Neighbors near =
      fitting::nearest(flat.whiten(sample_paths(some, marks_a_path).rowwise() - codes.row(0)),
                       flat.whiten(codes.rowwise() - codes.row(0)), codes_a_mark);
  std::map<Index, std::pair<double, Index>> nearest_marks;
  for (Index k = 0; k < near.indices.size(); ++k) {
    const std::pair mark(near.distances.data()[k], k / near.indices.cols() % marks_a_path);
    auto& best = nearest_marks.try_emplace(near.indices.data()[k], mark).first->second;
    best = std::min(best, mark);
  }
  trends.row_positions.resize(std::ssize(nearest_marks));
  for (const auto& [row, mark] : nearest_marks) {
    trends.row_positions[std::ssize(trends.rows)] = static_cast<double>(mark.second) / (marks_a_path - 1);
    trends.rows.push_back(row);
  }
}

/// The depth of the cells is not known from some of their genes, so each gets the sum that the decoder gives its code.
io::Dataset at_decoded_sums(const Space& space, const io::Dataset& data, const std::vector<Index>& rows) {
  FloatMatrix counts = data.read(rows);
  const FloatArray decoded = space.decode(space.codes()(rows, Eigen::all));
  for (Index i = 0; i < counts.rows(); ++i)
    counts.row(i) *= as_rows(decoded).row(i).sum() / std::max(counts.row(i).sum(), 1e-6F);
  return io::Dataset::of(std::move(counts));
}

std::vector<Index> largest_scores(const Vector& scores, Index count) {
  std::vector<Index> order = index_range(0, scores.size());
  std::erase_if(order, [&](Index k) { return !(scores[k] > 0); });
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return scores[k]; });
  order.resize(std::clamp<Index>(count, 0, std::ssize(order)));
  return order;
}

}  // namespace

std::vector<std::string> feature_names(const Space& space) {
  const io::Schema& schema = space.parts().schema;
  std::vector<std::string> names;
  for (Index k = 0; const io::Column& column : schema.columns) {
    const std::string name = column.name.empty() ? fmt::to_string(k) : column.name;
    if (column.categories.empty()) names.push_back(name);
    for (const std::string& category : column.categories) names.push_back(fmt::format("{}={}", name, category));
    ++k;
  }
  while (std::ssize(names) < element_count(space.output_shape())) names.push_back(fmt::to_string(names.size()));
  return names;
}

io::Data in_order_of_codes(const Space& space, io::Data data) {
  const std::vector<std::string>& names = space.parts().names;
  if (!names.empty() && !data.names.empty() && names != data.names) {
    std::multimap<std::string_view, Index> places;
    for (const std::string& name : data.names) places.emplace(name, places.size());
    std::vector<Index> rows;
    for (const std::string& name : names) {
      if (places.count(name) != 1 || std::ssize(rows) >= data.rows.rows())
        throw InputError("these are not the rows of the space's codes: {} are called '{}'; give each once",
                         places.count(name), name);
      rows.push_back(places.find(name)->second);
    }
    data.rows = data.rows.select(rows);
    if (data.depths.size() > 0) data.depths = Vector(data.depths(rows));
  }
  if (data.rows.rows() != space.codes().rows())
    throw InputError("these are not the rows of the space's {} codes; give those, in their order",
                     space.codes().rows());
  return {.rows = data.rows, .depths = data.depths};
}

Index find_feature(const std::string& name, const std::vector<std::string>& names) {
  try {
    return static_cast<Index>(find_name(name, names, "feature"));
  } catch (const InputError& error) {
    throw InputError("{} (a column that fit left out needs {} there)", error.what(), option("keep-column"));
  }
}

Index Trends::find(const std::string& name) const { return find_feature(name, names); }

std::vector<Index> Trends::changing(Index count) const { return largest_scores(change.cwiseAbs(), count); }
std::vector<Index> Trends::chosen(const std::vector<std::string>& wanted, Index top) const {
  std::vector<Index> features;
  for (const std::string& name : wanted) features.push_back(find(name));
  if (!wanted.empty()) return features;
  features = changing(top);
  for (const Index feature : peaking(top)) {
    if (std::ranges::count(features, feature) == 0) features.push_back(feature);
  }
  return features;
}

std::vector<Index> Trends::peaking(Index count) const { return largest_scores(peak, count); }

Trends find_trends(const Space& space, std::span<const Path> paths, Index frames, const io::Dataset& data) {
  if (frames < 2 || frames > most_frames) throw InputError("{} frames; choose from 2 to {}", frames, most_frames);
  const Index size = element_count(space.output_shape());
  if (data.rows() > 0 && (data.rows() != space.codes().rows() || data.row_size() != size)) {
    throw InputError("the data has {} rows of {} values; give one for each of the {} codes, with the decoder's {}",
                     data.rows(), data.row_size(), space.codes().rows(), size);
  }
  std::vector<Path> measured(paths.begin(), paths.end());
  std::erase_if(measured, [](const Path& path) { return !std::isfinite(path.length); });
  if (measured.empty()) throw InputError("no path has a length; give some, and time to solve them");

  const Matrix points = sample_paths(measured, frames);
  Trends trends{feature_names(space), Vector::LinSpaced(frames, 0, 1), Matrix(frames, size), Matrix(frames, size),
                Matrix(frames, size)};
  for (Index frame = 0; frame < frames; ++frame) {
    const Matrix values =
        space.decode_exactly(Matrix(points(Eigen::seqN(frame, std::ssize(measured), frames), Eigen::all)));
    trends.mean.row(frame) = values.colwise().mean();
    for (Index k = 0; k < size; ++k) {
      const bool is_known = std::isfinite(trends.mean(frame, k));
      trends.low(frame, k) = is_known ? quantile(values.col(k), 0.1) : std::nan("");
      trends.high(frame, k) = is_known ? quantile(values.col(k), 0.9) : std::nan("");
    }
  }
  const Matrix places = in_lengths(space.parts(), trends.mean);
  trends.change = (places.row(frames - 1) - places.row(0)).transpose();
  trends.peak = (places.colwise().maxCoeff() - places.row(0).cwiseMax(places.row(frames - 1))).transpose();

  if (space.codes().rows() == 0) return trends;
  place_codes(space, measured, trends);
  const io::Dataset& known = data.rows() > 0 ? data : space.parts().data;
  trends.is_decoded = known.rows() == 0;
  if (trends.is_decoded) {
    trends.observed = io::Dataset::of_doubles(to_array(space.decode_exactly(space.codes()(trends.rows, Eigen::all))));
    return trends;
  }
  trends.observed = data.rows() > 0 && space.parts().depth > 0 ? at_decoded_sums(space, data, trends.rows)
                                                               : known.select(trends.rows);
  return trends;
}

}  // namespace geodesica
