// A factor of 1 + strength·ramp(t(x))², where t is linear: 0 on typical outputs and 1 on some examples, or the reverse.
// Distances between pictures say little about what a few of them share, so this learns the direction that does.

#include "geodesica/ambient/term.h"
#include "geodesica/core/algebra.h"
#include "geodesica/core/indices.h"
#include "geodesica/fitting/pca.h"
#include "geodesica/io/picture.h"

namespace geodesica::ambient {
namespace {

using io::Settings;
using net::Value;

/// Larger pictures are learned from as thumbnails: a few examples cannot tell of finer detail.
constexpr Index thumbnail_side = 64;
constexpr Index likeness_axes = 128;
/// The ramp is softplus(sharpness·t) / sharpness. It does not level off, so a path deep among the examples still feels
/// the way out.
constexpr double sharpness = 8;
/// The strongest shrinkage is taken that keeps this share of the best separation. A weaker one leans on directions in
/// which outputs hardly vary, where a path can change its score without changing its look.
constexpr double kept_separation = 0.9;
/// In standard deviations. Past it, a step among the examples would count more than a hundred times.
constexpr double widest_gap = 10;

/// Sums over blocks of pixels, scaled so that they are the coordinates along orthonormal axes.
class Thumbnails {
 public:
  explicit Thumbnails(const io::FrameLayout& layout) {
    const auto [height, width, channels, channels_first] = layout;
    const Index step = ceil_div(std::max(height, width), thumbnail_side);
    weights_ = RowVector::Zero(ceil_div(height, step) * ceil_div(width, step) * channels);
    for (Index i = 0; i < height * width * channels; ++i) {
      const Index pixel = channels_first ? i % (height * width) : i / channels;
      const Index block = pixel / width / step * ceil_div(width, step) + pixel % width / step;
      ++weights_[blocks_.emplace_back(block * channels + (channels_first ? i / (height * width) : i % channels))];
    }
    weights_ = weights_.cwiseSqrt().cwiseInverse();
  }

  [[nodiscard]] Matrix operator()(const Matrix& pictures) const {
    Matrix sums = Matrix::Zero(pictures.rows(), weights_.size());
    for (Index row = 0; row < pictures.rows(); ++row) {
      for (Index i = 0; i < pictures.cols(); ++i) sums(row, blocks_[i]) += pictures(row, i);
    }
    return sums * weights_.asDiagonal();
  }

  /// The same linear function, of whole pictures.
  [[nodiscard]] RowVector enlarge(const RowVector& direction) const {
    return RowVector(direction.cwiseProduct(weights_))(blocks_);
  }

 private:
  std::vector<Index> blocks_;
  RowVector weights_;
};

/// Fisher's discriminant with a ridge, along the principal axes of typical outputs, on which it has the variance 1.
RowVector discriminant(const RowVector& shift, const RowVector& variances, double ridge) {
  const RowVector direction = shift.array() / (variances.array() + ridge);
  return direction / std::max(std::sqrt(direction.cwiseAbs2().dot(variances)), 1e-300);
}

struct Separation {
  double ridge;
  double mean;    ///< Of the examples' scores, each under the discriminant of the others.
  double spread;  ///< Their standard deviation.

  /// d′, the gap between the two groups' means in units of their pooled spread.
  [[nodiscard]] double quality() const { return mean / std::sqrt((1 + spread * spread) / 2); }
};

Separation separation_at(const Matrix& examples, const RowVector& variances, double ridge) {
  const RowVector sum = examples.colwise().sum();
  Eigen::ArrayXd scores(examples.rows());
  for (Index i = 0; i < scores.size(); ++i)
    scores[i] = examples.row(i).dot(discriminant(scores.size() > 1 ? sum - examples.row(i) : sum, variances, ridge));
  return {ridge, scores.mean(), std::sqrt((scores - scores.mean()).square().mean())};
}

/// A single example cannot be held out, and gets the plain difference of the means.
Separation choose_ridge(const Matrix& examples, const RowVector& variances) {
  std::vector<Separation> tried;
  for (double ridge = 10 * variances[0]; ridge > std::max(variances.minCoeff() / 3, 1e-10 * variances[0]); ridge /= 3)
    tried.push_back(separation_at(examples, variances, ridge));
  const double best = std::ranges::max(tried, {}, &Separation::quality).quality();
  if (examples.rows() == 1 || !(best > 0)) return tried[0];
  return *std::ranges::find_if(tried, [&](const Separation& each) { return each.quality() >= kept_separation * best; });
}

Settings fit_likeness(const Settings& term, const TermData& term_data) {
  if (!term.has("data") && !term.has("label"))
    throw InputError("{}: a likeness needs examples; give 'data' or 'label'", term.place());
  const bool prefers = term.choice("wish", {"avoid", "prefer"}) == 1;
  const Index size = element_count(term_data.shape());
  std::optional<Thumbnails> thumbnails;
  if (const auto layout = io::frame_layout(term_data.shape());
      layout && term_data.shape().size() > 1 && !term_data.projects()) {
    thumbnails.emplace(*layout);
  }
  const TermData::Reduce reduce = thumbnails ? TermData::Reduce(std::cref(*thumbnails)) : nullptr;
  const Matrix examples = term_data.examples(term, reduce);
  const Matrix typical = term_data.typical(
      term.integer("typical", 2, 8192, std::clamp<Index>((Index{1} << 28) / size, 128, 1024)), reduce);

  const RowVector middle = typical.colwise().mean();
  const Matrix offsets = typical.rowwise() - middle;
  const double unit = offsets.cwiseAbs().maxCoeff();
  if (!(unit > 0)) throw InputError("{}: the space's outputs are all the same; give it more codes", term.place());
  const fitting::PrincipalComponents components =
      fitting::principal_components(io::Dataset::of((offsets / unit).cast<float>()),
                                    std::min({likeness_axes, typical.rows() - 1, typical.cols()}), term_data.seed(), 2);
  const RowVector variances = components.variances.transpose().cwiseMax(0);
  const Matrix seen = in_view((examples.rowwise() - middle) / unit, components.axes);
  const Separation found = choose_ridge(seen, variances);
  const RowVector direction = product(discriminant(seen.colwise().sum(), variances, found.ridge), components.axes);

  // Examples may lie beyond what the decoder makes; and a gap under one standard deviation would make a wall of noise.
  const double deviations = std::max(std::min(found.mean, in_view(offsets, direction).maxCoeff() / unit), 1.0);
  const double gap = deviations * unit;
  // The usual cost is reached within one standard deviation, however far away the examples are.
  const double strength = strength_of(term, usual_strength * std::pow(std::min(deviations, widest_gap), 2));
  const double sign = prefers ? -1 : 1;
  Settings fitted{{"separation", found.mean},
                  {"strength", strength},
                  {"view", Matrix(sign * (thumbnails ? thumbnails->enlarge(direction) : direction))},
                  {"centers", Matrix{{sign * (middle.dot(direction) + (prefers ? gap : 0))}}},
                  {"bandwidths", Matrix{{gap}}}};
  // Twice the standard error of the mean score of as many typical outputs, and at least a visible shift.
  if (examples.rows() > 1 && found.mean < std::max(2 / std::sqrt(examples.rows()), 0.5))
    fitted.set("warning", "nothing clearly sets the examples apart from typical outputs; give more, or more alike");
  return fitted;
}

/// Its view is one axis, along which the cost rises from the kernel's centre on, by `strength` within a bandwidth.
struct Likeness final : Term {
  Likeness(const Settings& fitted, Index /*dim*/) : ramp(fitted, 1), strength(fitted.positive("strength")) {}

  [[nodiscard]] LocalTensor at(const Place& place) const override {
    const Value t =
        (net::total(place.projected) - net::scalar(ramp.centers(0, 0))) * net::scalar(sharpness / ramp.bandwidths[0]);
    const Value rise = net::map(net::Function::softplus, t) * net::scalar(1 / sharpness);
    return {.scale = costing(rise * rise, strength)};
  }
  double convert(const RowVector& origin, double unit) override {
    ramp.convert(RowVector::Constant(1, origin.sum()), unit);
    return 1;
  }

  Kernels ramp;
  double strength;
};

}  // namespace

TermKind likeness_kind() {
  return {.name = "likeness",
          .keys = {"data", "labels", "label", "points", "typical", "wish", "strength", "boost"},
          .fit = fit_likeness,
          .read = read_as<Likeness>,
          .multiplies = true};
}

}  // namespace geodesica::ambient
