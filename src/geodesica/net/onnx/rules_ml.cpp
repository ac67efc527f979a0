// The domain ai.onnx.ml, in which scikit-learn's pipelines and boosted trees are exported. Texts are numbered before.

#include <algorithm>
#include <cmath>

#include "geodesica/net/onnx/site.h"
#include "geodesica/net/onnx/trees.h"

namespace geodesica::onnx {
namespace {

using namespace net;

/// The first of these attributes that the node has; if it has none, `otherwise`.
Value listed(const Site& s, std::initializer_list<const char*> names, std::optional<float> otherwise = {}) {
  for (const char* name : names) {
    const std::vector<float> values = numbers_of(s.node, name);
    if (!values.empty()) return constant({std::ssize(values)}, values);
  }
  if (!otherwise) throw InputError("'{}' is missing; export the model again", *names.begin());
  return scalar(*otherwise);
}

/// 1 where x is the key, which may be NaN.
Value matches(const Value& x, const Value& keys) {
  return equal(x, keys) + (scalar(1) - equal(x, x)) * (scalar(1) - equal(keys, keys));
}

Value with_last_axis(const Value& x) {
  Shape shape = x->shape;
  shape.push_back(1);
  return reshape(x, shape);
}

Value encode_labels(const Site& s) {
  const Value hits = matches(with_last_axis(s.x()), listed(s, {"keys_int64s", "keys_floats", "keys_tensor"}));
  const Value values = listed(s, {"values_int64s", "values_floats", "values_tensor"});
  const Value unknown = s.find("values_floats") != nullptr ? listed(s, {"default_float", "default_tensor"}, 0)
                                                           : listed(s, {"default_int64", "default_tensor"}, -1);
  const Axes last{s.x()->rank()};
  return reshape(where(max(hits, last), sum(gate(values, hits), last), unknown), s.x()->shape);
}

Value normalize_rows(const Site& s) {
  const Value x = with_rank(s.x(), std::max<Index>(s.x()->rank(), 2));
  const std::string norm = s.text("norm", "MAX");
  const Value size = norm == "L1"   ? sum(map(Function::abs, x), {1})
                     : norm == "L2" ? map(Function::sqrt, sum(x * x, {1}))
                                    : max(x, {1});
  return reshape(x / (size + equal(size, scalar(0))), s.x()->shape);
}

Value extract_features(const Site& s) {
  const Value x = with_rank(s.x(), std::max<Index>(s.x()->rank(), 2));
  return gather_along(x, x->rank() - 1, flatten(s.x(1)));
}

Value class_labels(const Site& s) { return listed(s, {"classlabels_int64s", "classlabels_ints"}); }

/// The label and the scores. A single score is that of the second class; `is_share` tells that it is a probability.
Values classified(const Site& s, Value scores, bool is_share) {
  const std::string transform = s.text("post_transform", "NONE");
  const Value labels = class_labels(s);
  if (scores->shape[1] == 1 && labels->size == 2)
    scores = concatenate({scalar(is_share && transform == "NONE" ? 1 : 0) - scores, scores}, 1);
  if (scores->shape[1] != labels->size) throw InputError("it scores {} of {} classes", scores->shape[1], labels->size);
  const Value last = scalar(static_cast<double>(labels->size - 1));
  const Value best = last - max(equal(scores, max(scores, {1})) * (last - counting(labels->size, 1, 2)), {1});
  const Value label = gather_along(labels, 0, flatten(best));
  if (transform == "LOGISTIC") return {label, map(Function::sigmoid, scores)};
  if (transform == "SOFTMAX") return {label, softmax(scores, {1})};
  if (transform != "NONE") throw InputError("the transform {} is not supported; export raw scores", transform);
  return {label, scores};
}

Values classify_linearly(const Site& s) {
  const Value x = with_rank(s.x(), std::max<Index>(s.x()->rank(), 2));
  const Value weights = listed(s, {"coefficients"});
  const Index features = std::max<Index>(x->shape.back(), 1);
  const Value scores = dense(x, reshape(weights, {weights->size / features, features}), true);
  return classified(s, scores + listed(s, {"intercepts"}, 0), false);
}

Values classify_by_trees(const Site& s) {
  const auto forest = std::make_shared<Forest>(read_trees(s.node, class_labels(s)->size));
  Value base = listed(s, {"base_values"}, 0);
  if (forest->width == 1 && base->size == 2) base = slice(base, 0, s.integer("class_ids", 0), 1);
  return classified(s, sum_trees(with_rank(s.x(), std::max<Index>(s.x()->rank(), 2)), forest) + base,
                    std::ranges::min(forest->scores) >= 0);
}

}  // namespace

void add_ml_rules(Rules& rules) {
  const auto add = [&](const char* op, const auto& rule) { rules.add(fmt::format("{}.{}", ml_domain, op), rule); };
  add("ArrayFeatureExtractor", extract_features);
  add("Binarizer", [](const Site& s) { return greater(s.x(), scalar(s.real("threshold", 0))); });
  add("Imputer", [](const Site& s) {
    return where(matches(s.x(), listed(s, {"replaced_value_float", "replaced_value_int64"}, 0)),
                 listed(s, {"imputed_value_floats", "imputed_value_int64s"}), s.x());
  });
  add("LabelEncoder", encode_labels);
  add("LinearClassifier", classify_linearly);
  add("Normalizer", normalize_rows);
  add("OneHotEncoder", [](const Site& s) { return equal(with_last_axis(s.x()), listed(s, {"cats_int64s"})); });
  add("Scaler", [](const Site& s) { return (s.x() - listed(s, {"offset"}, 0)) * listed(s, {"scale"}, 1); });
  add("TreeEnsembleClassifier", classify_by_trees);
}

}  // namespace geodesica::onnx
