#include <cmath>
#include <numbers>

#include "geodesica/net/onnx/site.h"

namespace geodesica::onnx {
namespace {

using namespace net;
using enum Function;

Value negation(const Value& condition) { return scalar(1) - condition; }
Value sign(const Value& x) { return greater(x, scalar(0)) - greater(scalar(0), x); }
Value truncate(const Value& x) { return map(to_integer, x); }
Value unit_clip(const Value& x) { return minimum(maximum(x, scalar(0)), scalar(1)); }
Value elu(const Value& x, float alpha, float width = 1) {
  return map(relu, x) + map(expm1, minimum(x, scalar(0)) * scalar(1 / width)) * scalar(alpha);
}

Value divide(const Site& s) {
  if (s.integral()) return truncate(s.x() / s.x(1));
  // As a product, it can be folded into a layer.
  return s.x(1)->constant && !s.x()->constant ? s.x() * map(reciprocal, s.x(1)) : s.x() / s.x(1);
}

Value gelu(const Site& s) {
  const Value& x = s.x();
  if (s.text("approximate", "none") == "tanh") {
    return x * map(sigmoid, (x + x * x * x * scalar(0.044715)) * scalar(2 * std::sqrt(2 / std::numbers::pi)));
  }
  return x * (map(erf, x * scalar(1 / std::numbers::sqrt2)) + scalar(1)) * scalar(0.5);
}

Value clip(const Site& s) {
  Value x = s.x();
  if (const Value low = s.find("min") != nullptr ? scalar(s.real("min", 0)) : s.optional(1)) x = maximum(x, low);
  if (const Value high = s.find("max") != nullptr ? scalar(s.real("max", 0)) : s.optional(2)) x = minimum(x, high);
  return x;
}

Value choose(const Site& s) {
  // PyTorch writes softplus as where(x > 20, x, softplus(x)). In float32 that is softplus(x) from 15 on.
  const Value test = beneath_transpose(s.x());
  const Value other = beneath_transpose(s.x(2));
  if (arithmetic_of(test) == Arithmetic::greater && function_of(other) == softplus &&
      test->inputs[0] == beneath_transpose(s.x(1)) && other->inputs[0] == test->inputs[0] &&
      s.x()->shape == s.x(2)->shape && test->inputs[1]->constant && test->inputs[1]->size == 1 &&
      test->inputs[1]->constant->front() >= 15) {
    return s.x(2);
  }
  return where(s.x(), s.x(1), s.x(2));
}

Values dropout(const Site& s) {
  const bool drops_none = s.optional(1) && s.x(1)->constant && *s.x(1)->constant == std::vector{0.0F};
  if (s.integers("", 2, {0}) != Shape{0} && !drops_none)
    throw InputError("it is in training mode; call model.eval() before exporting");
  if (s.node.outputs.size() < 2) return {s.x()};
  return {s.x(), filled(s.x()->shape, 1)};
}

/// A small integer type wraps around.
Value wrapped(const Site& s, const Value& x) {
  return s.integral() && element_bits(s.type(0)) <= 16 ? as_integer(x, s.type(0)) : x;
}

Value remainder(const Site& s) {
  const Value& a = s.x();
  const Value& b = s.x(1);
  s.require_last_digits();
  // An infinite divisor goes zero times into anything.
  const Value rest = a - combine(Arithmetic::multiply_nonzero, truncate(a / b), b);
  return s.integer("fmod", 0) != 0 ? rest : rest + gate(b, -(sign(rest) * sign(b)));
}

Value arcsine(const Value& x) { return map(atan, x * map(reciprocal_sqrt, (scalar(1) - x) * (scalar(1) + x))); }

/// log(|x| + √(1 + x²)), with the sign of x, in a form that loses no digits near 0.
Value area_sine(const Value& x) {
  const Value side = scalar(1) - scalar(2) * greater(scalar(0), x);
  return side * map(log1p, side * x + x * x / (map(sqrt, x * x + scalar(1)) + scalar(1)));
}

Value area_cosine(const Value& x) {
  const Value past = x - scalar(1);
  return map(log1p, past + map(sqrt, past) * map(sqrt, x + scalar(1)));
}

Value is_infinite(const Site& s) {
  const auto is_at = [&](const char* flag, double end) {
    return equal(s.x(), scalar(end)) * scalar(static_cast<double>(s.integer(flag, 1)));
  };
  return is_at("detect_positive", HUGE_VAL) + is_at("detect_negative", -HUGE_VAL);
}

Value shrink(const Site& s) {
  const Value past = greater(map(abs, s.x()), scalar(s.real("lambd", 0.5F)));
  return gate(s.x() - sign(s.x()) * scalar(s.real("bias", 0)), past);
}

Value parametric_relu(const Site& s) {
  const Value& slope = s.x(1);
  if (slope->constant && slope->size == 1) return with_rank(map(leaky_relu, s.x(), slope->fixed()[0]), slope->rank());
  return map(relu, s.x()) + minimum(s.x(), scalar(0)) * slope;
}

void add_functions(Rules& rules) {
  for (const auto& [op, function] : std::initializer_list<std::pair<const char*, Function>>{{"Relu", relu},
                                                                                            {"Sigmoid", sigmoid},
                                                                                            {"Tanh", tanh},
                                                                                            {"Softplus", softplus},
                                                                                            {"Erf", erf},
                                                                                            {"Exp", exp},
                                                                                            {"Log", log},
                                                                                            {"Sqrt", sqrt},
                                                                                            {"Abs", abs},
                                                                                            {"Reciprocal", reciprocal},
                                                                                            {"Sin", sin},
                                                                                            {"Cos", cos},
                                                                                            {"Atan", atan},
                                                                                            {"Floor", floor},
                                                                                            {"Log1p", log1p},
                                                                                            {"Expm1", expm1},
                                                                                            {"Round", round}}) {
    rules.add(op, [f = function](const Site& s) { return map(f, s.x()); });
  }
  rules.add("Identity", [](const Site& s) { return s.x(); });
  rules.add("Dropout", dropout);
  rules.add("Neg", [](const Site& s) { return -s.x(); });
  rules.add("Sign", [](const Site& s) { return sign(s.x()) + gate(s.x(), negation(equal(s.x(), s.x()))); });
  rules.add("Ceil", [](const Site& s) { return -map(floor, -s.x()); });
  rules.add("Tan", [](const Site& s) { return map(sin, s.x()) / map(cos, s.x()); });
  rules.add("Asin", [](const Site& s) { return arcsine(s.x()); });
  rules.add("Acos",
            [](const Site& s) { return map(atan, map(sqrt, (scalar(1) - s.x()) / (scalar(1) + s.x()))) * scalar(2); });
  rules.add("Asinh", [](const Site& s) { return area_sine(s.x()); });
  rules.add("Acosh", [](const Site& s) { return area_cosine(s.x()); });
  rules.add("Atanh", [](const Site& s) { return (map(log1p, s.x()) - map(log1p, -s.x())) * scalar(0.5); });
  rules.add("Sinh", [](const Site& s) { return (map(expm1, s.x()) - map(expm1, -s.x())) * scalar(0.5); });
  rules.add("Cosh", [](const Site& s) { return (map(exp, s.x()) + map(exp, -s.x())) * scalar(0.5); });
}

void add_activations(Rules& rules) {
  rules.add("LeakyRelu", [](const Site& s) { return map(leaky_relu, s.x(), s.real("alpha", 0.01F)); });
  rules.add("PRelu", parametric_relu);
  rules.add("ThresholdedRelu", [](const Site& s) { return gate(s.x(), greater(s.x(), scalar(s.real("alpha", 1)))); });
  rules.add("Elu", [](const Site& s) { return elu(s.x(), s.real("alpha", 1)); });
  rules.add("Celu", [](const Site& s) { return elu(s.x(), s.real("alpha", 1), s.real("alpha", 1)); });
  rules.add("Selu", [](const Site& s) {
    return elu(s.x(), s.real("alpha", 1.67326319F)) * scalar(s.real("gamma", 1.05070102F));
  });
  rules.add("HardSigmoid", [](const Site& s) {
    return unit_clip(s.x() * scalar(s.real("alpha", 0.2F)) + scalar(s.real("beta", 0.5F)));
  });
  rules.add("HardSwish", [](const Site& s) { return s.x() * unit_clip(s.x() * scalar(1.0 / 6) + scalar(0.5)); });
  rules.add("Swish", [](const Site& s) { return s.x() * map(sigmoid, s.x() * scalar(s.real("alpha", 1))); });
  rules.add("Mish", [](const Site& s) { return s.x() * map(tanh, map(softplus, s.x())); });
  rules.add("Softsign", [](const Site& s) { return s.x() / (map(abs, s.x()) + scalar(1)); });
  rules.add("Shrink", shrink);
  rules.add("Gelu", gelu);
  rules.add("Clip", clip);
}

void add_arithmetic(Rules& rules) {
  const auto folded = [](Value (*step)(const Value&, const Value&)) {
    return [step](const Site& s) {
      Value result = s.x();
      for (size_t i = 1; i < s.inputs.size(); ++i) result = step(result, s.x(i));
      return wrapped(s, result);
    };
  };
  const auto total = folded(operator+);
  rules.add("Add", total);
  rules.add("Sum", total);
  rules.add("Mean", [total](const Site& s) { return total(s) * scalar(1 / static_cast<double>(s.inputs.size())); });
  rules.add("Sub", [](const Site& s) { return wrapped(s, s.x(1)->constant ? s.x() + -s.x(1) : s.x() - s.x(1)); });
  rules.add("Mul", folded(operator*));
  rules.add("Div", divide);
  rules.add("Mod", remainder);
  rules.add("Pow", [](const Site& s) {
    const Value result = power(s.x(), s.x(1));
    return s.integral() ? as_integer(result, s.type(0)) : result;
  });
  rules.add("Max", folded(maximum));
  rules.add("Min", folded(minimum));
  rules.add("Equal", folded(equal));
  rules.add("Greater", folded(greater));
  rules.add("Less", [](const Site& s) { return greater(s.x(1), s.x()); });
  rules.add("GreaterOrEqual", [](const Site& s) { return greater(s.x(), s.x(1)) + equal(s.x(), s.x(1)); });
  rules.add("LessOrEqual", [](const Site& s) { return greater(s.x(1), s.x()) + equal(s.x(), s.x(1)); });
  rules.add("IsNaN", [](const Site& s) { return negation(equal(s.x(), s.x())); });
  rules.add("IsInf", is_infinite);
  rules.add("Xor", [](const Site& s) { return negation(equal(s.x(), s.x(1))); });
  rules.add("Not", [](const Site& s) { return negation(s.x()); });
  rules.add("And", folded(operator*));
  rules.add("Or", folded(maximum));
  rules.add("Where", choose);
}

}  // namespace

void add_elementwise_rules(Rules& rules) {
  add_functions(rules);
  add_activations(rules);
  add_arithmetic(rules);
}

}  // namespace geodesica::onnx
