#include "geodesica/net/cpu/fused_loop.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "geodesica/core/indices.h"
#include "geodesica/kernels/buffer.h"
#include "geodesica/kernels/rows.h"
#include "geodesica/net/cpu/axis_split.h"

namespace geodesica::net {
namespace {

/// Six such tiles fit the smallest first-level cache.
constexpr Index tile_floats = 1024;

/// An input or a constant, broadcast over a row: entry (o, e, i) of (outer, extent, inner) is its entry (o, i). A
/// constant's entries start over after `outer`.
struct Pattern {
  Index input;
  const float* constant;
  AxisSplit split;

  /// After this many floats it changes, or repeats.
  [[nodiscard]] Index period() const { return split.inner > 1 ? split.inner : split.extent; }
};

/// The longest run of axes along which a constant repeats is left to the loop, and so are the leading ones. The rest is
/// spelled out, and `kept`.
Pattern pattern_of(const Value& constant, const Shape& shape, Values& kept) {
  const Value x = with_rank(constant, std::ssize(shape));
  const Index start = std::ranges::find_if(x->shape, [](Index extent) { return extent != 1; }) - x->shape.begin();
  Shape whole = shape;
  std::fill_n(whole.begin(), start, 1);
  Axes longest;
  for (Axes run; const Index axis : index_range(start, x->rank())) {
    run.push_back(axis);
    if (x->shape[axis] != 1) run.clear();
    if (element_count(reordered(shape, run)) > element_count(reordered(shape, longest))) longest = run;
  }
  const Index period = element_count(whole);
  if (longest.empty() || period <= 4 * tile_floats)
    return {0, kept.emplace_back(broadcast(x, whole))->fixed(), {Shape{element_count(shape) / period, period}, 0, 1}};
  return {0,
          kept.emplace_back(broadcast(x, reduced(whole, longest)))->fixed(),
          {whole, longest.front(), longest.back() + 1}};
}

/// Unless the part of the pattern is in memory as it is needed, it is written to `tile`. `held` says what that holds.
kernels::Operand lay_out(const Pattern& pattern, const float* values, Index first, Index count, float* tile,
                         std::pair<const float*, Index>& held) {
  const auto [outer, extent, inner] = pattern.split;
  const Index span = extent * inner;
  const Index end = first + count;
  const auto source = [&, last = outer, width = inner](Index at) {
    return values + at / span % last * width + at % width;
  };
  if (first % inner + count <= inner) return {source(first)};
  const bool in_one_span = first % span + count <= span;
  if (in_one_span && inner == 1) return {source(first), true};
  if (in_one_span && held.first == source(first) && held.second >= count) return {tile};
  held = {in_one_span ? source(first) : nullptr, count};
  for (Index at = first; at < end;) {
    const Index width = std::min(pattern.period() - at % pattern.period(), end - at);
    const Index repeats = inner == 1 && width == extent ? std::min((end - at) / extent, outer - at / span % outer) : 1;
    if (inner == 1) {
      kernels::repeat_each(source(at), repeats, width, tile + at - first);
    } else {
      std::copy_n(source(at), width, tile + at - first);
    }
    at += repeats * width;
  }
  return {tile};
}

/// Each instruction has a place for its result. It reads a pattern, or applies an operator to earlier results.
struct Instruction {
  std::variant<Pattern, op::Unary, op::Binary> action;
  std::array<Index, 2> operands{-1, -1};
  Index tile = 0;  ///< In the scratch.
};

class FusedLoop {
 public:
  explicit FusedLoop(const Step& step) : inputs_(step.inputs), out_size_(step.value->size), size_(out_size_) {
    for (const Value& value : step.fused) {
      const Value& x = value->inputs[0];
      if (const auto* sum = operator_as<op::Sum>(value)) {
        sum_.emplace(x->shape, sum->first, sum->end);
        size_ = x->size;
        operand(x, x->shape);
      } else if (const auto* spread = operator_as<op::Broadcast>(value)) {
        add(value, {Pattern{input_of(x), nullptr, {value->shape, spread->first, spread->end}}});
      } else if (const auto* unary = operator_as<op::Unary>(value)) {
        add(value, {*unary, {operand(x, value->shape), -1}});
      } else {
        add(value,
            {*operator_as<op::Binary>(value), {operand(x, value->shape), operand(value->inputs[1], value->shape)}});
      }
    }
    choose_tile();
    assign_tiles();
  }

  [[nodiscard]] Index scratch_size() const {
    return (tiles_ + 1) * tile_stride() + std::ssize(code_) * Index{sizeof(Result) / sizeof(float)};
  }

  void run(const Buffers& b) const {
    auto* const results = reinterpret_cast<Result*>(b.scratch + (tiles_ + 1) * tile_stride());
    std::uninitialized_default_construct_n(results, code_.size());
    // A unit of work is a tile, or all that goes into one sum if that is longer.
    const Index length = sum_ ? std::max(tile_, sum_->extent * sum_->inner) : tile_;
    const Index units = ceil_div(size_, length);
    for (auto [unit, end] = b.share(b.rows * units); unit < end; ++unit) {
      const Place place{b, results, unit / units};
      const Index first = unit % units * length;
      const Index count = std::min(length, size_ - first);
      float* const out = b.out + place.row * out_size_;
      if (sum_) {
        add_up(place, first, count, out + first / sum_->extent);
      } else if (const float* values = compute(place, first, count, out + first); values != out + first) {
        std::copy_n(values, count, out + first);
      }
    }
  }

 private:
  struct Result {
    kernels::Operand operand{};
    std::pair<const float*, Index> held;
  };

  struct Place {
    const Buffers& buffers;
    Result* results;
    Index row;
  };

  [[nodiscard]] Index tile_stride() const { return ceil_div(tile_, kernels::line_floats) * kernels::line_floats; }
  [[nodiscard]] Index input_of(const Value& x) const { return std::ranges::find(inputs_, viewed(x)) - inputs_.begin(); }

  Index add(const Value& value, const Instruction& instruction) {
    operators_ += std::holds_alternative<Pattern>(instruction.action) ? 0 : 1;
    code_.push_back(instruction);
    return places_[value] = std::ssize(code_) - 1;
  }

  Index operand(const Value& x, const Shape& shape) {
    if (x->constant) return add(x, {pattern_of(x, shape, constants_)});
    const auto found = places_.find(viewed(x));
    return found != places_.end() ? found->second : add(viewed(x), {Pattern{input_of(x), nullptr, {shape, 0, 0}}});
  }

  /// If a tile is a whole number of each period, patterns are laid out once.
  void choose_tile() {
    Index common = 1;
    if (sum_) common = sum_->extent * sum_->inner <= tile_floats ? sum_->extent * sum_->inner : sum_->inner;
    if (common > 2 * tile_floats) common = 1;
    const auto include = [&](Index period) {
      if (std::lcm(common, period) <= 2 * tile_floats) common = std::lcm(common, period);
    };
    for (const Instruction& instruction : code_) {
      if (const auto* pattern = std::get_if<Pattern>(&instruction.action)) include(pattern->period());
    }
    include(kernels::line_floats);
    tile_ = std::max<Index>(tile_floats / common, 1) * common;
    if (sum_ && sum_->extent * sum_->inner <= tile_) tile_ -= tile_ % (sum_->extent * sum_->inner);
  }

  /// A pattern keeps its tile. An operator takes over one that is no longer read.
  void assign_tiles() {
    std::vector<size_t> last_use(code_.size());
    for (size_t i = 0; i < code_.size(); ++i) {
      for (const Index k : code_[i].operands) last_use[k < 0 ? i : k] = i;
    }
    std::vector<Index> idle;
    for (size_t i = 0; i < code_.size(); ++i) {
      for (const Index k : code_[i].operands) {
        if (k < 0 || last_use[k] != i || std::holds_alternative<Pattern>(code_[k].action)) continue;
        idle.push_back(code_[k].tile);
        last_use[k] = 0;
      }
      if (idle.empty() || std::holds_alternative<Pattern>(code_[i].action)) idle.push_back(tiles_++);
      code_[i].tile = idle.back();
      idle.pop_back();
    }
  }

  /// Memory would idle while a tile is worked on, so each operator asks for a share of the next tile.
  void fetch_ahead(const Place& place, Index first, Index turn, const float* out) const {
    const Index lines = tile_stride() / kernels::line_floats;
    const auto fetch = [&](const float* tile) {
      for (Index line = turn * lines / operators_; line < (turn + 1) * lines / operators_; ++line)
        __builtin_prefetch(tile + line * kernels::line_floats, 0, 2);
    };
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i]->size == size_) fetch(place.buffers.inputs[i] + place.row * size_ + first);
    }
    if (!sum_) fetch(out + tile_);
  }

  /// Gives the last instruction's values, which it writes to `out` if it can.
  const float* compute(const Place& place, Index first, Index count, float* out) const {
    Result* const results = place.results;
    const auto spelled_out = [&](kernels::Operand x, float* tile) -> const float* {
      if (x.repeated) kernels::repeat_each(x.values, 1, count, tile);
      return x.repeated ? tile : x.values;
    };
    Index done = 0;
    for (Index i = 0; const auto& [action, operands, number] : code_) {
      float* const tile = place.buffers.scratch + number * tile_stride();
      float* const target = i + 1 == std::ssize(code_) ? out : tile;
      Result& result = results[i++];
      if (action.index() > 0) fetch_ahead(place, first + count, done++, out);
      result.operand = {target};
      if (const auto* pattern = std::get_if<Pattern>(&action)) {
        const float* const values = pattern->constant != nullptr ? pattern->constant
                                                                 : place.buffers.inputs[pattern->input] +
                                                                       place.row * inputs_[pattern->input]->size;
        result.operand = lay_out(*pattern, values, first, count, tile, result.held);
      } else if (const auto* unary = std::get_if<op::Unary>(&action)) {
        kernels::map(unary->activation, spelled_out(results[operands[0]].operand, target), target, count);
      } else {
        kernels::combine(std::get<op::Binary>(action).arithmetic, results[operands[0]].operand,
                         results[operands[1]].operand, target, count);
      }
    }
    return spelled_out(results[code_.size() - 1].operand, out);
  }

  /// Of whole spans of (extent, inner): one, or as many as fill a tile.
  void add_up(const Place& place, Index first, Index count, float* out) const {
    const auto [outer, extent, inner] = *sum_;
    float* const tile = place.buffers.scratch + code_.back().tile * tile_stride();
    // The tile of a pattern must keep what it holds.
    float* const sums = place.buffers.scratch + tiles_ * tile_stride();
    const auto values_at = [&](Index at, Index floats) {
      if (std::holds_alternative<Pattern>(code_.back().action)) place.results[code_.size() - 1].held = {};
      return compute(place, first + at, floats, tile);
    };
    const auto fold = [width = inner](const float* values, Index floats, float* to) {
      if (width == 1) return kernels::sum_rows(values, 1, floats, to);
      std::copy_n(values, width, to);
      for (Index at = width; at < floats; at += width) kernels::add_scaled(1, values + at, to, width);
    };
    if (extent * inner <= tile_) {
      const float* const values = values_at(0, count);
      if (inner == 1) return kernels::sum_rows(values, count / extent, extent, out);
      for (Index at = 0; at < count; at += extent * inner) fold(values + at, extent * inner, out + at / extent);
      return;
    }
    // Tiles are added to each other, and folded at the end. Where `inner` is wider than a tile, nothing is left to
    // fold.
    const Index width = std::max(inner, tile_ - tile_ % inner);
    float* const totals = inner > tile_ ? out : sums;
    std::fill_n(totals, width, 0.0F);
    for (Index at = 0; at < count;) {
      const Index floats = std::min({tile_, width - at % width, count - at});
      kernels::add_scaled(1, values_at(at, floats), totals + at % width, floats);
      at += floats;
    }
    if (totals != out) fold(totals, width, out);
  }

  Values inputs_;
  Values constants_;
  Index out_size_;
  Index size_;
  std::optional<AxisSplit> sum_;
  std::vector<Instruction> code_;
  std::unordered_map<Value, Index> places_;
  Index tile_ = tile_floats;
  Index tiles_ = 0;
  Index operators_ = 0;
};

}  // namespace

Kernel make_fused_loop(const Step& step) {
  const auto loop = std::make_shared<const FusedLoop>(step);
  return {[loop](const Buffers& b) { loop->run(b); }, loop->scratch_size()};
}

}  // namespace geodesica::net
