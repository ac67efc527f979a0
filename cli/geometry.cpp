#include "cli/geometry.h"

#include "cli/data.h"
#include "cli/points.h"
#include "geodesica/core/watchdog.h"
#include "geodesica/geodesic/tensor_field.h"
#include "geodesica/io/file.h"
#include "geodesica/io/table_data.h"
#include "geodesica/latent/space_access.h"
#include "geodesica/manifold/closed_form.h"

namespace geodesica::cli {

Geometry::Geometry(Arguments& arguments, const std::string& help) {
  arguments.required("space", name_, help);
  arguments.optional("--metric", recipe_, "A recipe file, or a folder from 'geodesica metric'");
  arguments.optional("--avoid", request_.wishes.avoid, "A label to keep away from; repeatable");
  arguments.optional("--prefer", request_.wishes.prefer, "A label to keep near; repeatable");
  arguments.optional("--stay-near-data", request_.wishes.stay_near_data, "Make it costly to leave the data");
  arguments.optional("--avoid-like", avoid_like_,
                     "Examples of what to keep away from: an array, or a folder of pictures; repeatable");
  arguments.optional("--prefer-like", prefer_like_, "Examples of what to keep near, likewise");
  arguments.optional("--typical", request_.wishes.typical, "Keep pictures from fading or blurring on the way");
  arguments.optional("--strength", request_.wishes.strength, "A factor on the costs of all these wishes");
  arguments.after_parse([this] {
    request_.source = recipe_;
    request_.wishes.avoid_like.assign(avoid_like_.begin(), avoid_like_.end());
    request_.wishes.prefer_like.assign(prefer_like_.begin(), prefer_like_.end());
  });
  arguments.choice("--noise", request_.noise, {"relaxed", "exact", "sampled", "none"},
                   "How the decoder's noise counts");
  arguments.optional("--seed", seed_, "For all random draws");
}

void declare_tether(Arguments& arguments, std::optional<double>& tether) {
  const auto value = std::make_shared<double>(std::nan(""));
  arguments.optional(
      "--tether", *value,
      "How firmly paths are kept among the codes; 0 for not at all. A new space has 0.001, or 1 for a large generator");
  arguments.after_parse([&arguments, &tether, value] {
    if (arguments.given("--tether")) validate_tether(tether.emplace(*value));
  });
}

void declare_resolution(Arguments& arguments, std::optional<Index>& resolution) {
  const auto value = std::make_shared<Index>(0);
  arguments.optional(
      "--resolution", *value,
      "The longer side to which pictures are averaged down to measure them; 0 for all pixels. By default, "
      "pictures of over 128 pixels are measured at 64");
  arguments.after_parse([&arguments, &resolution, value] {
    if (arguments.given("--resolution")) resolution = *value;
  });
}

void Geometry::offer_tether(Arguments& arguments) { declare_tether(arguments, tether_); }

bool Geometry::is_closed_form() const {
  return name_.find(':') != std::string::npos && name_.find('/') == std::string::npos &&
         !std::filesystem::exists(name_);
}

const Space& Geometry::space() {
  if (is_closed_form()) throw InputError("{}: a closed form has no decoder, codes or data; give a space folder", name_);
  const bool is_table = std::filesystem::is_regular_file(name_) && io::extension(name_) != ".onnx";
  if (space_) return *space_;
  if (is_table) {
    const io::Points points = io::read_point_file(name_);
    print_notes(name_, points.notes);
    space_ = Space::of_points(to_matrix(points.array)).with_schema(points.schema);
  } else {
    space_ = Space::load(name_);
  }
  if (tether_) space_ = space_->with_tether(*tether_);
  return *space_;
}

const AmbientMetric& Geometry::metric() {
  if (metric_) return *metric_;
  metric_ = request_.resolve([&](const io::Settings& recipe) { return space().fit_metric(recipe, seed()); });
  print_notes("", metric_->notes());
  for (const std::string& line : metric_->choices()) fmt::print(stderr, "{}\n", line);
  return *metric_;
}

const Manifold& Geometry::manifold() {
  if (manifold_) return *manifold_;
  try {
    manifold_ = is_closed_form() && !is_steered() ? closed_form_space(name_) : space().manifold(metric());
  } catch (const TimeIsUp&) {
    fmt::print(stderr, "the time ran out while the metric was fitted; fit it once with 'geodesica metric'\n");
    const Index dim = space().dim();
    const auto unknown = [dim](ConstMatrixView at) -> Matrix {
      return Matrix::Constant(at.rows(), dim * dim, std::nan(""));
    };
    manifold_ = std::make_shared<MetricManifold>(std::make_shared<TensorField>(dim, unknown), codes(), 0);
  }
  return *manifold_;
}

Matrix Geometry::points(const std::string& file) {
  const Index size = manifold().coordinates();
  Matrix points = read_points(file, size, space_ ? SpaceAccess::schema_of_codes(*space_) : io::Schema());
  manifold().require(points, file);
  return points;
}

Matrix Geometry::points_or_codes(const std::string& file) {
  if (file.empty() && codes().rows() == 0) throw InputError("{}: the space has no codes; give a file of points", name_);
  return file.empty() ? codes() : points(file);
}

}  // namespace geodesica::cli
