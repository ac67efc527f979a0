#include "geodesica/flows/observed.h"

#include "geodesica/core/error.h"

namespace geodesica::flows {
namespace {

struct Gaps {
  Index members = 0;   ///< Those that are not absent.
  RowVector channels;  ///< 1 where one of them lacks a value.
};

Gaps gaps_of(const Observed& form, const float* row) {
  const Eigen::Map<const FloatMatrix> values(row, form.members, form.channels);
  Gaps gaps{0, RowVector::Zero(form.channels)};
  for (Index i = form.members; i-- > 0;) {
    const auto lacks = values.row(i).array().isNaN();
    if (lacks.all() && (form.kind != Summary::series || gaps.members == 0)) continue;
    ++gaps.members;
    gaps.channels = gaps.channels.cwiseMax(lacks.cast<double>().matrix());
  }
  return gaps;
}

}  // namespace

Observed Observed::of_shape(const Shape& shape, Summary kind) {
  if (kind != Summary::vector && (shape.empty() || shape[0] < 2)) {
    throw InputError("observations of shape {} are no sets or series; give an array (n, members, values)",
                     to_string(shape));
  }
  const Index members = kind == Summary::vector ? 1 : shape[0];
  const Index channels = element_count(shape) / members;
  return {kind, members, channels, members, RowVector::Zero(channels)};
}

bool Observed::admit(const FloatMatrix& row, Missing missing) {
  const Gaps gaps = gaps_of(*this, row.data());
  if (gaps.members == 0 || row.array().isInf().any() || (missing == Missing::failed && gaps.channels.any()))
    return false;
  least_members = missing == Missing::random ? 1 : std::min(least_members, gaps.members);
  may_lack = missing == Missing::random ? RowVector::Ones(channels) : RowVector(may_lack.cwiseMax(gaps.channels));
  return true;
}

void Observed::hide(std::span<float> row, Random& draws) const {
  const Index end = draws.uniform() < 0.5 ? size() : channels * (1 + draws.below(members));
  // A rate of u² leaves three in ten rows of eight values whole.
  const double rate = std::pow(draws.uniform(), 2);
  const std::vector<float> whole(row.begin(), row.end());
  for (Index j = 0; j < size(); ++j) {
    if (j >= end || draws.uniform() < rate) row[j] = std::numeric_limits<float>::quiet_NaN();
  }
  if (gaps_of(*this, row.data()).members == 0) std::ranges::copy(whole, row.begin());
}

void Observed::mask(float* input) const {
  if (!is_masked()) return;
  Eigen::Map<Eigen::ArrayXf> values(input, size());
  Eigen::Map<Eigen::ArrayXf>(input + size(), size()) = (!values.isNaN()).cast<float>();
  values = values.isNaN().select(0, values);
}

Matrix Observed::rows(const Array& array) const {
  const Shape& shape = array.shape;
  const Index count = std::ssize(array.values);
  const bool lists_members =
      kind != Summary::vector && count > 0 &&
      (shape.size() < 2 || (count == shape[0] * channels && (shape.size() == 2 || shape[1] > 1)));
  const bool is_one = lists_members || (count == size() && least_members == members) || shape.empty();
  const Matrix given = to_matrix({is_one ? Shape{1, count} : shape, array.values});
  if (kind == Summary::vector ? given.cols() != size() : given.cols() % channels != 0 || given.cols() > size()) {
    throw InputError("the observations have the shape {}; give {}", to_string(shape),
                     kind == Summary::vector ? fmt::format("{} values for each", size())
                                             : fmt::format("up to {} members of {} value(s)", members, channels));
  }
  Matrix padded = Matrix::Constant(given.rows(), size(), std::nan(""));
  padded.leftCols(given.cols()) = given;
  return padded;
}

FloatMatrix Observed::inputs(const Matrix& given) const {
  if (given.cols() != size()) throw InputError("an observation has {} values; give {}", given.cols(), size());
  FloatMatrix values(given.rows(), input_size());
  values.leftCols(size()) = warp.apply(given).cast<float>();
  for (Index i = 0; i < given.rows(); ++i) {
    const Gaps gaps = gaps_of(*this, &values(i, 0));
    if (given.row(i).array().isInf().any() || gaps.members == 0)
      throw InputError("observation {} is infinite or all NaN; give finite values", i);
    if (gaps.members < least_members) {
      throw InputError(
          "observation {} has {} members, and no simulation had fewer than {}; simulate such sizes too, or fit with "
          "{}",
          i, gaps.members, least_members, option("missing", "random"));
    }
    if (Index channel = 0; (gaps.channels - may_lack).maxCoeff(&channel) > 0) {
      throw InputError(
          "observation {} has NaN in column {}, which training never saw missing; fill it in, or fit with {}", i,
          channel + 1, option("missing", "random"));
    }
    mask(&values(i, 0));
  }
  return values;
}

}  // namespace geodesica::flows
