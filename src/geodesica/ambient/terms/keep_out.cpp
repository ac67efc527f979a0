// Balls and boxes that no path may enter. A segment gets the factor (1 + u²/2)², where u is how far its deepest point
// has come into a thin margin around them: 0 at the outside of the margin, 1 at the surface, and more within.

#include <algorithm>

#include "geodesica/ambient/term.h"
#include "geodesica/core/indices.h"
#include "geodesica/core/spelling.h"
#include "geodesica/net/graph/constants.h"

namespace geodesica::ambient {
namespace {

using io::Settings;
using net::scalar;
using net::Value;

/// As a share of a ball's radius or of half a box's side. Half way around a ball, a path is that much longer for it,
/// which is the default tolerance.
constexpr double margin = 0.01;
/// What a term may hold for each segment.
constexpr Index most_obstacle_values = Index{1} << 20;

std::vector<Index> chosen_columns(const Settings& term, const TermData& term_data) {
  const Index size = element_count(term_data.shape());
  if (!term.has("columns")) return index_range(0, size);
  const std::vector<std::string> names = term_data.column_names();
  std::vector<Index> columns;
  for (const std::string& text : term.texts("columns")) {
    const bool is_number =
        !text.empty() && text.size() < 10 && text.find_first_not_of("0123456789") == std::string::npos;
    Index column = is_number ? std::stol(text) : size;
    if (!names.empty() && (!is_number || std::ranges::count(names, text) > 0))
      column = static_cast<Index>(with_place(term.place("columns"), [&] { return find_name(text, names, "column"); }));
    if (column >= size)
      throw InputError("{}: there is no column {}; choose from 0 to {}", term.place("columns"), text, size - 1);
    if (std::ranges::count(columns, column) > 0)
      throw InputError("{}: '{}' is there twice; keep one", term.place("columns"), text);
    columns.push_back(column);
  }
  if (columns.empty()) throw InputError("{}: the list is empty; name a column", term.place("columns"));
  return columns;
}

Settings fit_keep_out(const Settings& term, const TermData& term_data) {
  require_alone(term, "centers", {"lower", "upper"});
  require_alone(term, "radius", {"lower", "upper"});
  if (!term.has("centers") && !term.has("lower"))
    throw InputError("{}: give 'centers' and 'radius' for balls, or 'lower' and 'upper' for boxes", term.place());
  const std::vector<Index> columns = chosen_columns(term, term_data);
  const Index dim = std::ssize(columns);
  const Matrix low = term.rows(term.has("centers") ? "centers" : "lower", dim);
  if (low.size() * (term.has("centers") ? 1 : dim) > most_obstacle_values) {
    throw InputError("{}: {} of these on {} columns are past the limit; give fewer, or fewer 'columns'", term.place(),
                     low.rows(), dim);
  }
  // The margin of something far larger than the data, such as a box with one side out of sight, must not swallow that.
  const RowVector spreads = term_data.deviations(columns);
  Settings fitted{{"columns", Settings::List(columns.begin(), columns.end())}};
  if (term.has("centers")) {
    const Array given = term.has_number("radius") ? Array{{1}, {term.number("radius")}} : term.array("radius");
    const Eigen::Map<const RowVector> radii(given.values.data(), std::ssize(given.values));
    if ((radii.size() != 1 && radii.size() != low.rows()) || !(radii.minCoeff() > 0))
      throw InputError("{}: give one radius above 0, or one for each of the {} centres", term.place("radius"),
                       low.rows());
    const Matrix all = radii.replicate(1, low.rows() / radii.size());
    fitted.set("centers", low);
    fitted.set("bandwidths", all);
    fitted.set("sizes", spreads.norm() > 0 ? Matrix(all.cwiseMin(spreads.norm())) : all);
    return fitted;
  }
  const Matrix high = term.rows("upper", dim);
  if (high.rows() != low.rows() || !(high.array() > low.array()).all())
    throw InputError("{}: give a value above each one of 'lower'", term.place("upper"));
  const Matrix halves = high / 2 - low / 2;
  const Matrix widest = spreads.replicate(low.rows(), 1);
  fitted.set("lower", low);
  fitted.set("upper", high);
  fitted.set("sizes", Matrix((widest.array() > 0).select(halves.cwiseMin(widest), halves)));
  return fitted;
}

class KeepOut : public NarrowTerm {
 public:
  explicit KeepOut(const Settings& fitted) : is_hard_(fitted.has("hard")) {
    for (const double column : fitted.array("columns").values)
      columns_.push_back(std::lround(std::clamp(column, -1.0, 1e15)));
    if (columns_.empty() || std::ranges::min(columns_) < 0)
      throw InputError("{}: these are no columns; fit the metric again", fitted.place("columns"));
  }

  [[nodiscard]] Input input_kind() const final { return Input::point; }
  [[nodiscard]] Value coordinates(const Place& place) const final {
    require_size(place.whole->size);
    return net::take(place.whole, 0, columns_);
  }
  [[nodiscard]] Value across(const Value& middle, const Value& step) const final {
    const Value all = depths(middle, step);
    if (is_hard_)
      return net::map(net::Function::sqrt, scalar(1) - net::total(net::greater(all, scalar(0))) * scalar(2));
    const Value u = net::map(net::Function::relu, all * scalar(1 / margin) + scalar(1));
    const Value root = net::squared_norm(u) * scalar(0.5) + scalar(1);
    return root * root;
  }
  double convert(const RowVector& origin, double unit) final {
    require_size(origin.size());
    move(origin(columns_), unit);
    return 1;
  }

 protected:
  [[nodiscard]] Index dim() const { return std::ssize(columns_); }

 private:
  /// For each obstacle, the depth of the segment's deepest point, in units of its size. It is negative outside.
  [[nodiscard]] virtual Value depths(const Value& middle, const Value& step) const = 0;
  virtual void move(const RowVector& origin, double unit) = 0;

  void require_size(Index size) const {
    if (std::ranges::max(columns_) >= size) throw InputError("a keep-out's columns do not fit; fit the metric again");
  }

  std::vector<Index> columns_;
  bool is_hard_;  ///< Whether the factor is 1 outside, and NaN within.
};

class BallsToAvoid final : public KeepOut {
 public:
  BallsToAvoid(const Settings& fitted, Index /*dim*/)
      : KeepOut(fitted), balls_(fitted, dim()), sizes_(fitted.rows("sizes", balls_.centers.rows()).row(0)) {}

 private:
  [[nodiscard]] Value depths(const Value& middle, const Value& step) const override {
    const Value unit = scalar(1 / sizes_.minCoeff());
    const Value along = net::reshape(step, {dim(), 1}) * unit;
    const Value offsets = (net::as_constant(balls_.centers.transpose()) - net::reshape(middle, {dim(), 1})) * unit;
    const Value nearest = net::sum(offsets * along, {0}) / (net::squared_norm(along) + scalar(1e-12));
    const Value rest = offsets - net::detach(net::minimum(net::maximum(nearest, scalar(-0.5)), scalar(0.5))) * along;
    const Value distances = net::map(net::Function::sqrt, net::flatten(net::sum(rest * rest, {0})) + scalar(1e-12));
    return net::as_values(balls_.bandwidths.transpose().cwiseQuotient(sizes_)) -
           distances * net::as_values(sizes_.minCoeff() * sizes_.cwiseInverse());
  }
  void move(const RowVector& origin, double unit) override {
    balls_.convert(origin, unit);
    sizes_ /= unit;
  }

  Kernels balls_;
  RowVector sizes_;
};

class BoxesToAvoid final : public KeepOut {
 public:
  BoxesToAvoid(const Settings& fitted, Index /*dim*/)
      : KeepOut(fitted),
        lower_(fitted.rows("lower", dim())),
        upper_(fitted.rows("upper", dim())),
        sizes_(fitted.rows("sizes", dim())) {
    if (upper_.rows() != lower_.rows() || sizes_.rows() != lower_.rows())
      throw InputError("{}: this does not fit 'lower'; fit the metric again", fitted.place("upper"));
  }

 private:
  // A point's depth is the least of those behind the faces. Along a segment, each axis has one face whose depth rises
  // and one whose depth falls. So the deepest point is at an end, or where a rising depth meets a falling one.
  [[nodiscard]] Value depths(const Value& middle, const Value& step) const override {
    const Index count = lower_.rows();
    const Value units = net::as_constant(sizes_.cwiseInverse());
    // No face need be farther away than this, and the products below stay in range.
    const Value far = scalar(1e6);
    const Value above = net::minimum((middle - net::as_constant(lower_.cwiseMax(-1e37))) * units, far);
    const Value below = net::minimum((net::as_constant(upper_.cwiseMin(1e37)) - middle) * units, far);
    const Value ascends = net::broadcast(net::greater(step, scalar(0)), above->shape);
    const Value slopes = net::map(net::Function::abs, step) * units + scalar(1e-12);
    const auto down = [&](const Value& x) { return net::reshape(x, {count, dim(), 1}); };
    const auto right = [&](const Value& x) { return net::reshape(x, {count, 1, dim()}); };
    const Value rising = down(net::where(ascends, above, below));
    const Value falling = right(net::where(ascends, below, above));
    const Value meetings = (rising * right(slopes) + falling * down(slopes)) / (down(slopes) + right(slopes));
    const Value at_ends = net::minimum(above, below) + slopes * scalar(0.5);
    const Value bounds = net::concatenate({net::reshape(meetings, {count, dim() * dim()}), at_ends}, 1);
    return -net::flatten(net::max(-bounds, {1}));
  }
  void move(const RowVector& origin, double unit) override {
    for (Matrix* bound : {&lower_, &upper_}) *bound = (bound->rowwise() - origin) / unit;
    sizes_ /= unit;
  }

  Matrix lower_;
  Matrix upper_;
  Matrix sizes_;
};

std::unique_ptr<Term> read_keep_out(const Settings& fitted, Index dim) {
  return (fitted.has("centers") ? read_as<BallsToAvoid> : read_as<BoxesToAvoid>)(fitted, dim);
}

}  // namespace

TermKind keep_out_kind() {
  return {.name = "keep_out",
          .keys = {"centers", "radius", "lower", "upper", "columns"},
          .fit = fit_keep_out,
          .read = read_keep_out,
          .multiplies = true};
}

}  // namespace geodesica::ambient
