// The parts of transformers, and Einstein sums.

#include <algorithm>
#include <cmath>

#include "geodesica/core/indices.h"
#include "geodesica/net/graph/budget.h"
#include "geodesica/net/graph/contract.h"
#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using namespace net;

/// As (batch, heads, tokens, features). Three axes are (batch, tokens, heads·features).
Value by_head(const Value& x, Index heads) {
  if (x->rank() == 4) return x;
  if (x->rank() != 3 || heads < 1 || x->shape[2] % heads != 0)
    throw InputError("{} head(s) do not fit {}", heads, to_string(x->shape));
  return move_axis(reshape(x, {x->shape[0], x->shape[1], heads, x->shape[2] / heads}), 2, 1);
}

Value heads_like(const Value& y, const Value& input) {
  return input->rank() == 4 ? y : reshape(move_axis(y, 1, 2), {y->shape[0], y->shape[2], y->shape[1] * y->shape[3]});
}

/// What is added to the scores: −∞ for a key that a query may not see. `past` keys come before the first query.
Value attention_bias(const Site& s, Index queries, Index keys, Index past) {
  const Value key = counting(keys, 3, 4);
  const Value lengths = s.optional(6) ? reshape(s.x(6), {s.x(6)->size, 1, 1, 1}) : nullptr;
  const Value offset =
      lengths && !s.optional(4) ? lengths - scalar(static_cast<double>(queries)) : scalar(static_cast<double>(past));
  Value bias = scalar(0);
  const auto forbid = [&](const Value& where) { bias = gate(scalar(-HUGE_VAL), where) + bias; };
  const auto ahead = [&] { return key - (counting(queries, 2, 4) + offset); };
  const auto window = [&](const char* name) { return static_cast<double>(s.integer(name, -1)); };
  if (s.integer("is_causal", 0) != 0) forbid(ahead());
  if (window("right_window_size") >= 0) forbid(ahead() - scalar(window("right_window_size")));
  if (window("left_window_size") >= 0) forbid(-ahead() - scalar(window("left_window_size")));
  if (lengths) forbid(key + scalar(1) - lengths);
  if (!s.optional(3)) return bias;
  const Value mask = with_rank(s.x(3), 4);
  const Index given = mask->shape.back();
  const Value added = s.type(3) == Type::boolean ? gate(scalar(-HUGE_VAL), scalar(1) - mask) : mask;
  if (given >= keys || (given == 1 && s.opset < 24)) return added + bias;
  forbid(key + scalar(static_cast<double>(1 - given)));
  Budget::spend(given, Budget::index_cost);
  std::vector<Tap> taps;
  for (Index i = 0; i < given; ++i) taps.push_back({i, i});
  return resample(added, mask->rank() - 1, keys, taps) + bias;
}

Values attention(const Site& s) {
  const Value query = by_head(s.x(), s.integer("q_num_heads", 0));
  const auto with_past = [&](size_t i) {
    const Value x = by_head(s.x(i), s.integer("kv_num_heads", 0));
    return s.optional(i + 3) ? concatenate({s.x(i + 3), x}, 2) : x;
  };
  const Value key = with_past(1);
  const Value value = with_past(2);
  const Index heads = query->shape[1];
  if (key->size == 0 || heads % key->shape[1] != 0) throw InputError("the keys' heads do not divide the queries'");
  Budget::spend(heads, Budget::index_cost);
  const Shape serving = strided_offsets({key->shape[1], heads / key->shape[1]}, {1, 0});
  const float scale = s.real("scale", 1 / std::sqrt(static_cast<float>(query->shape[3])));
  const Value products = matmul(query * scalar(scale), swap_last_axes(take(key, 1, serving)));
  const Value capped = s.real("softcap", 0) > 0 ? soft_clamp(products, s.real("softcap", 0)) : products;
  const Value bias =
      with_rank(attention_bias(s, query->shape[2], key->shape[2], s.optional(4) ? s.x(4)->shape[2] : 0), 4);
  // A query that may see no key gives zeros.
  const Value sees = greater(max(bias, {3}), scalar(-HUGE_VAL));
  const Value weights = softmax(capped + gate(bias, sees), {3}) * sees;
  const Values stages{products, capped, capped + bias, weights};
  return {heads_like(matmul(weights, take(value, 1, serving)), s.x()), key, value,
          stages[std::clamp<Index>(s.integer("qk_matmul_output_mode", 0), 0, 3)]};
}

/// x·cos + (x with the two of each pair swapped)·(∓sin).
Value rotate_pairs(const Site& s) {
  const Value x = by_head(s.x(), s.integer("num_heads", 0));
  const Index features = x->shape[3];
  const Index given = s.integer("rotary_embedding_dim", 0);
  const Index pairs = (given > 0 ? std::min(given, features) : features) / 2;
  Budget::spend(features, 2 * Budget::index_cost);
  std::vector<Tap> partners;
  std::vector<Tap> angles;
  for (Index pair = 0; pair < pairs; ++pair) {
    const bool interleaved = s.integer("interleaved", 0) != 0;
    const Index first = interleaved ? 2 * pair : pair;
    const Index second = interleaved ? first + 1 : first + pairs;
    partners.insert(partners.end(), {{first, second, -1}, {second, first, 1}});
    angles.insert(angles.end(), {{first, pair}, {second, pair}});
  }
  const auto table = [&](size_t i) {
    Value rows = s.optional(3) ? gather_along(s.x(i), 0, s.x(3)) : s.x(i);
    if (rows->rank() != 3) throw InputError("the angles {} do not fit the input", to_string(rows->shape));
    return resample(reshape(rows, {rows->shape[0], 1, rows->shape[1], rows->shape[2]}), 3, features, angles);
  };
  const Value untouched = greater(counting(features, 0, 1), scalar(static_cast<double>(2 * pairs - 1)));
  return heads_like(x * (table(1) + untouched) + resample(x, 3, features, partners) * table(2), s.x());
}

Value triangle(const Site& s) {
  const Index rows = s.x()->shape[s.axis(-2)];
  const Value above = counting(s.x()->shape.back(), 1, 2) - counting(rows, 0, 2) -
                      scalar(static_cast<double>(s.integers("", 1, {0}).at(0)));
  return gate(s.x(), scalar(1) + (s.integer("upper", 1) != 0 ? above : -above));
}

/// The letters of a term. Those for the axes of "..." are the characters 1, 2, …, counted from the back.
std::string spelled_out(std::string term, Index dots) {
  std::string hidden;
  for (Index k = dots; k > 0; --k) hidden += static_cast<char>(k);
  if (const size_t at = term.find("..."); at != std::string::npos) term.replace(at, 3, hidden);
  return term;
}

/// With one axis for each of `letters`. A letter that the term has twice takes the diagonal.
Value lettered(Value x, std::string term, const std::string& letters) {
  if (std::ssize(term) != x->rank()) throw InputError("the equation does not fit {}", to_string(x->shape));
  for (Index axis = x->rank() - 1; axis > 0; --axis) {
    const auto other = static_cast<Index>(term.find(term[axis]));
    if (other == axis) continue;
    const Value diagonal =
        equal(counting(x->shape[axis], axis, x->rank()), counting(x->shape[other], other, x->rank()));
    x = entry(sum(gate(x, diagonal), {axis}), axis, 0);
    term.erase(axis, 1);
  }
  Axes order;
  Shape shape;
  for (const char letter : letters) {
    const size_t axis = term.find(letter);
    if (axis != std::string::npos) order.push_back(static_cast<Index>(axis));
    shape.push_back(axis != std::string::npos ? x->shape[axis] : 1);
  }
  return reshape(transpose(x, order), shape);
}

Value einstein_sum(const Site& s) {
  std::string equation = s.text("equation", "");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::string left = equation.substr(0, arrow) + ",";
  std::vector<std::string> terms;
  std::string all;
  Index dots = 0;
  for (size_t comma = left.find(','); comma != std::string::npos; comma = left.erase(0, comma + 1).find(',')) {
    const Index own = s.x(terms.size())->rank() + 3 - static_cast<Index>(comma);
    if (left.find("...") < comma) dots = std::max(dots, own);
    all += terms.emplace_back(spelled_out(left.substr(0, comma), own));
  }
  std::string letters = spelled_out(arrow != std::string::npos ? equation.substr(arrow + 2) : "...", dots);
  std::string sorted = all;
  std::ranges::sort(sorted);
  for (const char letter : arrow == std::string::npos ? sorted : "") {
    if (letter > max_axes && std::ranges::count(all, letter) == 1) letters += letter;
  }
  const Index kept = std::ssize(letters);
  for (const char letter : all) {
    if (letters.find(letter) == std::string::npos) letters += letter;
  }
  Value result;
  for (size_t i = 0; i < terms.size(); ++i) {
    all.erase(0, terms[i].size());
    Axes finished;  // The letters that no later term has.
    for (Index axis = kept; axis < std::ssize(letters); ++axis) {
      if (all.find(letters[axis]) == std::string::npos) finished.push_back(axis);
    }
    const Value x = lettered(s.x(i), terms[i], letters);
    result = result ? contract(result, x, finished) : sum(x, finished);
  }
  return reshape(result, {result->shape.begin(), result->shape.begin() + kept});
}

}  // namespace

void add_attention_rules(Rules& rules) {
  rules.add("Attention", attention);
  rules.add("RotaryEmbedding", rotate_pairs);
  rules.add("Trilu", triangle);
  rules.add("Einsum", einstein_sum);
}

}  // namespace geodesica::onnx
