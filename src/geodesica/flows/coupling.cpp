#include "geodesica/core/algebra.h"

#include "geodesica/core/indices.h"
#include "geodesica/flows/chain.h"
#include "geodesica/flows/spline.h"
#include "geodesica/net/train/layers.h"

namespace geodesica::flows {

using namespace net;

namespace {

/// With more channels than this, a basis is a permutation, which costs no product.
constexpr Index max_rotated = 64;
constexpr double max_log_scale = 2;

/// Some vectors of an orthogonal basis of the channels.
struct Half {
  [[nodiscard]] Index size() const { return std::ssize(indices); }

  [[nodiscard]] Value of(const Value& x) const {
    if (indices.empty()) return nullptr;
    return vectors ? dense(x, vectors, true) : take(x, x->rank() - 1, indices);
  }

  /// x, with `change` added to its components along these vectors.
  [[nodiscard]] Value move(const Value& x, const Value& change) const {
    if (vectors) return x + dense(change, vectors);
    std::vector<Tap> taps;
    for (const Index index : indices) taps.push_back({index, std::ssize(taps)});
    return x + resample(change, x->rank() - 1, x->shape.back(), taps);
  }

  std::vector<Index> indices;
  Value vectors;  ///< (size, channels); null for a permutation.
};

std::array<Half, 2> split_channels(Index channels, Index active, bool rotates, Random& random) {
  const std::vector<Index> order = random.choose(active, active);
  std::array halves{Half{{order.begin(), order.begin() + active / 2}}, Half{{order.begin() + active / 2, order.end()}}};
  if (channels > max_rotated) return halves;
  Matrix basis = Matrix::Identity(active, channels);
  if (rotates) {
    const Matrix noise = random.normals(active, active);
    basis.leftCols(active) = spectrum(noise + noise.transpose()).vectors;
  }
  for (Half& half : halves) half.vectors = as_constant(basis(half.indices, Eigen::all));
  return halves;
}

/// The input of a conditioner that reads `fixed`, if that has any values.
Value placeholder(const Half& fixed, const Value& x) { return fixed.size() > 0 ? input(fixed.of(x)->shape) : nullptr; }

void add_affine(Chain& chain, const Half& fixed, const Half& moved, Index hidden, bool keeps_volume) {
  const Value seen = placeholder(fixed, chain.value);
  const Value both = conditioner(seen, chain.context, hidden, 2 * moved.size(), chain.random);
  const Index axis = both->rank() - 1;
  Value log_scale = soft_clamp(slice(both, axis, 0, moved.size()), max_log_scale);
  if (keeps_volume) log_scale = log_scale - total(log_scale) * scalar(1 / static_cast<double>(log_scale->size));
  const Graph network{{seen}, {log_scale, slice(both, axis, moved.size(), moved.size())}};

  const Value x = chain.value;
  const Values st = call(network, {fixed.of(x)});
  chain.add(moved.move(x, moved.of(x) * map(Function::expm1, st[0]) + st[1]), keeps_volume ? nullptr : st[0],
            [=](const Value& y) {
              const Values same = call(network, {fixed.of(y)});
              const Value part = moved.of(y);
              return moved.move(y, (part - same[1]) * map(Function::exp, -same[0]) - part);
            });
}

void add_spline(Chain& chain, const Half& fixed, const Half& moved, Index hidden) {
  const Value seen = placeholder(fixed, chain.value);
  const Index each = moved.size() * Spline::bins;
  const Value all = conditioner(seen, chain.context, hidden, 3 * each + moved.size(), chain.random);
  const Index axis = all->rank() - 1;
  const Shape shape = moved.of(chain.value)->shape;
  const Index count = element_count(shape);
  // A shift before the spline moves a narrow peak as a whole, which knots alone learn slowly.
  Graph network{{seen}, {reshape(slice(all, axis, 3 * each, moved.size()), {count, 1})}};
  for (Index i = 0; i < 3; ++i)
    network.outputs.push_back(reshape(slice(all, axis, i * each, each), {count, Spline::bins}));

  const Value x = chain.value;
  const Values p = call(network, {fixed.of(x)});
  const Value before = reshape(moved.of(x), {count, 1});
  const auto [after, log_slopes] = Spline(p[1], p[2], p[3]).forward(before + p[0]);
  chain.add(moved.move(x, reshape(after - before, shape)), log_slopes, [=](const Value& y) {
    const Values same = call(network, {fixed.of(y)});
    const Value part = reshape(moved.of(y), {count, 1});
    return moved.move(y, reshape(Spline(same[1], same[2], same[3]).inverse(part) - same[0] - part, shape));
  });
}

/// Each block of pixels becomes one pixel. A channel's values stay together.
void squeeze(Chain& chain, Index down, Index across) {
  const Shape fine = chain.value->shape;
  const Index height = fine[1] / down;
  const Index width = fine[2] / across;
  const Axes order{0, 2, 4, 1, 3};
  const Value blocks = transpose(reshape(chain.value, {height, down, width, across, fine[3]}), order);
  chain.add(reshape(blocks, {1, height, width, fine[3] * down * across}), nullptr,
            [=, shape = blocks->shape](const Value& y) {
              return reshape(transpose(reshape(y, shape), inverse_order(order)), fine);
            });
}

}  // namespace

void add_couplings(Chain& chain, Coupling kind, Index count, Index hidden, Index active) {
  std::array<Half, 2> halves;
  for (Index i = 0; i < count; ++i) {
    // Splines begin along the data's own axes, where the edges of a box lie.
    if (i % 2 == 0)
      halves = split_channels(chain.value->shape.back(), active, i > 0 || kind != Coupling::spline, chain.random);
    if (i % 2 == 1 && halves[0].size() > 0) std::swap(halves[0], halves[1]);
    if (kind == Coupling::spline) {
      add_spline(chain, halves[0], halves[1], hidden);
    } else {
      add_affine(chain, halves[0], halves[1], hidden, kind == Coupling::volume_preserving);
    }
  }
}

void add_pyramid(Chain& chain, Coupling kind, Index count, Index hidden) {
  const auto factor = [&](size_t axis) -> Index { return chain.value->shape[axis] % 2 == 0 ? 2 : 1; };
  const auto is_coarsest = [&] {
    return factor(1) * factor(2) == 1 || std::max(chain.value->shape[1], chain.value->shape[2]) <= 8;
  };
  Index active = chain.value->shape[3];

  do {
    // Past a few channels, half of them are finished at each scale, and only carried along.
    active = (active >= 8 ? active / 2 : active) * factor(1) * factor(2);
    squeeze(chain, factor(1), factor(2));
    add_couplings(chain, kind, is_coarsest() ? count : 2, is_coarsest() ? hidden : ceil_div(hidden, 2), active);
  } while (!is_coarsest());
}

}  // namespace geodesica::flows
